"""One row of a 9x9 grid, as a spreadsheet saves it or as people draw it."""

import csv
import re
from typing import NamedTuple

from shiftora.games.sudoku.reader.cells import ROW_LABEL, SYMBOLS, symbol
from shiftora.games.sudoku.reader.faults import fault, near_miss

_LABEL = re.compile(r"(?i:r|row ?)[0-9]|[A-Ja-j]|[0-9]\.?")
_BAR = re.compile("(?<![A-W])(?<!/0)!|[\u00a6\u2502\u2503\u2551]")
_CODE = re.compile(r"^\s*\w+ *= *(?=[\[{(])|[\[\]{}()]")
_WORD = re.compile(r"""[^\s|:,;/+'"]+""")
_BOX_WITH_SPACES = re.compile(r"(.)(.)(.)| (.) (.) (.) | (.)  (.)  (.) ")
_CANDIDATES = re.compile(r"[^0-9.]{0,3}(?:[1-9][-*#^]?){1,9}[^0-9.]{0,3}")
"""People mark the cells of a pattern, as in a138, 28* or 4-8."""


class Row(NamedTuple):
    line: int
    fields: list[str]
    """Nine or more: a label, margins or a remark may stand beside the cells."""
    lists_candidates: bool = False

    @property
    def marks(self) -> str:
        return "".join(field for field in self.fields if len(field) == 1)

    @property
    def doubtful(self) -> bool:
        """Bare separators, or nine dashes: either nine blanks or a line between rows."""
        return not self.marks.strip("-_*")


def row_of(number: int, text: str) -> Row | None:
    """The row on a line. None for a title or a border; a fault for what is nearly a row."""
    plain = ROW_LABEL.sub(r"r\1 ", _BAR.sub("|", _CODE.sub("", text)))
    words = _WORD.findall(plain)
    is_border = not re.search("[0-9]", text) and re.search("[+=]|-[.*]|[.*]-", text)
    for delimiter in ",;\t|":
        if plain.count(delimiter) >= 8 and (fields := _delimited(plain, delimiter)):
            return Row(number, fields)
    if not is_border and (fields := _drawn(words) or _spaces_for_blanks(plain)):
        return Row(number, fields)
    if fields := _single_candidates(words):
        return Row(number, fields, lists_candidates=True)
    if not is_border and (cause := near_miss(plain, words)):
        raise fault(number, cause)
    return None


def _delimited(text: str, delimiter: str) -> list[str] | None:
    """Fields that are all cells, but for a label before them or remarks after."""
    text = re.sub(r"^ *\|(.*)\| *$", r"\1", text) if delimiter == "|" else text
    parsed = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
    fields = [symbol(bare := field.strip().strip("'")) or bare for field in parsed]
    for at, field in enumerate(fields):
        is_label = len(fields) > 9 and not any(fields[:at]) and _LABEL.fullmatch(field)
        is_remark = at >= 9 and re.search(r"[^\W\d]{2}", field)
        if symbol(field) is None and not (is_label or is_remark):
            return None
    return fields if len(fields) >= 9 else None


def _drawn(words: list[str]) -> list[str] | None:
    """Nine cells in even groups, unlike "1.2 / 10 / 2024", and the label before them if any."""
    for label in ([], words[:1]) if words and _LABEL.fullmatch(words[0]) else ([],):
        groups = [symbol(word) or word for word in words[len(label) :]]
        cells = "".join(groups)
        if len(set(map(len, groups))) == 1 and len(cells) == 9 and SYMBOLS.issuperset(cells):
            return [*(word.strip(".") for word in label), *cells]
    return None


def _spaces_for_blanks(text: str) -> list[str] | None:
    """Three boxes between bars, where each cell has its own fixed place."""
    parts = text.strip().removeprefix("|").removesuffix("|").split("|")
    boxes = [box for part in parts if (box := _BOX_WITH_SPACES.fullmatch(part))]
    cells = [cell.strip() for box in boxes for cell in box.groups() if cell]
    return cells if len(parts) == len(boxes) == 3 and re.fullmatch(r"[0-9 |]+", text) else None


def _single_candidates(words: list[str]) -> list[str] | None:
    """A row of candidates, with a blank for each cell that has more than one."""
    words = words[1:] if len(words) == 10 and _LABEL.fullmatch(words[0]) else words
    if len(words) != 9 or not all(map(_CANDIDATES.fullmatch, words)):
        return None
    singles = [cell if len(cell := re.sub("[^1-9]", "", word)) == 1 else "." for word in words]
    return singles if "." in singles else None
