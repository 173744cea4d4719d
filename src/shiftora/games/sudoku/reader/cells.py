"""What every format shares: how cells are spelled."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from shiftora.games.sudoku.grid import Grid

LONGEST = 2**16
"""The most characters in a line of text, or in a JSON value."""
BLANKS = "0.xX_*-"
SYMBOLS = frozenset("123456789" + BLANKS)
ROW_LABEL = re.compile(r"^ *(?:row|line|r) ?([0-9])(?: *[:=]|\. |(?= ))", re.IGNORECASE)

_VALUES = bytes.maketrans(f"123456789{BLANKS} ".encode(), bytes([*range(1, 10), *[0] * 8]))
_LINE = re.compile(r"[0-9.xX_*-]{81}")
_RULE = re.compile(r"(?=.*[_*-])[._*-]+")
_GROUPING = re.compile(r"""[\s,;|/'"()\[\]{}]+""")
_AS_FLOAT = re.compile(r"([0-9])(?:\.0*)?(?:[eE]\+00)?")
_NULLS = frozenset({"null", "none", "nan", "na"})


class Puzzle(NamedTuple):
    grid: Grid
    line: int
    """Where it starts in its file, from 1."""


class Candidates(Puzzle):
    """A grid of candidates, as the cells that have only one. Any of those may have been given."""


def to_grid(rows: Iterable[Iterable[str]]) -> Grid:
    """From symbols, in rows or all in one string."""
    text = rows if isinstance(rows, str) else "".join(cell or "." for row in rows for cell in row)
    return tuple(text.encode().translate(_VALUES))


def symbol(field: str) -> str | None:
    """A field as one cell's symbol, or "" if it is empty. None if it is not a cell."""
    if not field or field in SYMBOLS:
        return field
    if field.lower() in _NULLS:
        return "."
    number = _AS_FLOAT.fullmatch(field)
    return number[1] if number else None


def whole_grid(text: str) -> Grid | None:
    """The grid that the text spells out, in one run of 81 cells or in groups of equal size."""
    if len(text) > 81:
        groups = [group for group in _GROUPING.split(text) if group]
        if {len(group) for group in groups} not in ({1}, {3}, {9}, {27}, {81}):
            return None
        text = "".join(groups)
    return to_grid(text) if _LINE.fullmatch(text) and not is_rule(text) else None


def is_rule(text: str) -> bool:
    """Whether this is a border, though its marks could be blanks."""
    return _RULE.fullmatch(text.replace(" ", "")) is not None


def includes(grid: Grid, puzzle: Grid) -> bool:
    """Whether the grid holds all of the puzzle's digits."""
    return all(given in (0, digit) for given, digit in zip(puzzle, grid, strict=True))
