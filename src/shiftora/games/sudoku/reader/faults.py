"""Saying what is wrong with text that was meant as cells."""

import re
from collections.abc import Sequence

from shiftora.errors import BadInput
from shiftora.games.sudoku.reader.cells import ROW_LABEL, SYMBOLS, symbol

_ROUNDED = re.compile(r"[0-9](?:[.,][0-9]+)?[eE]\+?[5-8][0-9]")
_NUMBERED_TITLE = re.compile(
    r"""[1-9]\d{0,5}[.):]? | 0\d | 9[\sx,]+9 | [-=*_]{2,}\ \d+\ [-=*_]{2,}  # a number or a size
      | \d{1,3}[/:]\d{1,3} | \d\d?\.\d\d?(/[\d.]+)*           # a fraction, a time or a rating
      | (\d{4}([-/.]?)[01]\d\3[0-3]\d | \d\d?[-/.]\d\d?[-/.]\d{2,4})(\ [\d:]+)?     # a date""",
    re.VERBOSE,
)


def fault(line: int, cause: str) -> BadInput:
    return BadInput(f"line {line}: {cause}", line=line)


def quoted(text: str) -> str:
    return repr(text if len(text) <= 24 else f"{text[:21]}...")


def stray_among(fields: Sequence[str]) -> str | None:
    """The cause, if one of these is not a cell."""
    for place, field in enumerate(fields, 1):
        if symbol(field.strip()) is None:
            return f"{quoted(field)} in place {place} is neither a digit nor a blank (. 0 x _ * -)"
    return None


def damage(word: str) -> str | None:
    """What is wrong with a word that was meant as a whole grid; None for any other word."""
    if _ROUNDED.fullmatch(word):
        return f"a spreadsheet has rounded the puzzle to {word}; import its column as text"
    if len(word) < 30 or sum(map(str.isdigit, word)) < 4:
        return None
    strays = [character for character in word if character not in SYMBOLS]
    if 10 * len(strays) >= len(word) and not (len(word) == 81 and len(set(strays)) <= 3):
        return None
    lost_zeros = len(word) < 81 and word.isdigit() and word[0] != "0"
    advice = "; a spreadsheet may have dropped its leading zeros" if lost_zeros else ""
    size = f"a puzzle has 81 cells, and this has {len(word)}{advice}"
    return unknown_blank(word) or stray_among(word) or size


def unknown_blank(text: str) -> str | None:
    """The cause, if a row or a grid would be whole but for one mark, such as ? or -1."""
    mark = r"[^\s,;|]" if re.search("-[^1]", text) else r"-1|[^\s,;|]"
    marks = re.findall(mark, ROW_LABEL.sub("", text))
    nearly = len(marks) in (9, 81) and len(set(marks) - SYMBOLS) == 1
    return stray_among(marks) if nearly and any(map(str.isdigit, marks)) else None


def near_miss(text: str, words: list[str]) -> str | None:
    """Why a line that is made of cells is not a row; None for a title, which may be a number."""
    cells, fields = "".join(words), re.split("[,;\t]", text)
    nearly_empty = set(cells) == {"."} and len(cells) in (8, 10, 80, 82)
    is_title = _NUMBERED_TITLE.fullmatch(text.strip(' \t,;"'))
    if is_title or not (nearly_empty or re.search("[0-9]", cells)):
        return None
    is_table = len(fields) >= 9 and 2 * len(re.findall(r"[^\W\d]+", text)) < len(words)
    if cause := unknown_blank(text) or unknown_blank(cells) or (is_table and stray_among(fields)):
        return cause
    if not SYMBOLS.issuperset(cells):
        wordless = len(cells) in (9, 81) and not any(map(str.isalpha, cells))
        return stray_among(cells) if wordless or len(words) == len(cells) == 9 else None
    if len(cells) in (18, 27) and len(words) > 1:
        return "two grids or more stand side by side; put one under the other"
    return f"a row is 9 evenly spaced cells, and this line has {max(len(cells), len(fields))}"
