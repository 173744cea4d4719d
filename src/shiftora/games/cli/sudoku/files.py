"""`sudoku check`, `solve` and `generate`: puzzles in files, with no chain."""

import json
import secrets
import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

from shiftora.cli.views.terminal import err, json_option, out, progress, side_by_side
from shiftora.games.cli.options.puzzle import index_option
from shiftora.games.sudoku import generator
from shiftora.games.sudoku.drawing import sudoku_board
from shiftora.games.sudoku.flaws import flaw_given
from shiftora.games.sudoku.grid import line
from shiftora.games.sudoku.puzzles import open_collection
from shiftora.games.sudoku.solver import solutions

T = TypeVar("T")


_WHAT_IS_READ = """Every command that takes a puzzle reads a file, - or the 81 cells themselves.
The content decides the format:

\b
- 81 cells on a line, beside an id, a rating or a solution
- nine rows, with any borders and labels (.sdk, .ss, Project Euler, Markdown)
- CSV and TSV, as a grid or as a column of puzzles
- JSON and JSON Lines, at any depth: a string, 81 cells, or nine rows
- OpenSudoku's XML, whose entities are refused
- a whole forum post or mail; up to four grids that restate one puzzle are one

A blank is . 0 x _ * - null, NaN or an empty field. A comment starts with # // or %. A saved game
gives its givens, and a solution after its puzzle is skipped. Text may be UTF-8, UTF-16 or UTF-32.
What could be read in two ways is refused with its line and the cause, before anything is printed.

A file may be 4 GiB, a pipe 256 MiB, and a line or a JSON value 65,536 characters. The first puzzle
must come within 1 MiB and 20,000 lines."""


@click.command(epilog=_WHAT_IS_READ)
@click.argument("file")
@index_option
@json_option
def check(file: str, index: int | None, as_json: bool) -> None:
    """Count the solutions of each puzzle in FILE, up to two. FILE is - for standard input.

    Exits 1 if any puzzle lacks exactly one solution. --json gives a list of `grid`, `solutions`
    (2 stands for more too), `line` and `flaw`.
    """
    tally = [0, 0, 0]
    with open_collection(file, index) as (total, puzzles), _Results(as_json) as results:
        for number, (grid, start) in enumerate(_tracked("Checking", puzzles, total), index or 1):
            count = len(solutions(grid))
            tally[count] += 1
            flaw = flaw_given(grid, count)
            results.add(
                f"puzzle {number} (line {start}): {flaw or 'exactly one solution'}",
                {"grid": line(grid), "solutions": count, "line": start, "flaw": flaw},
            )
    if total > 1:
        none, one, several = tally
        err.print(
            f"{total:,} puzzles: {one:,} with exactly one solution, {none:,} with none, "
            f"{several:,} with more than one"
        )
    sys.exit(0 if tally[1] == total else 1)


@click.command()
@click.argument("file")
@index_option
@json_option
def solve(file: str, index: int | None, as_json: bool) -> None:
    """Solve each puzzle in FILE. FILE is - for standard input.

    Prints a line of 81 digits for each puzzle, or draws a single one in a terminal. Exits 1 if any
    puzzle has no solution. --json gives a list of `grid`, `solution`, `solutions` and `line`.
    """
    unsolved = 0
    with open_collection(file, index) as (total, puzzles), _Results(as_json) as results:
        for number, (grid, start) in enumerate(_tracked("Solving", puzzles, total), index or 1):
            found = solutions(grid)
            unsolved += not found
            solution = line(found[0]) if found else None
            if len(found) != 1:
                err.print(f"puzzle {number} (line {start}): {flaw_given(grid, len(found))}")
            if found and total == 1 and out.is_terminal and not as_json:
                solved = sudoku_board(found[0], givens=grid)
                out.print(side_by_side(("puzzle", sudoku_board(grid)), ("solution", solved)))
            results.add(
                solution or "no solution",
                {"grid": line(grid), "solution": solution, "solutions": len(found), "line": start},
            )
    sys.exit(1 if unsolved else 0)


@click.command()
@click.option(
    "--difficulty",
    type=click.Choice(generator.DIFFICULTIES, case_sensitive=False),
    default="medium",
    show_default=True,
    help="The reasoning needed: naked singles; hidden singles; locked candidates or pairs; more.",
)
@click.option("--seed", type=int, help="The same seed gives the same puzzles.  [default: random]")
@click.option("--count", type=click.IntRange(min=1), default=1, help="How many puzzles to make.")
@json_option
def generate(difficulty: str, seed: int | None, count: int, as_json: bool) -> None:
    """Make puzzles with exactly one solution, as lines of 81 digits.

    An easy one has at least 36 givens and a medium one 30. The harder ones have none to spare.
    --count goes on to the next seeds. --json gives a list of `grid`, `difficulty` and `seed`.
    """
    if seed is None:
        seed = secrets.randbelow(10**9)
        err.print(f"seed {seed}")
    with _Results(as_json) as results:
        for each in _tracked("Generating", range(seed, seed + count), count):
            grid = line(generator.generate(difficulty, each))
            results.add(grid, {"grid": grid, "difficulty": difficulty, "seed": each})


class _Results:
    """Prints each result as it comes, as a line or as an item of one JSON list, and keeps none."""

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._before_item = "[\n  "

    def __enter__(self) -> "_Results":
        return self

    def add(self, text: str, item: dict[str, object]) -> None:
        sys.stdout.write(self._before_item + json.dumps(item) if self._as_json else f"{text}\n")
        self._before_item = ",\n  "

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._as_json and failure is None:
            sys.stdout.write("\n]\n")
        sys.stdout.flush()


def _tracked(label: str, items: Iterable[T], total: int) -> Iterator[T]:
    """Show progress: a bar on a terminal, and a line now and then in a log."""
    if total == 1 or sys.stdout.isatty():  # the results themselves scroll by, and would tear a bar
        yield from items
        return
    step = max(1000, total // 20)
    with progress(label) as update:
        for done, item in enumerate(items, 1):
            yield item
            update(done, total)
            if done % step == 0 and not err.is_terminal:
                err.print(f"{label}: {done:,} of {total:,}")
