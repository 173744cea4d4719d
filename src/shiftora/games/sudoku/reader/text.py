"""Plain text, CSV and TSV: each line is a comment, a puzzle, a row of a grid, a border or words."""

import re
import unicodedata
from collections.abc import Iterator

from shiftora.games.sudoku.reader import names
from shiftora.games.sudoku.reader.cells import LONGEST, Puzzle, fault
from shiftora.games.sudoku.reader.grids import Grids
from shiftora.games.sudoku.reader.lines import Table, on_line
from shiftora.games.sudoku.reader.rows import row_of

_COMMENT = re.compile(r"""[\s"]*(//|%|#(?!N/A|[A-Z/0]+[!?])|; *[^\W\dxX]{2}[^;]*$)""")
"""Not a spreadsheet's #VALUE!, and not a record whose first field is empty."""
_TRAILING_COMMENT = re.compile(r"\s(#|//).*")
_SECTION = re.compile(r"\s*\[([A-Za-z ]+)\]\s*")
_PROGRESS_SECTIONS = {"state", "pencilmarks", "colours", "colors", "solution"}  # SadMan's
_CUT_SHORT = re.compile(r"(?<![\w.])(?=\.*[0-9])[0-9.]{15,}(?!\w)")
"""In a title this could be any long number; among one-line puzzles it is the start of another."""
_LOOKALIKES = str.maketrans({"\u00b7": ".", "\u200b": None, "\ufeff": None})


def read(pieces: Iterator[str]) -> Iterator[Puzzle]:
    lines = ((number, _plain(number, text)) for number, text in enumerate(pieces, 1))
    grids, table, heading, one_to_a_line = Grids(), None, "", False

    def unless_solution(puzzles: Iterator[Puzzle]) -> Iterator[Puzzle]:
        return (p for p in puzzles if 0 in p.grid or not names.mentions_solution(heading))

    for number, text in _content(lines):
        if not text.strip(" "):
            grids.gap()
            continue
        if table and table.claims(text):
            puzzle = table.record(number, text, (following for _, following in lines))
            if puzzle:
                yield puzzle
            else:
                table = Table.headed(text) or table
            continue

        text = _TRAILING_COMMENT.sub("", text)
        if puzzle := on_line(number, text):
            one_to_a_line = True
            yield from unless_solution(grids.close())
            if 0 in puzzle.grid or not names.mentions_solution(heading + text):
                yield puzzle
        elif row := row_of(number, text):
            yield from unless_solution(grids.add(row))
        elif one_to_a_line and (stump := _CUT_SHORT.search(text)):
            raise fault(number, f"a puzzle has 81 cells, and this has {len(stump[0])}")
        elif any(map(str.isalnum, text)):
            yield from unless_solution(grids.close())
            table = Table.headed(text) or table
            # A numbered heading, like "Grid 02", stays under the last plain one, like "Solutions".
            if names.mentions_solution(text) or not any(map(str.isdigit, text)):
                heading = text
        else:
            grids.gap()
    yield from unless_solution(grids.close())


def _content(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """The lines, with comments and a saved game's progress left empty."""
    skipping = False
    for number, text in lines:
        if section := _SECTION.fullmatch(text):
            skipping = section[1].lower().replace(" ", "") in _PROGRESS_SECTIONS
        yield number, "" if skipping or _COMMENT.match(text) else text


def _plain(number: int, line: str) -> str:
    """With full-width digits, no-break spaces and an ellipsis as their ASCII."""
    if len(text := line.removesuffix("\n")) > LONGEST:
        raise fault(number, f"the line is longer than {LONGEST:,} characters")
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
