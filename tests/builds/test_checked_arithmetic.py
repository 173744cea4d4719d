"""No `unsafe_` operation ever wraps: built with each one checked, the contracts play the same."""

import re
import shutil
from random import Random

import pytest

from shiftora.builds.registry import current_build
from shiftora.games.game import Action
from shiftora.games.tiles.rules import INITIAL_BOARD, MAX_MOVES, MAX_ROUND, Tiles
from tests.checks import artifacts, random_play, sudoku
from tests.checks.games import SUDOKU, TILES
from tests.checks.referee import WALLETS, Referee

OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "//"}


def checked(text):
    """Rewrite each `unsafe_add(a, b)` as `((a) + (b))`, and likewise the others."""
    while call := re.search(r"unsafe_(\w+)\(", text):
        depth, commas = 1, []
        for end in range(call.end(), len(text)):
            depth += (text[end] == "(") - (text[end] == ")")
            if depth == 0:
                break
            if depth == 1 and text[end] == ",":
                commas.append(end)
        left, right = text[call.end() : commas[0]], text[commas[0] + 1 : [*commas, end][1]]
        text = f"{text[: call.start()]}(({left}) {OPERATORS[call[1]]} ({right})){text[end + 1 :]}"
    return text


@pytest.fixture
def checked_referee(tmp_path):
    shutil.copytree(artifacts.ROOT / "contracts", tmp_path / "contracts")
    for file in tmp_path.rglob("*.vy"):
        file.write_text(checked(file.read_text()))

    def build(game):
        built = artifacts.build(game.contract, tmp_path)
        assert built["runtime_hash"] != current_build(game.contract).runtime_hash
        return Referee(game, bytes.fromhex(built["runtime_code"][2:]))

    return build


def test_the_tiles_never_wrap(checked_referee):
    referee = checked_referee(TILES)
    random_play.play_tiles(referee, 2000, Random(1))
    referee.put(WALLETS[0], Tiles(MAX_ROUND, MAX_MOVES, INITIAL_BOARD))
    for action in (Action("reset"), Action("slide", (1, MAX_ROUND, MAX_MOVES))):
        assert referee.act(WALLETS[0], action) == "tiles: counter overflow"


@pytest.mark.slow
def test_the_sudoku_never_wraps(checked_referee):
    referee = checked_referee(SUDOKU)
    random_play.play_sudoku(referee, 1000, Random(1))
    sudoku.finish_in(referee, [(cell, digit) for cell in range(81) for digit in (1, 9)])
    assert referee.outcomes["sudoku: solved"] > 10 * 81
