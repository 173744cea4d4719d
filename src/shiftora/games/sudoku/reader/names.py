"""What a column's name, a JSON key or a heading says about the grid under it."""

import re
from functools import lru_cache

from shiftora.games.sudoku.reader.cells import Puzzle, includes

_GIVENS = (
    "(puzzle|quiz|quizze|question|given|clue|task|mission|problem|initial|original|start|unsolved)"
    "s?(grid|board|puzzle|string|state)?"
)
_ANY_GRID = f"{_GIVENS}|(grid|board|sudoku)s?"
_ASIDE = (
    "(solution|answer|id|hash|checksum|title|name|comment|description|note|rating|mask|fixed"
    "|editable|candidate|pencilmark|history|move|step|col|column|boxe|block|nonet)s?"
)
_SOLVED = re.compile("solution|answer|(?<!un)solved", re.IGNORECASE)


@lru_cache(maxsize=256)
def _is(pattern: str, name: str) -> bool:
    return re.fullmatch(pattern, re.sub(r"[\W_]", "", name.lower())) is not None


def names_grid(name: str) -> bool:
    return _is(_ANY_GRID, name)


def names_aside(name: str) -> bool:
    """Whether what stands under this name is never the puzzle, however it looks."""
    return _is(_ASIDE, name)


def mentions_solution(name: str) -> bool:
    return _SOLVED.search(name) is not None


def is_solution(grid: Puzzle, name: str) -> bool:
    """Weaker than an aside: "no_solution" may name a puzzle, so only a full grid is dropped."""
    return 0 not in grid.grid and mentions_solution(name)


def puzzles_among(siblings: list[tuple[str, Puzzle]]) -> list[Puzzle]:
    """The named grids of one record, less its solution and any game in progress."""
    unfinished = [(name, puzzle) for name, puzzle in siblings if 0 in puzzle.grid]
    givens = next((puzzle for name, puzzle in unfinished if _is(_GIVENS, name)), None)
    puzzles = [puzzle for _, puzzle in unfinished or siblings]
    return [p for p in puzzles if p is givens or not (givens and includes(p.grid, givens.grid))]
