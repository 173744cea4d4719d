"""Saved games: what is stored, who may share it, and what stays in memory."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.games.sudoku.grid import EMPTY_GRID, line
from shiftora.practice import games, open_practice, saved_grid
from shiftora.practice.store import FILE_NAME
from tests.web.api.serving import SOLUTION

pytestmark = pytest.mark.anyio

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "practice-v1.sql"


def sql(home, script):
    home.mkdir(exist_ok=True)
    with closing(sqlite3.connect(home / FILE_NAME)) as db:
        db.executescript(script)


def entries(home):
    with closing(sqlite3.connect(home / FILE_NAME)) as db:
        return db.execute("SELECT cell, digit, position FROM entries ORDER BY number").fetchall()


async def test_a_version_1_log_opens_with_its_redo_tail_and_takes_more(home):
    sql(home, VERSION_1.read_text())

    async with open_practice() as practice:
        listed = [tuple(summary[:4]) for summary in await practice.summaries()]
        game = await practice.game("0000000000a1")
        after, _ = await practice.move("0000000000a1", 80, 1)

    assert listed == [("0000000000b2", "Contradicted", 1, 1), ("0000000000a1", "InProgress", 1, 2)]
    assert game.saved.history.moves == ((7, 8), (40, 7))
    assert [cascade.deductions for cascade in game.cascades] == [0, 1, 0]
    assert line(after.latest.grid) == "123456789" + "0" * 71 + "1"


def test_the_saved_grid_has_the_deductions_but_not_the_redo_tail(home):
    sql(home, VERSION_1.read_text())

    givens, grid = saved_grid("0000000000a1")

    assert (line(givens), line(grid)) == ("1234567" + "0" * 74, "123456789" + "0" * 72)
    with pytest.raises(Refused, match="contradicted"):
        saved_grid("0000000000b2")
    with pytest.raises(BadInput, match="no practice game"):
        saved_grid("\udcff")


def test_asking_for_a_saved_grid_creates_no_folder(tmp_path):
    with pytest.raises(BadInput, match="no practice game"):
        saved_grid("0000000000a1", tmp_path / "mistyped")
    assert not (tmp_path / "mistyped").exists()


def test_a_newer_log_is_refused_untouched(home):
    sql(home, VERSION_1.read_text() + "PRAGMA user_version = 2;")
    before = (home / FILE_NAME).read_bytes()

    with pytest.raises(BadInput, match="format version 2"):
        saved_grid("0000000000a1")
    assert (home / FILE_NAME).read_bytes() == before


def test_another_kind_of_file_is_refused_untouched(tmp_path):
    (tmp_path / FILE_NAME).write_text("a shopping list\n" * 100)

    with pytest.raises(BadInput, match="not a log of practice games"):
        saved_grid("0000000000a1", tmp_path)
    assert (tmp_path / FILE_NAME).read_text() == "a shopping list\n" * 100


async def test_the_log_only_grows_and_holds_only_what_changed_the_game(home):
    async with open_practice() as practice:
        game_id = (await practice.create()).saved.id
        await practice.move(game_id, 0, 5)
        await practice.move(game_id, 0, 5)
        with pytest.raises(Refused):
            await practice.move(game_id, 1, 5)
        await practice.goto(game_id, 0)
        await practice.goto(game_id, 0)
        await practice.move(game_id, 1, 5)

    assert entries(home) == [(None, None, 0), (0, 5, 1), (None, None, 0), (1, 5, 1)]


async def test_a_move_that_cannot_be_written_leaves_no_trace(home, monkeypatch):
    monkeypatch.setattr("shiftora.practice.store._BUSY_SECONDS", 0.05)
    async with open_practice() as practice:
        game_id = (await practice.create()).saved.id
        with closing(sqlite3.connect(home / FILE_NAME)) as rival:
            rival.execute("BEGIN IMMEDIATE")
            with pytest.raises(NotKnownYet, match="locked; nothing was recorded"):
                await practice.move(game_id, 0, 5)
        game, _ = await practice.move(game_id, 1, 5)

    assert line(game.latest.grid) == "05" + "0" * 79


async def test_rival_writers_take_turns_and_only_one_wins_a_cell():
    async with open_practice() as one, open_practice() as other:
        game_id = (await one.create(EMPTY_GRID, deductions=False)).saved.id
        writers = (one, other)
        await asyncio.gather(
            *(writers[c % 2].move(game_id, c, int(SOLUTION[c])) for c in range(30))
        )
        race = await asyncio.gather(
            one.move(game_id, 80, 2), other.move(game_id, 80, 4), return_exceptions=True
        )

        assert sorted(type(result).__name__ for result in race) == ["Refused", "tuple"]
        assert (game := await one.game(game_id)) == await other.game(game_id)
        assert line(game.latest.grid)[:30] == SOLUTION[:30]
        assert game.saved.history.position == 31


async def test_an_idle_game_leaves_memory_and_comes_back_the_same():
    async with open_practice(idle_seconds=0.05) as practice:
        game, _ = await practice.move((await practice.create()).saved.id, 0, 5)
        assert practice.in_memory == 1
        async with asyncio.timeout(30):
            while practice.in_memory:
                await asyncio.sleep(0.01)

        assert await practice.game(game.saved.id) == game


async def test_busy_games_in_memory_are_limited_too(monkeypatch):
    monkeypatch.setattr(games, "MOST_IN_MEMORY", 3)
    async with open_practice() as practice:
        created = [await practice.create() for _ in range(5)]

        assert practice.in_memory == 3
        assert await practice.game(created[0].saved.id) == created[0]
