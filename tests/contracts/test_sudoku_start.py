"""Starting a round, and reading it."""

import ape
import pytest

from shiftora.games.sudoku.rules import Sudoku
from tests.contracts.chain import raw_logs
from tests.contracts.puzzle import BLANK, PLACEMENTS, PUZZLE, SOLUTION, batch, board, changed

BAD_PUZZLES = {
    "no cells": ("bad length", ()),
    "80 cells": ("bad length", PUZZLE[:80]),
    "82 cells, before a bad value": ("bad length", (10, *PUZZLE)),
    "ten": ("bad value", changed(BLANK, {80: 10})),
    "a digit with the given flag": ("bad value", changed(BLANK, {0: 17})),
    "a row": ("conflict", changed(BLANK, {0: 9, 8: 9})),
    "a column across the words": ("conflict", changed(BLANK, {8: 1, 80: 1})),
    "a box across the words": ("conflict", changed(BLANK, {44: 5, 51: 5})),
    "a bad value before a conflict": ("bad value", changed(BLANK, {0: 1, 1: 10, 2: 1})),
    "a conflict before a bad value": ("conflict", changed(BLANK, {0: 1, 1: 1, 2: 10})),
    "full, with a conflict": ("conflict", changed(SOLUTION, {80: 1})),
    "full": ("no empty cell", SOLUTION),
}


@pytest.fixture
def alice(sudoku_players):
    return sudoku_players[0]


@pytest.mark.parametrize("start", ["init_game", "reset"])
def test_either_start_begins_round_one(sudoku, alice, start):
    receipt = alice.play(start, PUZZLE)
    assert raw_logs(receipt) == [alice.log("Reset", "uint64,uint256[2]", 1, board(PUZZLE))]
    state = sudoku.puzzles(alice.wallet)
    assert (state.round, state.moves, state.board, state.active) == (1, 0, board(PUZZLE), True)


@pytest.mark.parametrize("start", ["init_game", "reset"])
@pytest.mark.parametrize(("reason", "puzzle"), BAD_PUZZLES.values(), ids=BAD_PUZZLES)
def test_a_bad_puzzle_is_refused(alice, start, reason, puzzle):
    alice.is_refused(f"sudoku: {reason}", start, puzzle)


@pytest.mark.parametrize(
    "puzzle",
    [BLANK, changed(SOLUTION, {80: 0}), (*range(1, 9), 0, *changed(BLANK[9:], {8: 9}))],
    ids=["blank", "one empty cell", "no solution"],
)
def test_a_puzzle_needs_only_an_empty_cell_and_no_conflict(sudoku, alice, puzzle):
    alice.play("init_game", puzzle)
    assert sudoku.puzzles(alice.wallet).active


@pytest.mark.parametrize("start", ["init_game", "reset"])
def test_init_game_never_replaces_a_game(alice, start):
    alice.play(start, BLANK)
    alice.is_refused("sudoku: already started", "init_game", PUZZLE)
    alice.is_refused("sudoku: already started", "init_game", ())


@pytest.mark.parametrize("count", [50, 51], ids=["playing", "solved"])
def test_reset_replaces_a_round_and_clears_both_counters(sudoku, alice, count):
    alice.play("init_game", PUZZLE)
    alice.play("submit_value", 8, 0, 3)
    alice.play("place_many", batch(*PLACEMENTS[:count]), 1, 1)
    assert raw_logs(alice.play("reset", BLANK)) == [
        alice.log("Reset", "uint64,uint256[2]", 2, [0, 0])
    ]
    assert tuple(sudoku.puzzles(alice.wallet)) == (2, 0, [0, 0], True)


def test_a_refused_reset_keeps_the_game(alice):
    alice.play("init_game", PUZZLE)
    alice.play("submit_value", 0, 2, 4)
    alice.is_refused("sudoku: no empty cell", "reset", SOLUTION)


def test_the_round_stops_at_its_limit(alice):
    alice = alice.starting_at(Sudoku(round=2**45 - 2))
    alice.play("reset", PUZZLE)
    alice.is_refused("sudoku: no empty cell", "reset", SOLUTION)
    alice.is_refused("sudoku: counter overflow", "reset", PUZZLE)
    alice.play("place", 8, 0, 3, 2**45 - 1, 0)


def test_an_unstarted_wallet_reads_as_zeroes_and_refuses_the_other_views(sudoku, alice):
    assert tuple(sudoku.puzzles(alice.wallet)) == (0, 0, [0, 0], False)
    for view, arguments in (("get_state", ()), ("is_solved", ()), ("get_cell", (0, 0))):
        with ape.reverts("sudoku: not started"):
            getattr(sudoku, view)(*arguments, alice.wallet)


@pytest.mark.parametrize(("row", "col"), [(9, 0), (0, 9), (255, 255)])
def test_get_cell_refuses_a_bad_cell_before_an_unstarted_game(sudoku, alice, row, col):
    with ape.reverts("sudoku: bad cell"):
        sudoku.get_cell(row, col, alice.wallet)


def test_get_cell_tells_givens_from_placements_and_empty_cells(sudoku, alice):
    alice.play("init_game", PUZZLE)
    alice.play("place_many", batch(*PLACEMENTS[::2]), 1, 0)
    digits = changed(PUZZLE, dict(PLACEMENTS[::2]))
    for cell in range(81):
        expected = (digits[cell], PUZZLE[cell] != 0)
        assert tuple(sudoku.get_cell(*divmod(cell, 9), alice.wallet)) == expected


def test_views_read_the_named_wallet_or_else_the_caller(sudoku, sudoku_players):
    alice, bob, _ = sudoku_players
    alice.play("init_game", PUZZLE)
    alice.play("place_many", batch(*PLACEMENTS), 1, 0)
    bob.play("init_game", BLANK)

    def read(*named, sender):
        return (
            tuple(sudoku.get_state(*named, sender=sender)),
            sudoku.is_solved(*named, sender=sender),
            tuple(sudoku.get_cell(0, 0, *named, sender=sender)),
        )

    assert read(sender=alice.wallet) == ((1, 51), True, (5, True))
    assert read(alice.wallet, sender=bob.wallet) == ((1, 51), True, (5, True))
    assert read(sender=bob.wallet) == ((0, 0), False, (0, False))
