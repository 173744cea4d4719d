"""The two writes that take a whole packed board: `start` and `set_board`."""

import pytest

from shiftora.games.sudoku.rules import Sudoku
from tests.contracts.chain import raw_logs
from tests.contracts.puzzle import BLANK, PLACEMENTS, PUZZLE, SOLUTION, batch, board, changed

BOARD_SET = "uint64,uint32,uint256[2],uint32,bool"
GIVEN = 16


def stray(words, word, bit):
    return [bits | (index == word) << bit for index, bits in enumerate(words)]


BAD_STARTS = {
    "a bit above the low word": ("bad value", stray(board(PUZZLE), 0, 225)),
    "a bit above the high word": ("bad value", stray(board(PUZZLE), 1, 180)),
    "the top bit": ("bad value", stray(board(PUZZLE), 1, 255)),
    "ten": ("bad value", board(changed(BLANK, {80: 10}))),
    "a digit without its flag": ("bad value", board(PUZZLE, [(2, 4)])),
    "a flag without a digit": ("bad value", board(PUZZLE, [(78, GIVEN)])),
    "a bad value after a conflict": ("bad value", board(changed(BLANK, {0: 1, 1: 1, 2: 10}))),
    "a row": ("conflict", board(changed(BLANK, {0: 9, 8: 9}))),
    "a column across the words": ("conflict", board(changed(BLANK, {8: 1, 80: 1}))),
    "a box across the words": ("conflict", board(changed(BLANK, {44: 5, 51: 5}))),
    "one digit everywhere": ("conflict", board((7,) * 81)),
    "full": ("no empty cell", board(SOLUTION)),
}
BAD_BOARDS = {
    "a given emptied": ("fixed cell", board(PUZZLE, [(0, 0)])),
    "a given changed": ("fixed cell", board(PUZZLE, [(80, GIVEN + 2)])),
    "a given without its flag": ("fixed cell", board(PUZZLE, [(0, 5)])),
    "a new given": ("fixed cell", board(PUZZLE, [(2, GIVEN + 4)])),
    "a flag on an empty cell": ("fixed cell", board(PUZZLE, [(2, GIVEN)])),
    "a given changed, after a bad value": ("fixed cell", board(PUZZLE, [(2, 10), (80, 0)])),
    "a flag above the high word": ("bad value", stray(board(PUZZLE), 1, 184)),
    "a bit in the counter": ("bad value", stray(board(PUZZLE), 0, 225)),
    "a bad value after a conflict": ("bad value", board(PUZZLE, [(2, 5), (78, 10)])),
    "a conflict with a given": ("conflict", board(PUZZLE, [(2, 7)])),
    "a conflict of two placements": ("conflict", board(PUZZLE, [(2, 2), (3, 2)])),
}


@pytest.fixture
def alice(sudoku_players):
    """A wallet that has started the suite's puzzle."""
    sudoku_players[0].play("start", board(PUZZLE))
    return sudoku_players[0]


@pytest.fixture
def bob(sudoku_players):
    """A wallet that has not started."""
    return sudoku_players[1]


def test_start_begins_the_first_round_or_the_next(sudoku, bob):
    first = bob.play("start", board(PUZZLE))
    bob.play("place_many", batch(*PLACEMENTS), 1, 0)
    second = bob.play("start", [0, 0])
    assert raw_logs(first) == [bob.log("Reset", "uint64,uint256[2]", 1, board(PUZZLE))]
    assert raw_logs(second) == [bob.log("Reset", "uint64,uint256[2]", 2, [0, 0])]
    assert tuple(sudoku.puzzles(bob.wallet)) == (2, 0, [0, 0], True)
    bob.is_refused("sudoku: already started", "init_game", PUZZLE)


@pytest.mark.parametrize(("reason", "words"), BAD_STARTS.values(), ids=BAD_STARTS)
def test_a_bad_start_is_refused(bob, reason, words):
    bob.is_refused(f"sudoku: {reason}", "start", words)


def test_set_board_counts_one_move_and_only_logs_its_position(alice):
    alice.play("place_many", batch(*PLACEMENTS[:30]), 1, 0)
    words = board(PUZZLE, PLACEMENTS[20:40])
    receipt = alice.play("set_board", words, 2**32 - 1, 1, 30)
    assert raw_logs(receipt) == [alice.log("BoardSet", BOARD_SET, 1, 2**32 - 1, words, 31, False)]


def test_set_board_is_not_held_to_the_digits_that_it_removes(alice):
    alice.play("submit_value", 0, 2, 2)
    alice.play("set_board", board(PUZZLE, [(3, 2)]), 1, 1, 1)


@pytest.mark.parametrize(("reason", "words"), BAD_BOARDS.values(), ids=BAD_BOARDS)
def test_a_bad_board_is_refused(alice, reason, words):
    alice.is_refused(f"sudoku: {reason}", "set_board", words, 0, 1, 0)


def test_set_board_needs_a_round_in_play_where_the_caller_expects(alice, bob):
    bob.is_refused("sudoku: not started", "set_board", [0, 0], 0, 0, 0)
    alice.play("set_board", board(PUZZLE), 0, 1, 0)
    for guards in ((1, 0), (2, 1)):
        alice.is_refused("sudoku: stale state", "set_board", [0, 0], 0, *guards)

    full = board(PUZZLE, PLACEMENTS)
    receipt = alice.play("set_board", full, 51, 1, 1)
    assert raw_logs(receipt) == [alice.log("BoardSet", BOARD_SET, 1, 51, full, 2, True)]
    alice.is_refused("sudoku: solved", "set_board", board(PUZZLE), 0, 7, 7)


def test_both_stop_at_the_counters_limits_after_every_other_refusal(bob):
    bob = bob.starting_at(Sudoku(round=2**45 - 1, moves=2**31 - 1))
    bob.is_refused("sudoku: conflict", "set_board", [33, 0], 0, *bob.guards)
    bob.is_refused("sudoku: counter overflow", "set_board", [1, 0], 0, *bob.guards)
    bob.is_refused("sudoku: no empty cell", "start", board(SOLUTION))
    bob.is_refused("sudoku: counter overflow", "start", board(PUZZLE))
