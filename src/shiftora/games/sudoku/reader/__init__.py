"""One reader for every puzzle file. The content decides the format, and it is read as a stream.

Whatever looks like cells is either read or refused with its line: never skipped, never guessed.
"""

import io
import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from shiftora.errors import BadInput
from shiftora.games.sudoku.reader import json_values, opensudoku, text
from shiftora.games.sudoku.reader.cells import LONGEST, Candidates, Puzzle, includes
from shiftora.games.sudoku.reader.faults import fault

__all__ = ["Puzzle", "read"]

# A large file of something else is refused without reading it all.
_MAX_PREAMBLE_BYTES = 2**20
_MAX_PREAMBLE_LINES = 20_000
_MOST_IN_A_POST = 4
"""Grids of one puzzle: on a line, drawn, as candidates and solved."""
_NOT_TEXT = "this is not a text file; save a workbook as CSV, unpack an archive, save text as UTF-8"


def read(file: IO[bytes]) -> Iterator[Puzzle]:
    """Each puzzle of a seekable file. Trust none until the last: a later fault can void them."""
    stream = io.TextIOWrapper(file, json.detect_encoding(file.read(4)), errors="replace")
    stream.seek(0)
    found = None

    def pieces() -> Iterator[str]:
        """The lines, and a longer one in parts: JSON and XML may be one line of any length."""
        lines = 0
        while piece := stream.readline(LONGEST + 1):
            if "\0" in piece:
                raise BadInput(_NOT_TEXT)
            if not found and (file.tell() > _MAX_PREAMBLE_BYTES or lines > _MAX_PREAMBLE_LINES):
                raise BadInput(f"no puzzle in the first MiB or {_MAX_PREAMBLE_LINES:,} lines")
            lines += piece.endswith("\n")
            yield piece

    try:
        opening = stream.read(LONGEST).lstrip("\ufeff")
        stream.seek(0)
        kinds = (kind for kind in (opensudoku, json_values) if kind.OPENING.match(opening))
        grids = next(kinds, text).read(pieces())
        if (found := next(grids, None)) is None:
            raise BadInput("no puzzle found: one is 81 cells on a line, or nine rows of nine")
        yield from _without_restatements(chain([found], grids))
    finally:
        if not file.closed:
            stream.detach()  # or it would close the caller's file


def _without_restatements(grids: Iterator[Puzzle]) -> Iterator[Puzzle]:
    """A grid that only shows the puzzle before it again is not another puzzle.

    A collection keeps its repeats, as puzzles are chosen by number. Its first two grids show
    whether it gives each puzzle's solution.
    """
    first = list(islice(grids, _MOST_IN_A_POST + 1))
    is_post = len(first) <= _MOST_IN_A_POST and all(_restates(each, first[0]) for each in first[1:])
    paired = len(first) > 1 and 0 not in first[1].grid and _restates(first[1], first[0])
    last = None
    for grid in chain(first, grids):
        is_candidates = isinstance(grid, Candidates)
        if last and _restates(grid, last):
            if is_post or is_candidates or (paired and 0 in last.grid and 0 not in grid.grid):
                continue
        elif is_candidates:
            raise fault(grid.line, "this grid lists candidates; put the givens before it")
        last = grid
        yield grid


def _restates(grid: Puzzle, puzzle: Puzzle) -> bool:
    may_add_digits = isinstance(grid, Candidates) or 0 not in grid.grid
    return includes(grid.grid, puzzle.grid) if may_add_digits else grid.grid == puzzle.grid
