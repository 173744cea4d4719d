"""`shiftora tiles show`."""

from collections.abc import Callable

import click

from shiftora.cli.views.terminal import json_option, out, print_json
from shiftora.games.chain.deployed import Reading
from shiftora.games.cli.options.reading import read_options, state_line
from shiftora.games.tiles.drawing import tiles_board
from shiftora.games.tiles.rules import NEIGHBOURS, Tiles
from shiftora.games.tiles.solver import distance


@click.command()
@json_option
@read_options
def show(read: Callable[[str], Reading[Tiles]], as_json: bool) -> None:
    """Show a wallet's board and its distance to the goal."""
    reading = read("tiles")
    state = reading.state
    to_go = distance(state.board) if state.round else None
    if as_json:
        return print_json(reading.as_json() | {"distance": to_go})
    out.print(state_line(reading))
    if state.round:
        out.print(tiles_board(state.board))
        out.print(f"Distance to the goal: {to_go}")
    if state.active:
        out.print(f"Cells that can slide: {', '.join(map(str, NEIGHBOURS[state.empty]))}")
    return None
