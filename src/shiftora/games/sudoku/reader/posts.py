"""Undoing what a forum or a mail does to text: its tags, its quoting and its wrapping."""

import re
from collections.abc import Iterator
from itertools import chain

from shiftora.games.sudoku.conflicts import conflicts
from shiftora.games.sudoku.reader.cells import is_rule, whole_grid
from shiftora.games.sudoku.reader.faults import fault

Lines = Iterator[tuple[int, str]]  # each with its number in the file

_QUOTING = re.compile(r"^( *>)+ ?")
_BLOCK_TAG = re.compile(r"\[/?(?:code|quote|pre|spoiler)(?:[= ][^\]]{0,200})?\]|```", re.IGNORECASE)
_STYLE_TAG = re.compile(r"\[/?(?:[biu]|tt|color|size|font)(?:=[^\]]{0,200})?\]", re.IGNORECASE)
_CELLS = re.compile(r"(?:[^:]*:)?([0-9.xX_* -]+)(?: [#(A-Za-z].*)?")
"""Nothing but cells, unless it is a label before them or a remark after."""
_NARROWEST_WRAP = 20
"""More than two rows, so that a grid with a damaged row never passes for a wrapped line."""


def without_markup(lines: Lines) -> Lines:
    for number, text in lines:
        for part in _BLOCK_TAG.split(_STYLE_TAG.sub("", _QUOTING.sub("", text))):
            yield number, part


def unwrapped(lines: Lines) -> Lines:
    """Lines that are too long for a row and together make exactly one puzzle, as one line."""
    held: list[tuple[int, str]] = []
    cells = ""
    for number, text in chain(lines, [(0, "")]):
        match = _CELLS.fullmatch(text)
        part = match[1].strip() if match and (held or not is_rule(match[1])) else ""
        cells += part
        size, joined = len(part.replace(" ", "")), cells.replace(" ", "")
        # Three rows to a line may as well be three grids side by side, whose digits would repeat.
        grid = whole_grid(joined) if held else None
        if grid and not (" " in cells and conflicts(grid)):
            yield held[0][0], joined
        elif _NARROWEST_WRAP <= size <= len(joined) < 81:
            held.append((number, text))
            continue
        elif len(held) + bool(size) > 1 and 0 < abs(len(joined) - 81) < 9:
            cause = f"a puzzle has 81 cells, and these wrapped lines have {len(joined)} together"
            raise fault(held[0][0], cause)
        else:
            yield from (*held, (number, text))
        held, cells = [], ""
