"""The four ways to move: `submit_value`, `place`, `place_many` and `replay`."""

import pytest

from shiftora.games.sudoku.rules import Sudoku
from tests.contracts.chain import raw_logs
from tests.contracts.puzzle import BLANK, PLACEMENTS, PUZZLE, SOLUTION, batch, board, changed

PLACED = "uint64,uint8,uint8,uint8,uint256[2],uint32,bool"
BATCHED = "uint64,bytes,uint256[2],uint32,bool"
SINGLES, BATCHES = ["submit_value", "place"], ["place_many", "replay"]

BAD_PLACEMENTS = {
    "off the board, before a bad value": ("bad cell", 81, 0),
    "far off the board": ("bad cell", 255, 1),
    "a given, before a bad value": ("fixed cell", 0, 0),
    "a given's own digit": ("fixed cell", 80, 9),
    "zero": ("bad value", 2, 0),
    "ten": ("bad value", 2, 10),
    "a conflict but for a high bit": ("bad value", 2, 16 + 5),
    "the row alone": ("conflict", 2, 7),
    "the column alone, across the words": ("conflict", 72, 4),
    "the box alone, across the words": ("conflict", 47, 4),
}


@pytest.fixture
def alice(sudoku_players):
    """A wallet that has started the suite's puzzle."""
    sudoku_players[0].play("init_game", PUZZLE)
    return sudoku_players[0]


@pytest.fixture
def bob(sudoku_players):
    """A wallet that has not started."""
    return sudoku_players[1]


def move(function, cell, digit, guards):
    """The call that makes one placement through any of the four functions."""
    if function in BATCHES:
        return function, batch((cell, digit)), *guards
    return function, *divmod(cell, 9), digit, *(guards if function == "place" else ())


@pytest.mark.parametrize("function", SINGLES)
def test_a_single_move_logs_the_new_board_and_counts_across_both_words(alice, function):
    low = alice.play(*move(function, 2, 4, (1, 0)))
    high = alice.play(*move(function, 72, 3, (1, 1)))
    one, two = board(PUZZLE, [(2, 4)]), board(PUZZLE, [(2, 4), (72, 3)])
    assert raw_logs(low) == [alice.log("Placed", PLACED, 1, 0, 2, 4, one, 1, False)]
    assert raw_logs(high) == [alice.log("Placed", PLACED, 1, 8, 0, 3, two, 2, False)]


def test_place_many_adds_to_the_board_and_counts_each_placement(alice):
    alice.play("submit_value", 8, 0, 3)
    placements = [(2, 1), (3, 6), (2, 4)]
    receipt = alice.play("place_many", batch(*placements), 1, 1)
    after = board(PUZZLE, [(72, 3), (3, 6), (2, 4)])
    assert raw_logs(receipt) == [
        alice.log("PlacedMany", BATCHED, 1, batch(*placements), after, 4, False)
    ]


@pytest.mark.parametrize("kept", [0, 1, 25])
def test_replay_starts_from_the_givens_and_counts_one_move(alice, kept):
    alice.play("place_many", batch(*PLACEMENTS[:50]), 1, 0)
    placements = PLACEMENTS[:kept]
    receipt = alice.play("replay", batch(*placements), 1, 50)
    assert raw_logs(receipt) == [
        alice.log("Replayed", BATCHED, 1, batch(*placements), board(PUZZLE, placements), 51, False)
    ]


def test_replay_is_not_held_to_the_digits_that_it_removes(alice):
    alice.play("submit_value", 0, 2, 2)
    alice.is_refused("sudoku: conflict", "place_many", batch((3, 2)), 1, 1)
    alice.play("replay", batch((3, 2)), 1, 1)


@pytest.mark.parametrize("function", [*SINGLES, "place_many"])
def test_a_players_digit_can_be_overwritten_even_by_itself(sudoku, alice, function):
    for digit in (1, 1, 2):
        alice.play(*move(function, 2, digit, alice.guards))
    assert tuple(sudoku.get_cell(0, 2, alice.wallet)) == (2, False)
    alice.play(*move(function, 6, 1, (1, 3)))


@pytest.mark.parametrize("function", SINGLES + BATCHES)
def test_a_bad_placement_is_refused(alice, function):
    for reason, cell, digit in BAD_PLACEMENTS.values():
        alice.is_refused(f"sudoku: {reason}", *move(function, cell, digit, (1, 0)))


def test_a_column_past_the_edge_does_not_wrap_to_the_next_row(alice):
    alice.is_refused("sudoku: bad cell", "submit_value", 0, 10, 7)
    alice.is_refused("sudoku: bad cell", "place", 1, 9, 1, 1, 0)


