"""`shiftora tiles show`, `reset` and `slide`."""

from collections.abc import Callable

import click

from shiftora.cli.options.reading import read_options, state_line
from shiftora.cli.options.writing import Writer, write_options
from shiftora.cli.views.boards import tiles_board
from shiftora.cli.views.terminal import json_option, out, print_json
from shiftora.games import TILES
from shiftora.games.game import Game
from shiftora.games.tiles.rules import NEIGHBOURS, Tiles
from shiftora.games.tiles.solver import distance
from shiftora.workflows.deployment import Reading
from shiftora.workflows.write import intents


@click.command()
@json_option
@read_options
def show(read: Callable[[Game[Tiles]], Reading[Tiles]], as_json: bool) -> None:
    """Show a wallet's board and its distance to the goal."""
    reading = read(TILES)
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


@click.command()
@write_options
def reset(writer: Writer) -> None:
    """Start a round on chain, two moves from the goal."""
    writer.write(intents.reset())


@click.command()
@click.argument("cell", type=click.IntRange(0, 8))
@write_options
def slide(writer: Writer, cell: int) -> None:
    """Slide the tile in CELL into the space. Cells run from 0 to 8, row by row."""
    writer.write(intents.slide(cell))
