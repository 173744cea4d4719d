"""Files that the reader must read, and the puzzles in each."""

import json
import textwrap
from pathlib import Path

import pytest

from shiftora.games.sudoku.reader.cells import LONGEST
from tests.games.samples import (
    CONFLICTING,
    EASY,
    EASY_SOLVED,
    EMPTY_MIDDLE_ROW,
    EMPTY_TOP_ROW,
    HARD,
    HARD_SOLVED,
    candidates_of,
    drawn,
    matrix,
    puzzles_in,
    rows,
    text,
)

FIXTURES = Path(__file__).parent / "fixtures"
DOTTED = HARD.replace("0", ".")
CSV = rows(HARD, "", ",")
BOXED = drawn(HARD, "| # # # | # # # | # # # |", "|-------+-------+-------|")
IN_PROGRESS = HARD_SOLVED[:20] + HARD[20:]


def saved_game(version, notes):
    cells = (
        f"{digit}|{notes}|{int(given == '0')}|"
        for given, digit in zip(HARD, IN_PROGRESS, strict=True)
    )
    game = f'<game state="0" data="version: {version}&#10;{"".join(cells)}" />'
    return f'<opensudoku version="2"><folder name="1">{game}</folder></opensudoku>'


HOLDING_HARD = {
    **{f"line with {blank} blanks": HARD.replace("0", blank) for blank in "0.xX_*-"},
    "line with a hash and a rating": f"000123456789 {HARD}  7.2",
    "line with a count and a solution": f"{DOTTED}:1:{HARD_SOLVED}",
    "line after its solution": f"{HARD_SOLVED},{HARD}",
    "line with a comment": f"{DOTTED} #1 Extreme (12345) {EASY}",
    "line with a forum rating": f"{DOTTED} ED=7.2/1.2/1.2",
    "line in a link": f"https://example.org/solve?bd={HARD}&v=2",
    "line in nine groups": " ".join(rows(HARD)),
    "line with slashes": "/".join(rows(HARD, ".")),
    "line of 81 fields": ",".join(CSV),
    "line of 81 fields under a header": text(",".join(f"c{n}" for n in range(81)), ",".join(HARD)),
    "line between rules of 81": text("-" * 81, HARD, "*" * 81),
    "line with autocorrected dots": DOTTED.replace("...", "\u2026"),
    "line after a commented one": text(f"# {EASY}", f"// {EASY}", HARD),
    "line after a count, a date and a hash": text("1", "2024-05-01", "sha256 " + "1a" * 32, HARD),
    "line and a labelled solution": text(f"Puzzle: {HARD}", f"Solution: {EASY_SOLVED}"),
    "hodoku library": f":0000:x:{DOTTED[0]}+1+8{DOTTED[3:]}:214 315::",
    "simple sudoku": text(*drawn(HARD, "###|###|###", "-" * 11), "I011", "E02003"),
    "simple sudoku with bangs": text(*drawn(HARD, "###!###!###", "---!---!---", "X")),
    "simple sudoku clipboard": text(
        " *-----------*", *drawn(HARD, " |###|###|###|", " |---+---+---|"), " *-----------*"
    ),
    "hodoku drawing": text(
        ".-------.-------.-------.",
        *drawn(HARD, "| # # # | # # # | # # # |", ":-------+-------+-------:"),
        "'-------'-------'-------'",
    ),
    "forum post": text("Try 2 of 3:", "[code]", *drawn(HARD, "# # #  # # #  # # #", ""), "[/code]"),
    "tags that touch the rows": "[code]" + "\n".join(rows(HARD, ".")) + "[/code]",
    "tags between words and a drawing": "Try this:[CODE]" + "\n".join(BOXED) + "[/CODE]Enjoy!",
    "tags inside tags": '[quote="ann 12"][code][b]' + "\n".join(BOXED) + "[/b][/code][/quote]",
    "a digit in colour": text("[color=#FF0000]5[/color]" + rows(HARD)[0][1:], *rows(HARD)[1:]),
    "backticks that touch the rows": "```" + "\n".join(rows(HARD)) + "```",
    **{
        f"line wrapped at {width}": text(*textwrap.wrap(DOTTED, width))
        for width in (27, 40, 41, 72, 80)
    },
    "line wrapped between groups": text(*textwrap.wrap(" ".join(rows(HARD)), 60)),
    "line wrapped in a reply": text(
        "You wrote:", f"> Puzzle: {HARD[:50]}", f"> {HARD[50:]} ED=7.2"
    ),
    "line wrapped in tags, under a rule": text(
        "-" * 41, f"[code]{HARD[:40]}", f"{HARD[40:]}[/code]"
    ),
    "rows under a rule of 72": text("-" * 72, *rows(HARD)),
    "line, then its drawing": text(DOTTED, "", *BOXED),
    "line given twice": text(DOTTED, HARD),
    "line, then its candidates": text(DOTTED, *candidates_of(HARD)),
    "drawing, then candidates with solved rows": text(*BOXED, "", *candidates_of(IN_PROGRESS)),
    "line, then candidates with a pattern marked": text(
        DOTTED, "After basics:", *(row.replace(" 138 ", "a13-8*") for row in candidates_of(HARD))
    ),
    "a whole post": text(DOTTED, *BOXED, "Stuck at:", *candidates_of(IN_PROGRESS), HARD_SOLVED),
    "qqwing with its solution": text(
        *drawn(HARD, " # # # | # # # | # # #", "-------|-------|-------"),
        "",
        *drawn(HARD_SOLVED, " # # # | # # # | # # #", "-------|-------|-------"),
        "",
        "Number of Givens: 23",
    ),
    "box drawing": text(*drawn(HARD, "║ # │ # │ # ║ # │ # │ # ║ # │ # │ # ║", "╠═══╪═══╣", " ")),
    "spaces for blanks": text(*drawn(HARD, "| # # # | # # # | # # # |", "+---+---+---+", " ")),
    "markdown": text(
        "| A | B | C | D | E | F | G | H | I |", "|:-:" * 9 + "|", *drawn(HARD, "| # " * 9 + "|")
    ),
    "lettered rows": text(
        "  1 2 3 4 5 6 7 8 9",
        *(f"{a} {row}" for a, row in zip("ABCDEFGHJ", rows(HARD, ".", " "), strict=True)),
    ),
    **{
        f"rows labelled {label!r}": text(
            *(label.format(n) + row for n, row in enumerate(rows(HARD, "0", between), 1))
        )
        for label, between in [
            ("Row {}: ", ""),
            ("row{} = ", " "),
            ("Line {} ", ""),
            ("R{}. ", " "),
            ("{}. ", ""),
            ("Row {}:", ", "),
        ]
    },
    "rows in a reply": text("On Monday you wrote:", *(f"> {row}" for row in rows(HARD)), "Thanks"),
    "drawing quoted twice": text(*(f"> > {row}" for row in drawn(HARD, "###|###|###", "-" * 11))),
    "comments in a reply": text(f"> % {EASY}", f"># {EASY}", f"> {HARD}"),
    "tsv in a reply": text(*(f"> {row}" for row in rows(HARD, "", "\t"))),
    "line that ends a sentence": f"Try {HARD}. It is hard!",
    "line that ends an exclamation": f'"Try {HARD.replace("0", "x")}!"',
    "line under a few long numbers": text(*(f"order 12345678{n}" for n in range(6)), HARD),
    "line under a long list of dates": text(*["2024-05-01 rated 7.2 by 12 players"] * 20, HARD),
    "rules of nine dashes": text(*drawn(HARD, "#########", "-" * 9)),
    "dashes for blanks and rules": text(*drawn(HARD, "###|###|###", "---|---|---", "-")),
    "rows with comments": text(*drawn(HARD, "#########  // 1 of 9")),
    "solution first": text("Solution", *rows(HARD_SOLVED), "Puzzle", *rows(HARD)),
    "numpy": "[[" + "]\n [".join(rows(HARD, "0", ". ")) + "]]",
    "python": "board = [\n" + "".join(f"    {row},\n" for row in matrix(HARD)) + "]",
    "c": text("int grid[9][9] = {", *(f"{{{row}}}," for row in rows(HARD, "0", ", ")), "};"),
    "csv": text(*CSV),
    "tsv": text(*rows(HARD, "", "\t")),
    "semicolons": text("sep=;", *rows(HARD, "", ";")),
    "csv in quotes": text(*(f'"{row}"' for row in rows(HARD, "", '","'))),
    "csv with a title": text("Puzzle 12,,,,,,,,", ",,,,,,,,", *CSV, ",,,,,,,,"),
    "csv with margins": text(",,,,,,,,,,", *(f",{row}," for row in CSV)),
    "csv with remarks": text(*(f"{row},checked" for row in CSV)),
    "csv with column numbers": text("1,2,3,4,5,6,7,8,9", *CSV),
    "csv with gaps between boxes": text(*drawn(HARD, "#,#,#,,#,#,#,,#,#,#", "," * 10)),
    "pandas": text(
        ",0,1,2,3,4,5,6,7,8",
        *(
            ",".join([str(n), *(f"{digit}.0" if digit else "" for digit in row)])
            for n, row in enumerate(matrix(HARD))
        ),
    ),
    "column among grids": text(
        "comment,state,Puzzle,Solution", f"{EASY},{IN_PROGRESS},{HARD},{HARD_SOLVED}"
    ),
    "column beside a long note": text("id,note,puzzle", '1,"two\n123456789 lines",' + HARD),
    "column kept as text by excel": text("id,puzzle", f'1,="{HARD}"'),
    "column of a markdown table": text("| id | puzzle |", "|---|---|", f"| 1 | {HARD} |"),
    "json rows": json.dumps(matrix(HARD)),
    "json nulls": json.dumps({"data_type": "rows", "data": matrix(HARD, None)}, indent=2),
    "json strings": json.dumps([[cell.strip("0") for cell in row] for row in rows(HARD)]),
    "json cells": json.dumps([int(digit) for digit in HARD]),
    "json row strings": json.dumps({"rows": rows(HARD, ".")}),
    "json string": json.dumps(HARD),
    "json string of lines": json.dumps({"puzzle": "\n".join(rows(HARD))}),
    "json string with spaces": json.dumps({"grid": HARD.replace("0", " ")}),
    "json api": json.dumps(
        {"newboard": {"grids": [{"value": matrix(HARD), "solution": matrix(HARD_SOLVED)}]}}
    ),
    "json with the solution as grid": json.dumps({"grid": HARD_SOLVED, "task": matrix(HARD)}),
    "json game in progress": json.dumps({"board": IN_PROGRESS, "givens": HARD, "hash": EASY}),
    "json row to a line": text(*map(json.dumps, matrix(HARD))),
    "json beside dates": json.dumps({"played": ["2024-05-01"] * 5, "puzzle": HARD}),
    "json in a fence": text("```json", json.dumps({"board": matrix(HARD)}), "```"),
    "record with an empty first field": text("; a remark", f";easy;{HARD}"),
    "json with NaN": json.dumps(matrix(HARD, float("nan"))),
    "opensudoku pasted": f'\n <?xml version="1.0"?><opensudoku><game data="{HARD}"/></opensudoku>',
    "opensudoku with a mark pasted in": f'<opensudoku><game data="\ufeff{HARD}"/></opensudoku>',
    "opensudoku save 1": saved_game(1, "1,2,"),
    "opensudoku save 2": saved_game(2, "12|"),
    "opensudoku save 4": saved_game(4, "12|0"),
}

