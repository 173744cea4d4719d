"""`shiftora sudoku hint`."""

from collections.abc import Callable

import click

from shiftora.cli.views.terminal import json_option, out, print_json, scan_progress
from shiftora.games.chain.deployed import Reading
from shiftora.games.cli.options.puzzle import index_option
from shiftora.games.cli.options.reading import read_options
from shiftora.games.replay.current import standing
from shiftora.games.sudoku import hints
from shiftora.games.sudoku.intents import positions
from shiftora.games.sudoku.puzzles import load_puzzle
from shiftora.games.sudoku.rules import Sudoku


@click.command()
@click.argument("file", required=False)
@index_option
@json_option
@read_options
def hint(
    read: Callable[[str], Reading[Sudoku]],
    file: str | None,
    index: int | None,
    as_json: bool,
) -> None:
    """Give the next digit and the reason for it: for FILE, or else for the game on chain.

    Exits 1 if the board has no solution.
    """
    with scan_progress():
        grids = [load_puzzle(file, index)] if file else positions(standing(read("sudoku")))
    found = hints.hint(grids)
    if as_json:
        print_json(found.as_json())
    else:
        out.print(found.text)
    click.get_current_context().exit(found.position != len(grids) - 1)
