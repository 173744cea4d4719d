"""Saved games: what is stored, who may share it, and what stays in memory."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.games.practice import games, open_practice, saved_grid
from shiftora.games.practice.store import FILE_NAME
from shiftora.games.sudoku.grid import EMPTY_GRID, line
from tests.web.api.serving import SOLUTION

pytestmark = pytest.mark.anyio

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "practice-v1.sql"
VERSION_2 = VERSION_1.with_name("practice-v2.sql")
VERSION_3 = VERSION_1.with_name("practice-v3.sql")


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


async def test_a_version_1_log_keeps_every_entry_and_gains_the_progress_of_each_game(home):
    sql(home, VERSION_1.read_text())
    before = entries(home)

    async with open_practice() as practice:
        contradicted, undone = await practice.summaries()

    assert entries(home) == before
    assert (contradicted.filled, undone.filled) == (7, 9)
    assert undone.created == "2026-12-25T07:49:43.353+00:00"
    assert undone.updated == "2026-12-25T07:49:43.369+00:00"


async def test_a_version_2_log_opens_with_its_corrections(home):
    sql(home, VERSION_2.read_text())

    async with open_practice() as practice:
        (listed,) = await practice.summaries()
        game = await practice.game("0000000000c3")

    assert (listed.difficulty, listed.filled, listed.position) == ("hard", 26, 4)
    assert [line(cascade.grid)[:4] for cascade in game.cascades[3:]] == ["5214", "5104", "5100"]


@pytest.mark.parametrize("log", [VERSION_1, VERSION_2], ids=["version 1", "version 2"])
async def test_a_game_from_before_notes_takes_them(home, log):
    sql(home, log.read_text())

    async with open_practice() as practice:
        before = await practice.game((await practice.summaries())[-1].id)
        await practice.note(before.saved.id, 80, [9, 2])
    async with open_practice() as practice:
        after = await practice.game(before.saved.id)

    assert (after.notes(80), after.saved.history) == ((2, 9), before.saved.history)


async def test_a_version_3_log_opens_with_its_notes_and_a_refilled_cell(home):
    sql(home, VERSION_3.read_text())

    async with open_practice() as practice:
        game = await practice.game("0000000000d4")

    assert [game.notes(cell) for cell in range(4)] == [(), (), (3, 8), ()]
    assert [line(cascade.grid)[:3] for cascade in game.cascades[2:]] == ["521", "501", "510"]


async def test_notes_that_are_no_digits_are_damage(home):
    sql(home, VERSION_3.read_text() + "UPDATE entries SET notes = '0x' WHERE number = 1")

    async with open_practice() as practice:
        with pytest.raises(BadInput, match="entry 1 does not follow"):
            await practice.game("0000000000d4")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("DELETE FROM entries WHERE number = 2", "entry 2 is missing"),
        ("DELETE FROM entries WHERE number = 0", "entry 0 is missing"),
        ("DELETE FROM entries WHERE number = 6", "entry 6 is missing"),
        ("DELETE FROM entries", "entry 0 is missing"),
        ("UPDATE entries SET position = 9 WHERE number = 6", "entry 6 does not follow"),
        ("UPDATE entries SET cell = 81 WHERE number = 1", "entry 1 does not follow"),
        ("UPDATE entries SET digit = 'x' WHERE number = 1", "entry 1 does not follow"),
        ("UPDATE entries SET digit = 5 WHERE number = 1", "move 1 cannot be played"),
        ("UPDATE games SET givens = 'lost', state = ''", "its givens are not a puzzle"),
        ("UPDATE games SET givens = '55' || substr(givens, 3)", "its givens are not a puzzle"),
    ],
)
async def test_a_damaged_game_says_so_and_can_still_be_listed_and_deleted(home, damage, fault):
    sql(home, VERSION_2.read_text() + damage)

    async with open_practice() as practice:
        with pytest.raises(BadInput, match=f"game 0000000000c3 is damaged: {fault}"):
            await practice.move("0000000000c3", 80, 6)
        (listed,) = await practice.summaries()
        await practice.delete(listed.id)

        assert await practice.summaries() == []
    assert entries(home) == []


async def test_a_game_that_a_rival_deleted_takes_no_more_moves(home):
    async with open_practice() as one, open_practice() as other:
        game_id = (await one.create()).saved.id
        await other.delete(game_id)

        with pytest.raises(BadInput, match="no practice game"):
            await one.move(game_id, 0, 5)
    assert entries(home) == []


async def test_the_first_page_of_ten_thousand_games_reads_no_others(home):
    copies = """
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
        INSERT INTO games (id, givens, deductions, filled) SELECT i, givens, 0, 24 FROM n, games"""
    sql(home, VERSION_2.read_text() + copies)
    steps = []

    async with open_practice() as practice:
        practice._log._db.set_progress_handler(lambda: steps.append(1), 1)
        listed = await practice.summaries(limit=6)

    assert [game.id for game in listed[:2]] == ["0000000000c3", "1"]
    assert len(steps) < 500, "instructions of SQLite's virtual machine"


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
    sql(home, VERSION_1.read_text() + "PRAGMA user_version = 4;")
    before = (home / FILE_NAME).read_bytes()

    with pytest.raises(BadInput, match="format version 4"):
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
    monkeypatch.setattr("shiftora.games.practice.store._BUSY_SECONDS", 0.05)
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
