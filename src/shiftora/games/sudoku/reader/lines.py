"""A whole puzzle on one line: alone, among other words, or in a column of a table."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from shiftora.games.sudoku.reader import names
from shiftora.games.sudoku.reader.cells import Puzzle, whole_grid
from shiftora.games.sudoku.reader.faults import damage, fault, quoted

_WORD = re.compile(r"""[0-9],[0-9]+E\+[0-9]+|[^\s,;:|/=?&#'"`<>()\[\]{}]+""")
_SENTENCE_END = re.compile(r"(?<![\w.*-])([\w*-]{81})[.!](?![\w.*-])")
"""Where dots are blanks, one more may as well be a cell too many, so it stays."""
_EMPTY_FIELD = re.compile(r"(?<![^,;\t])(?![^,;\t])")
_PLACED = re.compile(r"\+[1-9]")


def on_line(number: int, text: str) -> Puzzle | None:
    """The puzzle on a line that has no header to go by."""
    # HoDoKu writes a plus before each digit that the player placed.
    text = ":".join(_PLACED.sub(".", part) if len(part) > 81 else part for part in text.split(":"))
    words = _WORD.findall(_SENTENCE_END.sub(r"\1", text))
    grids = [("", Puzzle(grid, number)) for word in words if (grid := whole_grid(word))]
    if not grids and (grid := whole_grid(text) or whole_grid(_EMPTY_FIELD.sub(".", text))):
        return Puzzle(grid, number)
    unknown = [word for word in text.split() if len(word) == 81 and "?" in word]  # not a link's
    return _only_puzzle(number, grids, unknown + words)


def _only_puzzle(number: int, grids: list[tuple[str, Puzzle]], words: list[str]) -> Puzzle | None:
    puzzles = names.puzzles_among(grids)
    if not puzzles or 0 not in puzzles[0].grid:  # a solution must not stand in for a broken puzzle
        for word in words:
            if not whole_grid(word) and (cause := damage(word)):
                raise fault(number, cause)
    if len({puzzle.grid for puzzle in puzzles}) > 1:
        raise fault(number, "more than one grid here could be the puzzle; keep one to a line")
    return puzzles[0] if puzzles else None


@dataclass
class HeadedTable:
    """Records under a header that names a puzzle or a solution column."""

    delimiter: str
    columns: list[str]
    proven: bool = False
    """Until a record has held a puzzle, the header may be just a title with a comma in it."""

    @classmethod
    def headed(cls, text: str) -> "HeadedTable | None":
        delimiter = max(",;\t|", key=text.count)
        columns = [name.strip(' "') for name in text.split(delimiter)]
        named = any(names.names_grid(name) or names.mentions_solution(name) for name in columns)
        terse = all(len(name.split()) <= 4 for name in columns)
        return cls(delimiter, columns) if named and terse and sum(map(bool, columns)) > 1 else None

    def claims(self, text: str) -> bool:
        """Whether a line is one of the records. Nine fields or more may be a row of a grid."""
        fits = text.count(self.delimiter) + 1 == len(self.columns) < 9 and ", " not in text
        runs_on = text.count('"') % 2 == 1
        return self.delimiter in text and (self.proven or fits or runs_on or len(text) > 81)

    def record(self, number: int, text: str, following: Iterator[str]) -> Puzzle | None:
        """The puzzle of the record that starts here; a quoted field may run over more lines."""
        fields = self._fields(number, text, following)
        named = zip_longest(self.columns, fields, fillvalue="")
        cells = [(name, field) for name, field in named if not names.names_aside(name)]
        grids = [(name, Puzzle(grid, number)) for name, f in cells if (grid := whole_grid(f))]
        puzzle = _only_puzzle(number, grids, [field for field in fields if " " not in field])
        if puzzle and (0 in puzzle.grid or all(0 not in (whole_grid(f) or ()) for f in fields)):
            self.proven = True
            return puzzle
        # It may be a title, a row of bare separators or another header.
        filled = [field for field in fields if field.strip(":- ")]
        is_data = re.search("[0-9]", text) and not any(map(names.names_grid, filled))
        fits = self.proven or len(fields) == len(self.columns)
        is_record = is_data and fits and (len(filled) > 1 or "".join(filled).isdigit())
        if is_record or any(map(whole_grid, fields)):
            held = next((field for name, field in cells if names.names_grid(name)), "")
            raise fault(number, f"the puzzle column holds {quoted(held) if held else 'nothing'}")
        return None

    def _fields(self, number: int, text: str, following: Iterator[str]) -> list[str]:
        lines = (f"{line}\n" for line in chain([text], following))
        try:
            fields = next(csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise fault(number, "a quote opens here and never closes") from error
        if any(on_line(number, line) for field in fields for line in field.split("\n")[1:]):
            raise fault(number, "a quote opens here and runs over the next puzzle")
        return [field.strip(" \n'=\"") for field in fields]