HOLDING_OTHERS = {
    "empty csv row inside": (
        text(*rows(EMPTY_MIDDLE_ROW, "", ","), ",,,,,,,,"),
        [EMPTY_MIDDLE_ROW],
    ),
    "empty tsv row on top": (text(*rows(EMPTY_TOP_ROW, "", "\t")), [EMPTY_TOP_ROW]),
    "dashes for an empty row": (text(*rows(EMPTY_TOP_ROW, "-", " ")), [EMPTY_TOP_ROW]),
    "dashes for empty rows and rules": (
        text(*drawn(EMPTY_TOP_ROW, "###|###|###", "---|---|---", "-")),
        [EMPTY_TOP_ROW],
    ),
    "grids back to back": (text(*rows(HARD), *rows(EASY)), [HARD, EASY]),
    "labelled rows, then plain ones": (
        text(
            "One", *(f"Row {n}: {row}" for n, row in enumerate(rows(HARD), 1)), "Two", *rows(EASY)
        ),
        [HARD, EASY],
    ),
    "grids with long numbers for titles": (text(*["No. 123456789 of May", HARD] * 9), [HARD] * 9),
    "grids between rules": (text(*rows(HARD), "========", *rows(EASY)), [HARD, EASY]),
    "csv grids": (text(*CSV, ",,,,,,,,", *rows(EASY, "", ",")), [HARD, EASY]),
    "csv grids with empty rows": (
        text(*rows(EMPTY_TOP_ROW, "", ","), "", *CSV),
        [EMPTY_TOP_ROW, HARD],
    ),
    "first row that counts to nine": (
        text("123456789", *rows("0" * 81)[1:]),
        ["123456789" + "0" * 72],
    ),
    "solutions at the back": (
        text(HARD, EASY, "Solutions", "No. 1", HARD_SOLVED, "No. 2", EASY_SOLVED),
        [HARD, EASY],
    ),
    "solutions in turn": (text(HARD, HARD_SOLVED, EASY, EASY_SOLVED), [HARD, EASY]),
    "a repeat among puzzles": (text(HARD, HARD, EASY), [HARD, HARD, EASY]),
    "wrapped lines": (text(HARD[:60], HARD[60:], EASY[:60], EASY[60:]), [HARD, EASY]),
    "puzzles, each with its candidates": (
        text(HARD, *candidates_of(HARD), EASY, *candidates_of(EASY)),
        [HARD, EASY],
    ),
    "a full grid among puzzles": (text(EASY, HARD, HARD_SOLVED), [EASY, HARD, HARD_SOLVED]),
    "a wrong puzzle by a solution": (f"{CONFLICTING},{HARD_SOLVED}", [CONFLICTING]),
    "joined tables": (text("id,puzzle", f"1,{HARD}", "\ufeffid,puzzle", f"2,{EASY}"), [HARD, EASY]),
    "json by name": (json.dumps({"valid": HARD, "no_solution": CONFLICTING}), [HARD, CONFLICTING]),
    "json lines": (text(json.dumps({"puzzle": HARD}), json.dumps({"puzzle": EASY})), [HARD, EASY]),
    "json pairs": (json.dumps([[HARD, HARD_SOLVED], [EASY, EASY_SOLVED]]), [HARD, EASY]),
    "json of nine puzzles": (json.dumps([HARD] * 9), [HARD] * 9),
    "json by number": (json.dumps(dict(enumerate([HARD, EASY] * 15))), [HARD, EASY] * 15),
}


