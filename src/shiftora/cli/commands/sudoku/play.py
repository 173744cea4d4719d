"""The `shiftora sudoku` commands that read or write a wallet's board."""

from collections.abc import Callable
from pathlib import Path

import click

from shiftora.cli.options.practice import data_option
from shiftora.cli.options.puzzle import index_option
from shiftora.cli.options.reading import read_options, state_line
from shiftora.cli.options.writing import Writer, write_options
from shiftora.cli.views.boards import sudoku_board
from shiftora.cli.views.terminal import err, json_option, out, print_json
from shiftora.cli.views.write import show_outcome
from shiftora.errors import Refused
from shiftora.games import SUDOKU
from shiftora.games.game import Game
from shiftora.games.sudoku.grid import line
from shiftora.games.sudoku.puzzles import flaw, load_puzzle
from shiftora.games.sudoku.rules import Sudoku
from shiftora.practice import saved_grid
from shiftora.workflows.deployment import Reading
from shiftora.workflows.write import intents

ONE_TO_NINE = click.IntRange(1, 9)


@click.command()
@json_option
@read_options
def show(read: Callable[[Game[Sudoku]], Reading[Sudoku]], as_json: bool) -> None:
    """Show a wallet's board."""
    reading = read(SUDOKU)
    if as_json:
        return print_json(reading.as_json())
    out.print(state_line(reading))
    if reading.state.round:
        out.print(sudoku_board(reading.state.board, reading.state.givens))
    return None


@click.command()
@click.argument("file")
@index_option
@click.option("--force", is_flag=True, help="Start it even without exactly one solution.")
@write_options
def start(writer: Writer, file: str, index: int | None, force: bool) -> None:
    """Start a round on chain with the puzzle in FILE (- for standard input)."""
    try:
        intent = intents.start(load_puzzle(file, index), force)
    except intents.FlawedPuzzle as flawed:
        raise Refused(f"{flawed}; --force starts it anyway") from None
    writer.write(intent)


@click.command()
@click.argument("row", type=ONE_TO_NINE)
@click.argument("col", type=ONE_TO_NINE)
@click.argument("digit", type=ONE_TO_NINE)
@write_options
def place(writer: Writer, row: int, col: int, digit: int) -> None:
    """Place DIGIT on chain. Rows and columns count from 1."""
    writer.write(intents.place(row, col, digit))


@click.command()
@write_options
def undo(writer: Writer) -> None:
    """Take back a placement on chain."""
    writer.write(intents.undo())


@click.command()
@write_options
def redo(writer: Writer) -> None:
    """Make an undone placement again."""
    writer.write(intents.redo())


@click.command()
@click.argument("position", metavar="N", type=click.IntRange(min=0))
@write_options
def goto(writer: Writer, position: int) -> None:
    """Jump to the board after N placements of this round; 0 is the givens."""
    writer.write(intents.goto(position))


@click.command()
@click.argument("game")
@data_option
@write_options
def commit(writer: Writer, game: str, data: Path | None) -> None:
    """Bring the wallet's board to the grid of practice GAME, deductions included.

    That is one batch, after a start if the puzzle is not in play. Each write has its own review.
    """
    givens, grid = saved_grid(game, data)
    if any(givens) and (problem := flaw(givens)):
        err.print(f"Note on the puzzle: {problem}.")
    intent = intents.commit(givens, grid)
    if writer.only_reviews:
        return writer.save_review(intent)
    send = writer.unlock()
    try:
        outcome = send(intent)
    except intents.AlreadyThere as there:
        if writer.dialogue.as_json:
            return print_json(
                {"verdict": "matched", "reason": str(there), "transaction_hash": None}
            )
        return out.print(f"Nothing to send: {there}.")
    if outcome.exit_status == 0 and outcome.claim and outcome.claim.after.board != line(grid):
        show_outcome(err if writer.dialogue.as_json else out, outcome)
        outcome = send(intent)
    return writer.dialogue.finish(outcome)
