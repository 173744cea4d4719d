"""`shiftora sudoku start` and `commit`: the writes whose puzzle comes from a file."""

from pathlib import Path

import click

from shiftora.cli.options.writing import UNSENT, WriteFlags, write_options
from shiftora.cli.views.terminal import err, out, print_json
from shiftora.errors import Refused
from shiftora.games.chain.request import Play
from shiftora.games.cli.options.practice import data_option
from shiftora.games.cli.options.puzzle import index_option
from shiftora.games.game import AlreadyThere
from shiftora.games.practice import saved_grid
from shiftora.games.sudoku.flaws import flaw
from shiftora.games.sudoku.grid import line
from shiftora.games.sudoku.intents import Commit, FlawedPuzzle, Start
from shiftora.games.sudoku.puzzles import load_puzzle


@click.command()
@click.argument("file")
@index_option
@click.option("--force", is_flag=True, help="Start it even without exactly one solution.")
@write_options
def start(flags: WriteFlags, file: str, index: int | None, force: bool) -> None:
    """Start a round on chain with the puzzle in FILE (- for standard input)."""
    intent = Start(givens=line(load_puzzle(file, index)), force=force)
    try:
        intent.require_playable()
    except FlawedPuzzle as flawed:
        raise Refused(f"{flawed}; --force starts it anyway") from None
    flags.write(Play(intent))


@click.command()
@click.argument("game")
@data_option
@write_options
def commit(flags: WriteFlags, game: str, data: Path | None) -> None:
    """Bring the wallet's board to the grid of practice GAME, deductions included.

    That is one batch, after a start if the puzzle is not in play. Each write has its own review.
    """
    givens, grid = saved_grid(game, data)
    if any(givens) and (problem := flaw(givens)):
        err.print(f"Note on the puzzle: {problem}.")
    try:
        flags.write(Play(Commit(givens=line(givens), grid=line(grid))))
    except AlreadyThere as there:
        if flags.only_reviews:
            raise
        if flags.dialogue.as_json:
            print_json(UNSENT | {"verdict": "matched", "reason": str(there)})
        else:
            out.print(f"Nothing to send: {there}.")
