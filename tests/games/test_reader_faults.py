"""Files that the reader must refuse, with the line and the cause."""

import gzip
import json

import pytest

from shiftora.errors import BadInput
from tests.games.samples import (
    EASY,
    EASY_SOLVED,
    EMPTY_MIDDLE_ROW,
    EMPTY_TOP_ROW,
    HARD,
    HARD_SOLVED,
    candidates_of,
    matrix,
    puzzles_in,
    rows,
    text,
)

ROWS = rows(HARD, ".")
CSV = rows(HARD, "", ",")
MATRIX = matrix(HARD)
OPEN_TOP = rows(EMPTY_TOP_ROW, "", ",")
OPEN_LEFT = rows("".join(EMPTY_TOP_ROW[n::9] for n in range(9)), "", ",")
STRAY = ",,,,,,,,2"


def with_row(lines, index, row):
    return text(*lines[:index], row, *lines[index + 1 :])


FAULTS = {
    "short line": (text(EASY, HARD[:-1]), 2, "81 cells, and this has 80"),
    "long line": (text(HARD + "1", EASY), 1, "81 cells, and this has 82"),
    "line cut off": (text(EASY, HARD[:12]), 2, "this line has 12"),
    "record cut off": (text(f"9f3a {EASY}", f"a17c {HARD[:20]}"), 2, "this has 20"),
    "letter in a line": (text(EASY, HARD[:4] + "O" + HARD[5:]), 2, "'O' in place 5"),
    "question mark in a line": (text(EASY, HARD[:40] + "?" + HARD[41:]), 2, "'?' in place 41"),
    "dot after dots for blanks": (f"Try {HARD.replace('0', '.')}.", 1, "this has 82"),
    "labels out of order": (text(*(f"Row {9 - n}: {r}" for n, r in enumerate(ROWS))), 1, "'r9'"),
    "two puzzles on a line": (f"{EASY} {HARD}", 1, "more than one grid"),
    "broken puzzle by its solution": (f"{HARD[1:]},{HARD_SOLVED}", 1, "this has 80"),
    "leading zeros lost": (
        text("quizzes,solutions", f"{EASY[3:]},{EASY_SOLVED}"),
        2,
        "leading zeros",
    ),
    "rounded by a spreadsheet": (text("5.00096E+80,5.18496E+80"), 1, "rounded"),
    "rounded with decimal commas": (text("5,00096E+80;5,18496E+80"), 1, "rounded"),
    "empty puzzle field": (text("puzzle,solution", f",{HARD_SOLVED}"), 2, "holds nothing"),
    "word in the puzzle column": (text("id,puzzle", f"1,{HARD}", "2,lost"), 3, "holds 'lost'"),
    "only solutions": (text("id,solution", f"1,{HARD_SOLVED}"), 2, "puzzle column"),
    "unclosed quote": (text("puzzle,note", f'{HARD},"a', f"{EASY},b"), 2, "a quote opens"),
    "eight rows": (text("Title", *ROWS[:8]), 2, "ends on line 9 has 8"),
    "ten rows": (text(*ROWS, ROWS[0]), 10, "has 1"),
    "eight rows, then ten": (text(*ROWS[:8], "", *ROWS, ROWS[0]), 11, "grid from line 1 ends"),
    "short row": (with_row(ROWS, 3, ROWS[3][1:]), 4, "this line has 8"),
    "short empty row": (with_row(ROWS, 3, "." * 8), 4, "this line has 8"),
    "long row": (with_row(ROWS, 3, ROWS[3] + "."), 4, "this line has 10"),
    "letter in a row": (with_row(ROWS, 3, "96..7.a.2"), 4, "'a' in place 7"),
    "candidates": ("| 5 138 138 | 248 9 6 | 2348 7 348 |", 1, "has 1"),
    "candidates alone": (text(*candidates_of(HARD)), 2, "put the givens before it"),
    "candidates of another puzzle": (text(EASY, *candidates_of(HARD)), 3, "lists candidates"),
    "wrapped line that lost a cell": (text(HARD[:40], HARD[41:]), 1, "have 80 together"),
    "wrapped line that gained a cell": (text(HARD[:50], HARD[49:]), 1, "have 82 together"),
    "two grids side by side": (
        text("Start  Finish", *map("{}   {}".format, rows(HARD, ".", " "), rows(HARD_SOLVED))),
        2,
        "two grids or more stand side by side",
    ),
    "three grids side by side": (
        text(*(f"{row}  {row}  {row}" for row in ROWS)),
        1,
        "side by side",
    ),
    "16 by 16": (text(*["1,,,,2,,,,3,,,,4,,,16"] * 16), 1, "'16' in place 16"),
    "4 by 4": (text("1 . . 4", ". 4 1 .", "2 . . 3", ". 3 2 ."), 1, "this line has 4"),
    "ten in a csv": (with_row(CSV, 1, ",,10,,,,,,1"), 2, "'10' in place 3"),
    "spreadsheet error": (with_row(CSV, 0, "#VALUE!" + CSV[0][1:]), 1, "'#VALUE!' in place 1"),
    "division by zero": (with_row(CSV, 0, "#DIV/0!" + CSV[0][1:]), 1, "'#DIV/0!' in place 1"),
    "letter in a labelled row": ("Row 1: 50009q070", 1, "'q' in place 6"),
    "hashes for blanks": (f"Row 1: {rows(HARD, '#', ' ')[0]}", 1, "'#' in place 2"),
    "short csv row": (with_row(CSV, 1, ",,4,,,,,1"), 2, "this line has 8"),
    "long csv row": (with_row(CSV, 0, "5,,,,,9,6,,7,"), 1, "10 cells, and others have 9"),
    "ten csv columns": (text(*(f"{row},3" for row in CSV)), 1, "9 columns, and this one has 10"),
    "empty row at either end": (text(*rows(EMPTY_TOP_ROW, "", ","), ",,,,,,,,"), 2, "empty rows"),
    "empty column at either end": (
        text(*(row[row.index(",") :] + "," for row in CSV)),
        1,
        "empty columns",
    ),
    "empty first row, and a stray last": (text(*OPEN_TOP, STRAY), 2, "empty rows"),
    "empty last row, and a stray first": (text(STRAY, *OPEN_TOP[::-1]), 1, "empty rows"),
    "empty middle row, and a stray last": (
        text(*rows(EMPTY_MIDDLE_ROW, "", ","), STRAY),
        1,
        "empty rows",
    ),
    "empty first column, and a stray last": (
        text(f"{OPEN_LEFT[0]},2", *(f"{row}," for row in OPEN_LEFT[1:])),
        1,
        "empty columns",
    ),
    "json cut off": (json.dumps({"a": MATRIX})[:-9], 1, "JSON is broken"),
    "json with eight rows": ("\n" + json.dumps(MATRIX[:8]), 2, "has 8"),
    "json short row": (json.dumps([[1] * 8, *MATRIX[1:]], indent=1), 2, "this has 8"),
    "json ten": (json.dumps([[10] + [0] * 8, *MATRIX[1:]]), 1, "'10' in place 1"),
    "json true": (json.dumps([[True] + [0] * 8, *MATRIX[1:]]), 1, "'True' in place 1"),
    "json 80 cells": (json.dumps([1] * 80), 1, "this has 80"),
    "json short string": (json.dumps([EASY, HARD[1:]], indent=1), 3, "this has 80"),
    "json null puzzle": (
        json.dumps([{"puzzle": None}, {"puzzle": HARD}]),
        1,
        "other records",
    ),
    "json by boxes": (json.dumps({"type": "boxes", "data": MATRIX}), 1, "listed by boxes"),
    "json too deep": ("[" * 5000 + "1, 2", 1, "nested"),
    "json open string": ('{"puzzle": "12\n}', 1, "JSON is broken"),
    "json endless string": (f'["{HARD}",\n"{"a" * 200_000}"]', 2, "longer than"),
    "python dictionary": (repr({"board": MATRIX}), 1, "JSON is broken"),
    "json endless number": (f"[1, {'1' * 5000}]", 1, "too large"),
    "xml cut off": (f'<opensudoku>\n<game data="{HARD}"/>', 2, "XML is broken"),
    "xml short game": (f'\n<opensudoku>\n<game data="{HARD[1:]}"/></opensudoku>', 3, "has 80"),
    "xml newer save": ('<opensudoku><game data="version: 9 1|"/></opensudoku>', 1, "version 9"),
    "xml entity": (
        f'<!DOCTYPE o [<!ENTITY p "{HARD}">]><opensudoku><game data="&p;"/></opensudoku>',
        1,
        "entities are never expanded",
    ),
    "endless line": (text(HARD, "1" * 200_000), 2, "longer than"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_broken_file_is_refused_with_its_line_and_cause(name):
    content, line, cause = FAULTS[name]
    with pytest.raises(BadInput) as refused:
        puzzles_in(content)
    assert str(refused.value).startswith(f"line {line}: ")
    assert cause in str(refused.value)


WITH_BLANK = {
    "line": lambda blank: HARD.replace("0", blank),
    "line among words": lambda blank: f"Puzzle: {HARD.replace('0', blank)} (hard)",
    "81 words": lambda blank: " ".join(rows(HARD, blank, " ")),
    "rows": lambda blank: text(*rows(HARD, blank)),
    "spaced rows": lambda blank: text(*rows(HARD, blank, " ")),
    "labelled rows": lambda blank: text(*(f"Zeile: {row}" for row in rows(HARD, blank, " "))),
    "csv": lambda blank: text(*rows(HARD, blank, ",")),
    "markdown": lambda blank: text(*(f"| {row} |" for row in rows(HARD, blank, " | "))),
    "json rows": lambda blank: json.dumps(matrix(HARD, -1 if blank == "-1" else blank)),
    "json cells": lambda blank: json.dumps([digit.replace("0", blank) for digit in HARD]),
    "json row strings": lambda blank: json.dumps(rows(HARD, blank)),
}


@pytest.mark.parametrize("blank", ["?", "-1", "o", "□", "+"])
@pytest.mark.parametrize("layout", WITH_BLANK)
def test_an_unknown_blank_is_named_though_a_good_puzzle_follows(layout, blank):
    with pytest.raises(BadInput) as refused:
        puzzles_in(text(WITH_BLANK[layout](blank), json.dumps(EASY)))
    assert str(refused.value).startswith(f"line 1: {blank!r} in place 2 is neither")


@pytest.mark.parametrize("between", ["", " "])
@pytest.mark.parametrize("line", ["Zeile 1: {}", "{} (row)", "<td>{}</td>", "add('{}');", "`{}`"])
def test_rows_among_other_text_are_refused_and_never_passed_over(line, between):
    with pytest.raises(BadInput, match="line 2: a grid seems to start here"):
        puzzles_in(text("Monday", *map(line.format, rows(HARD, "0", between)), "Tuesday", EASY))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no puzzle found"),
        (b"Only words, 12 of them", "no puzzle found"),
        (b'{"solution": "%s"}' % HARD_SOLVED.encode(), "no puzzle found"),
        (b"PK\x03\x04\x14\x00", "save a workbook as CSV"),
        (gzip.compress(HARD.encode(), mtime=0), "unpack an archive"),
        (text("Судоку", HARD).encode("utf-16-le"), "save text as UTF-8"),
        (b"\x7fELF\x02\x01\x01\x00", "not a text file"),
        ((b"# " + b"log " * 1000 + b"\n") * 300 + HARD.encode(), "no puzzle in the first MiB"),
        (b"\n" * 100_000 + HARD.encode(), "20,000 lines"),
    ],
    ids=[
        "empty",
        "words",
        "solution",
        "workbook",
        "gzip",
        "no mark",
        "binary",
        "log",
        "empty lines",
    ],
)
def test_a_file_without_puzzles_is_refused(content, cause):
    with pytest.raises(BadInput, match=cause):
        puzzles_in(content)