@pytest.mark.parametrize("layout", HOLDING_HARD)
def test_a_layout_gives_its_one_puzzle(layout):
    assert puzzles_in(HOLDING_HARD[layout]) == [HARD]


@pytest.mark.parametrize("layout", HOLDING_OTHERS)
def test_a_layout_gives_its_puzzles_in_order(layout):
    content, expected = HOLDING_OTHERS[layout]
    assert puzzles_in(content) == expected


@pytest.mark.parametrize("path", sorted(FIXTURES.iterdir()), ids=lambda path: path.name)
def test_a_file_gives_its_puzzles(path):
    expected = [EASY, HARD] if path.stem.startswith("two") else [HARD]
    assert puzzles_in(path.read_bytes()) == expected


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_encodings_and_line_endings_change_nothing(encoding, newline):
    content = text("Grille nº 1 d'été", *CSV).replace("\n", newline)
    assert puzzles_in(content.encode(encoding)) == [HARD]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
@pytest.mark.parametrize("title", ["Судоку", "一番", "╔═══╗"])
def test_a_file_with_a_mark_may_open_with_any_character(encoding, title):
    assert puzzles_in(text(title, HARD).encode(encoding)) == [HARD]


@pytest.mark.parametrize(
    "content",
    [
        text(*[HARD] * 2000),
        json.dumps([{"title": 'a "b"', "puzzle": HARD}] * 2000),
        "<opensudoku>" + f'<game data="{HARD}"/>' * 2000 + "</opensudoku>",
    ],
    ids=["text", "json", "xml"],
)
def test_puzzles_that_straddle_chunks_are_read_whole(content):
    assert len(content) > 2 * LONGEST
    assert puzzles_in(content) == [HARD] * 2000
