"""What a column's name, a JSON key or a heading says about the grid under it."""

import re
from functools import lru_cache

from shiftora.games.sudoku.reader.cells import Puzzle, extends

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
    """Weaker than an aside: "no_solution" may name a puzzle, so only a full grid is dropped."""
    return _SOLVED.search(name) is not None


def puzzles_among(siblings: list[tuple[str, Puzzle]]) -> list[Puzzle]:
    """The named grids of one record, less its solution and any game in progress."""
    unfinished = [(name, puzzle) for name, puzzle in siblings if 0 in puzzle.grid]
    if len(unfinished) < 2:
        return [puzzle for _, puzzle in unfinished or siblings]
    givens = [puzzle.grid for name, puzzle in unfinished if _is(_GIVENS, name)][:1]
    return [
        puzzle
        for name, puzzle in unfinished
        if not any(
            extends(puzzle.grid, grid) or (puzzle.grid == grid and not _is(_GIVENS, name))
            for grid in givens
        )
    ]
