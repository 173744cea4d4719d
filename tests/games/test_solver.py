from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiftora.games.sudoku.grid import EMPTY_GRID, UNITS, conflicting_peer
from shiftora.games.sudoku.solver import solutions
from tests.games.samples import (
    CONFLICTING,
    HARD,
    HARD1,
    HARD_SOLVED,
    IMPOSSIBLE,
    UNSOLVABLE,
    grid,
)

# Found by searching for the grids that cost the solver most. Each hides a small contradiction.
SPARSE_UNSOLVABLE = [
    IMPOSSIBLE,
    "000000000000050293000000000005000180000000000903000007000570000500000000309000005",
    "060000213000000000000000000700301080000000000003006405070103000000000000020600000",
    "000000000371800000000004000000908000000000130000000080900000310600000000020000800",
]


def by_brute_force(puzzle):
    if 0 not in puzzle:
        yield puzzle
        return
    cell = puzzle.index(0)
    for digit in range(1, 10):
        if conflicting_peer(puzzle, cell, digit) is None:
            yield from by_brute_force((*puzzle[:cell], digit, *puzzle[cell + 1 :]))


def solves(solution, puzzle):
    keeps = all(given in (0, digit) for given, digit in zip(puzzle, solution, strict=True))
    return keeps and all({solution[cell] for cell in unit} == set(range(1, 10)) for unit in UNITS)


def disguised(digits, seed):
    """The same puzzle with its digits, rows and columns in another order."""
    chance = Random(seed)
    down, across = (
        [3 * band + n for band in chance.sample(range(3), 3) for n in chance.sample(range(3), 3)]
        for _ in range(2)
    )
    renamed, (a, b) = [0, *chance.sample(range(1, 10), 9)], chance.sample([1, 9], 2)
    return tuple(renamed[int(digits[a * row + b * col])] for row in down for col in across)


@pytest.mark.parametrize(
    ("puzzle", "expected"),
    [
        (HARD, [HARD_SOLVED]),
        (HARD_SOLVED, [HARD_SOLVED]),
        (CONFLICTING, []),
        (UNSOLVABLE, []),
        ("1" * 81, []),
    ],
)
def test_solving_finds_exactly_the_solutions(puzzle, expected):
    assert solutions(grid(puzzle)) == [grid(solution) for solution in expected]


@pytest.mark.parametrize("limit", [1, 2, 50])
def test_an_empty_grid_gives_as_many_solutions_as_asked(limit):
    found = solutions(EMPTY_GRID, limit)
    assert len(set(found)) == limit
    assert all(solves(solution, EMPTY_GRID) for solution in found)


@settings(max_examples=150)
@given(st.integers(0, 2**32), st.booleans())
def test_the_solver_agrees_with_brute_force(seed, spoil):
    chance, cells = Random(seed), list(disguised(HARD_SOLVED, seed))
    emptied = chance.sample(range(81), 46)
    for cell in emptied:
        cells[cell] = 0
    if spoil:
        cell = emptied[0]
        cells[cell] = chance.choice(
            [d for d in range(1, 10) if conflicting_peer(cells, cell, d) is None]
        )
    assert set(solutions(cells, 500)) == set(islice(by_brute_force(tuple(cells)), 500))


@pytest.mark.timeout(60)
@pytest.mark.parametrize("puzzle", SPARSE_UNSOLVABLE)
def test_a_sparse_unsolvable_grid_ends_in_any_disguise(puzzle):
    assert [solutions(disguised(puzzle, seed)) for seed in range(40)] == [[]] * 40


@pytest.mark.timeout(60)
def test_a_sparse_grid_with_many_solutions_ends_in_any_disguise():
    for seed in range(200):
        puzzle = disguised(HARD1, seed)
        first, second = solutions(puzzle)
        assert first != second
        assert solves(first, puzzle)
        assert solves(second, puzzle)
