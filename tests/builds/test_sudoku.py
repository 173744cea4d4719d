"""The Sudoku's bytecode against the model: a seeded sample of `make exhaust`, and the limits."""

from random import Random

import pytest

from shiftora.games.game import Action
from shiftora.games.sudoku.codec import pack_board
from shiftora.games.sudoku.grid import EMPTY_GRID
from shiftora.games.sudoku.rules import MAX_MOVES, MAX_ROUND, Sudoku
from tests.checks import random_play, sudoku
from tests.checks.games import FIRST_SUDOKU, SUDOKU
from tests.checks.random_play import BATCH_BOUND, PUZZLE_BOUND
from tests.checks.referee import ACCEPTED, WALLETS, Disagreement, Referee, Result, TwinReferee
from tests.checks.slots import first_slot, slots

WALLET = WALLETS[0]
OVERFLOW = "sudoku: counter overflow"
EACH_CELL = [(cell, cell * 4 // 9 % 9 + 1) for cell in range(81)]


@pytest.fixture
def referee():
    return Referee(SUDOKU)


def move(function, cell, digit, guards):
    """One digit on an empty board, by any kind of move."""
    what = {
        "submit_value": (*divmod(cell, 9), digit),
        "place": (*divmod(cell, 9), digit, *guards),
        "set_board": (pack_board(EMPTY_GRID, sudoku.grid({cell: digit})), 1, *guards),
    }
    return Action(function, what.get(function, (bytes([cell, digit]), *guards)))


def test_random_play_agrees_with_the_model(referee):
    random_play.play_sudoku(referee, 2000, Random(0))
    reasons = ("already started", "no empty cell", "not started", "solved", "stale state")
    reasons += ("bad length", "bad cell", "fixed cell", "bad value", "conflict")
    assert set(referee.outcomes) == {ACCEPTED, *(f"sudoku: {reason}" for reason in reasons)}


def test_random_play_is_the_same_on_the_first_build():
    twins = TwinReferee(SUDOKU, FIRST_SUDOKU)
    random_play.play_sudoku(twins, 1000, Random(2))
    assert twins.compared > 8000

    twins.twin.put(WALLET, Sudoku(round=1000))
    with pytest.raises(Disagreement, match="two builds"):
        twins.act(WALLET, Action("reset", (EMPTY_GRID,)))


@pytest.mark.parametrize("function", ["submit_value", "set_board"])
@pytest.mark.parametrize("cell", [0, 44, 45, 80])
def test_a_move_in_one_word_changes_only_that_slot(referee, function, cell):
    referee.put(WALLET, Sudoku(round=3, moves=5), second_counter=2)
    before = referee.stored(WALLET)
    referee.act(WALLET, move(function, cell, 9, (3, 5)))
    after = referee.stored(WALLET)
    assert [s for s in after if after[s] != before[s]] == [first_slot(WALLET) + cell // 45]
    assert after == slots(WALLET, referee.states[WALLET], second_counter=2 + cell // 45)


@pytest.mark.parametrize("second_counter", [0, 2, 7])
def test_no_other_reading_of_the_slots_passes_for_the_guards(referee, second_counter):
    referee.put(WALLET, Sudoku(round=3, moves=7), second_counter)
    wrong = [(3, moves) for moves in range(16) if moves != 7]
    wrong += [(MAX_ROUND, 7), (3 + (MAX_ROUND + 1) * (second_counter or 1), 7)]
    for guards in wrong:
        for function in ("place", "replay", "set_board"):
            assert referee.act(WALLET, move(function, 0, 1, guards)) == "sudoku: stale state"


@pytest.mark.parametrize("second_counter", [0, 1, MAX_MOVES // 2, MAX_MOVES - 1])
@pytest.mark.parametrize("cell", [44, 80])
@pytest.mark.parametrize("function", ["submit_value", "place", "place_many", "replay", "set_board"])
def test_moves_stop_at_their_limit_however_the_counters_share_them(
    referee, function, cell, second_counter
):
    def act(digit, moves):
        return referee.act(WALLET, move(function, cell, digit, (MAX_ROUND, moves)))

    referee.put(WALLET, Sudoku(MAX_ROUND, MAX_MOVES - 1), second_counter)
    assert act(9, MAX_MOVES - 1) == ACCEPTED
    assert act(10, MAX_MOVES) == "sudoku: bad value"
    assert act(8, MAX_MOVES) == OVERFLOW


def test_a_batch_that_would_cross_the_limit_is_refused_whole(referee):
    referee.put(WALLET, Sudoku(1, MAX_MOVES - 1))
    assert referee.act(WALLET, Action("place_many", (b"\0\1\1\2", 1, MAX_MOVES - 1))) == OVERFLOW


def test_rounds_stop_at_their_limit_after_every_other_refusal(referee):
    referee.put(WALLET, Sudoku(MAX_ROUND - 1, MAX_MOVES), second_counter=MAX_MOVES)
    assert referee.act(WALLET, Action("reset", (EMPTY_GRID,))) == ACCEPTED
    assert referee.act(WALLET, Action("reset", (sudoku.SOLUTION,))) == "sudoku: no empty cell"
    assert referee.act(WALLET, Action("reset", (EMPTY_GRID,))) == OVERFLOW
    assert referee.act(WALLET, Action("start", ((0, 0),))) == OVERFLOW


@pytest.mark.parametrize(
    ("function", "unit", "bound", "guards"),
    [("reset", (0,), PUZZLE_BOUND, ()), ("replay", b"\1", BATCH_BOUND, (1, 0))],
)
def test_input_has_a_reason_up_to_the_abi_bound_and_none_past_it(
    referee, function, unit, bound, guards
):
    referee.put(WALLET, Sudoku(round=1))
    assert referee.act(WALLET, Action(function, (unit * bound, *guards))) == "sudoku: bad length"
    too_long = SUDOKU.calldata(Action(function, (unit * (bound + 1), *guards)))
    assert referee.call(WALLET, too_long) == Result(reverted=True, output=b"")


def test_every_cell_can_be_the_last(referee):
    sudoku.finish_in(referee, EACH_CELL)
    assert referee.outcomes["sudoku: solved"] == 5 * 81


def test_only_the_same_digit_conflicts(referee):
    sudoku.mix_digits(referee, Random(0).sample(range(81), 9))
    assert referee.outcomes["sudoku: conflict"] == 9 * 9


@pytest.mark.slow
def test_two_cells_conflict_exactly_when_they_are_peers(referee):
    sudoku.repeat_digits(referee, EACH_CELL)
    assert referee.outcomes["sudoku: conflict"] == 6 * 81 * 20


def test_no_bit_of_a_packed_board_goes_unchecked(referee):
    edges = [*range(5), *range(220, 226), *range(255, 261), *range(431, 441), 511]
    sudoku.flip_bits(referee, edges)
    assert set(referee.outcomes) == {
        ACCEPTED,
        *(f"sudoku: {reason}" for reason in ("fixed cell", "bad value", "conflict")),
    }
