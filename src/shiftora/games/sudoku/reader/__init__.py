"""One reader for every puzzle file. The content decides the format, and it is read as a stream.

Whatever looks like cells is either read or refused with its line: never skipped, never guessed.
"""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from shiftora.errors import BadInput
from shiftora.games.sudoku.reader import json_values, opensudoku, text
from shiftora.games.sudoku.reader.cells import Puzzle, extends
from shiftora.games.sudoku.reader.decoding import decoded

__all__ = ["Puzzle", "read"]

# A large file of something else is refused without reading it all.
_MAX_PREAMBLE_BYTES = 2**20
_MAX_PREAMBLE_LINES = 20_000


def read(file: IO[bytes]) -> Iterator[Puzzle]:
    """Each puzzle of a seekable file. Trust none until the last: a later fault can void them."""
    found = False

    def chunks() -> Iterator[str]:
        lines = 0
        for chunk in decoded(file):
            yield chunk
            lines += chunk.count("\n")
            if not found and (file.tell() > _MAX_PREAMBLE_BYTES or lines > _MAX_PREAMBLE_LINES):
                raise BadInput(f"no puzzle in the first MiB or {_MAX_PREAMBLE_LINES:,} lines")

    for puzzle in _without_solutions(_by_format(chunks())):
        found = True
        yield puzzle
    if not found:
        raise BadInput("no puzzle found: a puzzle is 81 cells on one line, or nine rows of nine")


def _by_format(chunks: Iterator[str]) -> Iterator[Puzzle]:
    head = next(chunks, "")
    whole = chain([head], chunks)
    if opensudoku.OPENING.match(head):
        return opensudoku.read(whole)
    if json_values.OPENING.match(head):
        return json_values.read(whole)
    return text.read(whole)


def _without_solutions(grids: Iterator[Puzzle]) -> Iterator[Puzzle]:
    """Some programs print each puzzle's solution after it. The first two grids show if this did."""
    last, paired = None, False
    for count, puzzle in enumerate(grids, 1):
        solves = last is not None and 0 not in puzzle.grid and extends(puzzle.grid, last.grid)
        paired |= solves and count == 2
        if not (paired and solves):
            yield puzzle
        last = puzzle
