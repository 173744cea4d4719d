"""Puzzles with exactly one solution, graded by the reasoning that they need."""

from collections.abc import Sequence

from shiftora.errors import BadInput
from shiftora.games.chance import Chance
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid
from shiftora.games.sudoku.reasoning import Notes, Technique, yields_to
from shiftora.games.sudoku.solver import solutions

_EASY = (Notes.fill_naked_singles,)
_MEDIUM = (*_EASY, Notes.fill_hidden_singles)
_HARD = (*_MEDIUM, Notes.strike_locked_candidates, Notes.strike_pairs)
_TECHNIQUES: dict[str, Sequence[Technique]] = {"easy": _EASY, "medium": _MEDIUM, "hard": _HARD}

DIFFICULTIES = (*_TECHNIQUES, "expert")

# Singles are harder to spot on a sparse board, so the gentler grades keep more givens.
_FEWEST_GIVENS = {"easy": 36, "medium": 30}


def grade(puzzle: Grid) -> str:
    """The first difficulty whose techniques finish a puzzle that has one solution."""
    return next((name for name, known in _TECHNIQUES.items() if yields_to(puzzle, known)), "expert")


def generate(difficulty: str, seed: int) -> Grid:
    """A puzzle of exactly this difficulty. The same seed gives the same puzzle."""
    if difficulty not in DIFFICULTIES:
        raise BadInput(f"the difficulty is one of {', '.join(DIFFICULTIES)}, not {difficulty!r}")
    chance = Chance(f"{difficulty} {seed}")
    solution = _full_grid(chance)
    while True:
        puzzle = _dig(solution, _FEWEST_GIVENS.get(difficulty, 0), chance)
        if grade(puzzle) == difficulty:
            return puzzle


def _full_grid(chance: Chance) -> Grid:
    """The solver only says yes or no here, so its search order cannot change a seed's puzzle."""
    grid = list(EMPTY_GRID)
    for cell in range(81):
        for digit in chance.shuffled(range(1, 10)):
            grid[cell] = digit
            if solutions(grid, limit=1):
                break
    return tuple(grid)


def _dig(solution: Grid, fewest_givens: int, chance: Chance) -> Grid:
    """Empty each cell in turn, unless that lets in a second solution."""
    grid = list(solution)
    for cell in chance.shuffled(range(81)):
        if 81 - grid.count(0) == fewest_givens:
            break
        grid[cell] = 0
        if len(solutions(grid)) > 1:
            grid[cell] = solution[cell]
    return tuple(grid)
