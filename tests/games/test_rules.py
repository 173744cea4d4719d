"""The model on its own. The contract suites hold it against the bytecode."""

import pytest

from shiftora.games.refusal import Refusal
from shiftora.games.sudoku.codec import pack_board
from shiftora.games.sudoku.grid import PEERS
from shiftora.games.sudoku.rules import Sudoku, pack_placements
from shiftora.games.tiles.rules import SOLVED_BOARD, Tiles
from tests.support.network import PUZZLE, SOLUTION

GIVENS = tuple(map(int, PUZZLE))
STARTED = Sudoku().init_game(GIVENS)
REST = pack_placements((cell, int(SOLUTION[cell])) for cell in range(81) if not GIVENS[cell])
SOLVED = STARTED.place_many(REST, 1, 0)


def test_each_cell_has_twenty_peers():
    assert {len(peers) for peers in PEERS} == {20}


def test_two_slides_solve_the_tiles_and_end_the_round():
    state = Tiles().reset().slide(7, 1, 0).slide(8, 1, 1)
    assert (state.board, state.moves, state.active) == (SOLVED_BOARD, 2, False)


def test_batch_counts_each_placement_and_a_replay_counts_one():
    assert (SOLVED.moves, SOLVED.solved, SOLVED.active) == (GIVENS.count(0), True, False)
    undone = STARTED.place(0, 1, 1, 1, 0).replay(b"", 1, 1)
    assert (undone.board, undone.moves) == (GIVENS, 2)


@pytest.mark.parametrize(
    ("state", "write", "args", "reason"),
    [
        (Tiles(), "slide", (9, 5, 5), "tiles: inactive"),
        (Tiles().reset(), "slide", (9, 1, 5), "tiles: stale state"),
        (Tiles().reset(), "slide", (9, 1, 0), "tiles: bad cell"),
        (Tiles().reset(), "slide", (4, 1, 0), "tiles: not adjacent"),
        (Tiles(round=2**64 - 1), "reset", (), "tiles: counter overflow"),
        (STARTED, "init_game", ([],), "sudoku: already started"),
        (STARTED, "reset", ([10] * 80,), "sudoku: bad length"),
        (STARTED, "reset", ([10] * 81,), "sudoku: bad value"),
        (STARTED, "reset", ([1, 1] + [10] * 79,), "sudoku: conflict"),
        (STARTED, "reset", (SOLVED.board,), "sudoku: no empty cell"),
        (Sudoku(), "place", (9, 9, 0, 5, 5), "sudoku: not started"),
        (SOLVED, "place", (9, 9, 0, 5, 5), "sudoku: solved"),
        (STARTED, "place_many", (b"", 1, 5), "sudoku: stale state"),
        (STARTED, "place_many", (b"", 1, 0), "sudoku: bad length"),
        (STARTED, "replay", (b"\x01\x01" * 257, 1, 0), "sudoku: bad length"),
        (STARTED, "place", (0, 9, 0, 1, 0), "sudoku: bad cell"),
        (STARTED, "place", (0, 0, 0, 1, 0), "sudoku: fixed cell"),
        (STARTED, "place", (0, 1, 0, 1, 0), "sudoku: bad value"),
        (STARTED, "start", ((17 + (17 << 5), 1),), "sudoku: bad value"),
        (STARTED, "start", ((17 + (17 << 5), 0),), "sudoku: conflict"),
        (STARTED, "set_board", ((0, 0), 0, 1, 5), "sudoku: stale state"),
        (STARTED, "set_board", ((0, 2**255), 0, 1, 0), "sudoku: fixed cell"),
        (
            STARTED,
            "set_board",
            (pack_board(GIVENS, (4, 10, *GIVENS[2:])), 0, 1, 0),
            "sudoku: bad value",
        ),
        (
            STARTED,
            "set_board",
            (pack_board(GIVENS, (4, 4, *GIVENS[2:])), 0, 1, 0),
            "sudoku: conflict",
        ),
        (STARTED, "submit_value", (0, 1, 4), "sudoku: conflict"),
    ],
)
def test_first_broken_rule_is_the_reason(state, write, args, reason):
    with pytest.raises(Refusal) as raised:
        getattr(state, write)(*args)
    assert raised.value.reason == reason
