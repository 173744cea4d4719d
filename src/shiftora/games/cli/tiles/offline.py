"""`tiles solve` and `tiles practice`: the sliding puzzle with no chain."""

import secrets
import sys

import click

from shiftora.cli.views.terminal import err, json_option, out, plain, print_json
from shiftora.errors import BadInput, ShiftoraError
from shiftora.games.tiles import solver as tiles
from shiftora.games.tiles.drawing import tiles_board
from shiftora.games.tiles.rules import INITIAL_BOARD, NEIGHBOURS, SOLVED_BOARD, SPACE, Board, slid
from shiftora.text import plural

_KEYS = "Type the cell to slide (0-8, row by row), or hint, undo or quit."


@click.command()
@click.argument("board", nargs=-1, required=True)
@json_option
def solve(board: tuple[str, ...], as_json: bool) -> None:
    """Find a shortest solution of BOARD: its tiles row by row, 0 for the space, like 867254301.

    The answer lists the cells to slide, as `tiles slide` takes them. Exits 1 if there is none,
    as for half of all arrangements. --json gives `board`, `distance` and `cells`.
    """
    start = tiles.parse_board(" ".join(board))
    cells = tiles.shortest_solution(start)
    if as_json:
        print_json({"board": "".join(map(str, start)), "distance": len(cells), "cells": cells})
        return
    out.print(tiles_board(start))
    if cells:
        out.print(f"{plural(len(cells), 'move')}. Slide the cells: {' '.join(map(str, cells))}")
    else:
        out.print("The board is already solved.")


@click.command()
@click.option(
    "--distance",
    type=click.IntRange(1, tiles.MAX_DISTANCE),
    help="Start from a scramble this many moves from the goal, not from the contract's board.",
)
@click.option("--seed", type=int, help="The same seed gives the same scramble.  [default: random]")
def practice(distance: int | None, seed: int | None) -> None:
    """Play in the terminal, with no chain. Cells run from 0 to 8, as in `tiles slide`."""
    if distance is None and seed is not None:
        raise click.UsageError("--seed chooses a scramble, so it needs --distance")
    seed = secrets.randbelow(10**9) if seed is None else seed
    boards = [INITIAL_BOARD if distance is None else tiles.scramble(distance, seed)]
    shortest = tiles.distance(boards[0])
    out.print(f"The goal is {plural(shortest, 'move')} away. {_KEYS}")
    out.print(tiles_board(boards[0]))
    while boards[-1] != SOLVED_BOARD:
        command = _ask(boards)
        if command in ("quit", "q", "exit"):
            out.print(f"Stopped {plural(tiles.distance(boards[-1]), 'move')} from the goal.")
            return
        try:
            _obey(command, boards)
        except ShiftoraError as error:
            err.print(plain(str(error)))
    out.print(f"Solved in {plural(len(boards) - 1, 'move')}; the shortest way takes {shortest}.")


def _ask(boards: list[Board]) -> str:
    board = boards[-1]
    choices = ", ".join(f"{cell} (tile {board[cell]})" for cell in NEIGHBOURS[board.index(SPACE)])
    out.print(f"move {len(boards)}: cell {choices}> ", end="")
    typed = sys.stdin.buffer.readline(200).decode(errors="replace")
    if not (typed and sys.stdin.isatty()):
        out.print(plain(typed.strip()))
    return typed.strip().lower() if typed else "quit"


def _obey(command: str, boards: list[Board]) -> None:
    board = boards[-1]
    if command in ("hint", "h"):
        cells = tiles.shortest_solution(board)
        out.print(
            f"Slide cell {cells[0]} (tile {board[cells[0]]}); {plural(len(cells), 'move')} to go."
        )
        return
    if command in ("undo", "u"):
        if len(boards) == 1:
            raise BadInput("There is no move to undo.")
        boards.pop()
    elif command.isdecimal():
        boards.append(slid(board, int(command)))
    else:
        raise BadInput(_KEYS)
    out.print(tiles_board(boards[-1], before=board))
