from functools import reduce

import pytest

from shiftora.errors import BadInput, Refused
from shiftora.games.tiles.rules import INITIAL_BOARD, SOLVED_BOARD, slid
from shiftora.games.tiles.solver import distance, parse_board, rings, scramble, shortest_solution
from tests.support.cli import shiftora

OEIS_A089473 = [
    *(1, 2, 4, 8, 16, 20, 39, 62, 116, 152, 286, 396, 748, 1024, 1893, 2512),
    *(4485, 5638, 9529, 10878, 16993, 17110, 23952, 20224, 24047, 15578, 14560, 6274),
    *(3910, 760, 221, 2),
]


@pytest.fixture(scope="module")
def table():
    return list(rings(SOLVED_BOARD))


def test_the_boards_at_each_distance_match_the_published_table(table):
    assert [len(ring) for ring in table] == OEIS_A089473
    assert len(set().union(*table)) == 181_440


def test_a_solution_is_legal_and_shortest_at_every_distance(table):
    for moves, ring in enumerate(table):
        for board in (min(ring), max(ring)):
            cells = shortest_solution(board)
            assert len(cells) == moves
            assert reduce(slid, cells, board) == SOLVED_BOARD


def test_swapping_two_tiles_makes_any_board_unsolvable(table):
    for ring in table:
        board = tuple({1: 2, 2: 1}.get(tile, tile) for tile in min(ring))
        with pytest.raises(Refused, match="odd number of tile pairs"):
            distance(board)


def test_a_scramble_lies_at_its_distance_and_follows_its_seed(table):
    assert all(scramble(moves, seed=1) in table[moves] for moves in (0, 1, 12, 31))
    assert scramble(12, seed=1) == scramble(12, seed=1) != scramble(12, seed=2)
    with pytest.raises(BadInput, match="0 to 31"):
        scramble(32, seed=1)


@pytest.mark.parametrize(
    "text",
    ["123406758", "1234 6758", "123/4_6/758", "[1, 2, 3, 4, 0, 6, 7, 5, 8]", "123\n4.6\n758"],
)
def test_a_board_is_read_in_any_usual_spelling(text):
    assert parse_board(text) == INITIAL_BOARD


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("12345678", "this has 8"),
        ("123456789", "'9' is not"),
        ("113456780", "repeats 1 and lacks 2"),
    ],
)
def test_a_malformed_board_exits_2_with_the_cause(text, cause):
    run = shiftora("tiles", "solve", text)
    assert (run.status, cause in run.err) == (2, True)


def test_solve_prints_the_cells():
    assert shiftora("tiles", "solve", *"123406758", "--json").json["cells"] == [7, 8]
    assert "31 moves" in shiftora("tiles", "solve", "867254301").out


def test_solve_exits_1_and_says_why_a_board_cannot_be_solved():
    run = shiftora("tiles", "solve", "213456780", "--json")
    assert (run.status, run.json["solvable"]) == (1, False)
    assert "odd number" in run.err


def test_practice_survives_mistakes_and_ends_when_solved():
    run = shiftora("tiles", "practice", stdin="undo\n0\n99\nwhat\n1\nundo\nhint\n7\n8\n")
    assert run.status == 0
    assert "Slide cell 7 (tile 5); 2 moves to go." in run.out
    assert "Solved in 2 moves" in run.out
    for complaint in ("no move to undo", "tiles: not adjacent", "tiles: bad cell", "Type the cell"):
        assert complaint in run.err


def test_practice_from_a_scramble_stops_at_the_end_of_input():
    run = shiftora("tiles", "practice", "--distance", 9, "--seed", 3, stdin="")
    assert (run.status, "Stopped 9 moves from the goal." in run.out) == (0, True)