@pytest.mark.parametrize("function", SINGLES + BATCHES)
def test_the_last_digit_solves_the_round_for_good(sudoku, bob, function):
    bob.is_refused("sudoku: not started", *move(function, 81, 0, (7, 7)))
    bob.play("init_game", changed(SOLUTION, {40: 0}))
    receipt = bob.play(*move(function, 40, 5, (1, 0)))

    full = board(changed(SOLUTION, {40: 0}), [(40, 5)])
    event = "PlacedMany" if function == "place_many" else "Replayed"
    assert raw_logs(receipt) == [
        bob.log("Placed", PLACED, 1, 4, 4, 5, full, 1, True)
        if function in SINGLES
        else bob.log(event, BATCHED, 1, batch((40, 5)), full, 1, True)
    ]
    assert sudoku.is_solved(bob.wallet)
    bob.is_refused("sudoku: solved", *move(function, 40, 5, (1, 1)))
    bob.is_refused("sudoku: solved", *move(function, 81, 0, (7, 7)))


@pytest.mark.parametrize("function", BATCHES)
def test_a_batch_is_judged_solved_at_its_end(sudoku, alice, function):
    alice.is_refused("sudoku: conflict", function, batch(*PLACEMENTS, (2, 1)), 1, 0)
    alice.play(function, batch(*PLACEMENTS, (2, 4)), 1, 0)
    assert sudoku.is_solved(alice.wallet)


@pytest.mark.parametrize("function", BATCHES)
def test_the_first_bad_placement_refuses_the_whole_batch(alice, function):
    alice.is_refused("sudoku: conflict", function, batch((2, 2), (3, 2), (81, 1)), 1, 0)
    alice.is_refused("sudoku: bad cell", function, batch((2, 2), (81, 1), (3, 2)), 1, 0)


@pytest.mark.parametrize("function", BATCHES)
def test_a_batch_is_whole_placements_and_at_most_256(alice, function):
    alice.is_refused("sudoku: stale state", function, b"\xff", 1, 1)
    for placements in (b"\xff", b"\xff\xff\xff", batch((2, 4)) * 257):
        alice.is_refused("sudoku: bad length", function, placements, 1, 0)
    alice.play(function, batch((2, 4)) * 256, 1, 0)


def test_place_many_needs_a_placement(alice):
    alice.is_refused("sudoku: stale state", "place_many", b"", 1, 1)
    alice.is_refused("sudoku: bad length", "place_many", b"", 1, 0)


@pytest.mark.parametrize("function", ["place", *BATCHES])
def test_either_guard_wrong_is_stale_before_a_bad_cell(alice, function):
    for guards in ((0, 0), (2, 0), (1, 1), (1 + 2**45, 0), (1, 2**31)):
        alice.is_refused("sudoku: stale state", *move(function, 81, 1, guards))


@pytest.mark.parametrize("function", ["place", *BATCHES])
def test_a_move_stays_stale_when_an_undo_or_a_reset_brings_its_board_back(alice, function):
    chosen = move(function, 2, 4, alice.guards)
    alice.play("submit_value", 8, 0, 3)
    alice.play("replay", b"", 1, 1)
    assert alice.state.board == PUZZLE
    alice.is_refused("sudoku: stale state", *chosen)
    alice.play("reset", PUZZLE)
    alice.is_refused("sudoku: stale state", *chosen)


def test_wallets_do_not_touch_each_others_games(sudoku_players, alice, bob):
    bob.play("init_game", BLANK)
    bob.play("place", 0, 0, 7, 1, 0)
    alice.play("place_many", batch(*PLACEMENTS), 1, 0)
    bob.play("replay", batch((80, 1)), 1, 1)
    alice.play("reset", PUZZLE)
    for player in sudoku_players:
        player.check_state()


@pytest.mark.parametrize("function", SINGLES + BATCHES)
@pytest.mark.parametrize(("cell", "second_counter"), [(0, 0), (80, 2**31 - 2), (80, 2**30)])
def test_the_moves_stop_at_their_limit(bob, function, cell, second_counter):
    bob = bob.starting_at(Sudoku(round=1, moves=2**31 - 2), second_counter)
    bob.play(*move(function, cell, 1, bob.guards))
    bob.is_refused("sudoku: bad value", *move(function, cell, 0, bob.guards))
    bob.is_refused("sudoku: counter overflow", *move(function, cell, 2, bob.guards))
