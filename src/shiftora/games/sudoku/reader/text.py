"""Plain text, CSV and TSV: each line is a comment, a puzzle, a row of a grid, a border or words."""

import re
import unicodedata
from collections.abc import Iterator

from shiftora.games.sudoku.reader import names, posts
from shiftora.games.sudoku.reader.cells import LONGEST, Puzzle
from shiftora.games.sudoku.reader.faults import fault, unknown_blank
from shiftora.games.sudoku.reader.grids import Grids
from shiftora.games.sudoku.reader.lines import HeadedTable, on_line
from shiftora.games.sudoku.reader.rows import row_of

_COMMENT = re.compile(r"""[\s"]*(//|%|#(?!N/A|[A-Z/0]+[!?])|; *[^\W\dxX]{2}[^;]*$)""")
"""Not a spreadsheet's #VALUE!, and not a record whose first field is empty."""
_TRAILING_COMMENT = re.compile(r"\s(#|//).*")
_SECTION = re.compile(r"\s*\[([A-Za-z ]+)\]\s*")
_PROGRESS_SECTIONS = {"state", "pencilmarks", "colours", "colors", "solution"}  # SadMan's
_CUT_SHORT = re.compile(r"(?<![\w.])(?=\.*[0-9])[0-9.]{15,}(?!\w)")
"""In a title this could be any long number; among one-line puzzles it is the start of another."""
_MARK = r"(?:[0-9xXoO_]|[^\w\s,;|:=/\\'\"`<>()\[\]{}])"
_LIKE_ROWS = re.compile(
    rf"(?<!\w)(?<!{_MARK})(?:(?:{_MARK}{{9}})+|{_MARK}{{3}}(?:[\s,;|/]+{_MARK}{{3}}){{2}}"
    rf"|(?:-1|{_MARK})(?:[\s,;|]+(?:-1|{_MARK})){{8}})(?!\w|{_MARK})"
)
"""Cells by the nine, whatever stands around them and whatever their blanks are."""
_LOOKALIKES = str.maketrans({"\u00b7": ".", "\u200b": None, "\ufeff": None})


def read(pieces: Iterator[str]) -> Iterator[Puzzle]:
    numbered = ((number, _plain(number, text)) for number, text in enumerate(pieces, 1))
    lines = posts.unwrapped(posts.without_markup(numbered))
    grids, table, heading, one_to_a_line = Grids(), None, "", False
    unread: list[tuple[int, str]] = []  # what was like rows in the words since the last puzzle

    def unless_solution(puzzles: Iterator[Puzzle]) -> Iterator[Puzzle]:
        return (p for p in puzzles if not names.is_solution(p, heading))

    for number, text in _content(lines):
        if not text.strip(" "):
            grids.gap()
            continue
        if table and table.claims(text):
            if puzzle := table.record(number, text, (following for _, following in lines)):
                yield puzzle
            else:
                table = HeadedTable.headed(text) or table
            continue

        text = text if " #" in text and unknown_blank(text) else _TRAILING_COMMENT.sub("", text)
        if puzzle := on_line(number, text):
            one_to_a_line, unread = True, []
            yield from unless_solution(grids.close())
            if not names.is_solution(puzzle, heading + text):
                yield puzzle
        elif row := row_of(number, text):
            unread = []
            yield from unless_solution(grids.add(row))
        elif one_to_a_line and (stump := _CUT_SHORT.search(text)):
            raise fault(number, f"a puzzle has 81 cells, and this has {len(stump[0])}")
        elif any(map(str.isalnum, text)):
            yield from unless_solution(grids.close())
            unread += [(number, run) for run in _LIKE_ROWS.findall(text) if re.search("[0-9]", run)]
            if sum(len(re.findall(_MARK, run)) for _, run in unread) >= 7 * 9:
                beside = "a grid seems to start here, but more than cells stands on its lines"
                raise fault(unread[0][0], unknown_blank(unread[0][1]) or beside)
            table = HeadedTable.headed(text) or table
            # A numbered heading, like "Grid 02", stays under the last plain one, like "Solutions".
            if names.mentions_solution(text) or not any(map(str.isdigit, text)):
                heading = text
        else:
            grids.gap()
    yield from unless_solution(grids.close())


def _content(lines: posts.Lines) -> posts.Lines:
    """The lines, with comments and a saved game's progress left empty."""
    skipping = False
    for number, text in lines:
        if section := _SECTION.fullmatch(text):
            skipping = section[1].lower().replace(" ", "") in _PROGRESS_SECTIONS
        yield number, "" if skipping or _COMMENT.match(text) else text


def _plain(number: int, line: str) -> str:
    """With full-width digits, no-break spaces and ellipses in ASCII."""
    if len(text := line.removesuffix("\n")) > LONGEST:
        raise fault(number, f"the line is longer than {LONGEST:,} characters")
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_LOOKALIKES)
