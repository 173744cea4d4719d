"""`shiftora sudoku practice`: choosing the game. `PracticeTerminal` plays it."""

import secrets
import shlex
from pathlib import Path

import click
from anyio.from_thread import start_blocking_portal

from shiftora.cli.views.terminal import err, json_option, out, plain, print_json
from shiftora.errors import BadInput
from shiftora.games.cli.options.practice import data_option, transport_option
from shiftora.games.cli.options.puzzle import index_option
from shiftora.games.cli.sudoku.practice_view import STATES, PracticeTerminal
from shiftora.games.practice import open_practice
from shiftora.games.practice.store import SavedSummary
from shiftora.games.sudoku.flaws import flaw
from shiftora.games.sudoku.generator import DIFFICULTIES, generate
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid
from shiftora.games.sudoku.puzzles import load_puzzle
from shiftora.games.web.routes.game_json import game_json

_ROW = "{:<14}{:<14}{:>6}  {:<10}{:<12}{:<12}{}"


@click.command()
@click.argument("file", required=False)
@index_option
@click.option("--difficulty", type=click.Choice(DIFFICULTIES), help="Play a generated puzzle.")
@click.option("--seed", type=int, metavar="N", help="The same seed generates the same puzzle.")
@click.option("--no-deductions", is_flag=True, help="Place every digit yourself.")
@click.option("--resume", metavar="GAME", help="Go on with a saved game.")
@click.option("--list", "list_games", is_flag=True, help="List the saved games.")
@click.option("--delete", metavar="GAME", help="Delete a saved game for good.")
@data_option
@transport_option
@json_option
def practice(
    file: str | None,
    index: int | None,
    difficulty: str | None,
    seed: int | None,
    no_deductions: bool,
    resume: str | None,
    list_games: bool,
    delete: str | None,
    data: Path | None,
    transport: str,
    as_json: bool,
) -> None:
    """Play in the terminal, with no chain: the puzzle in FILE, a generated one, or an empty grid.

    Every move is saved. Commands are read a line at a time, from a pipe too; `help` lists them.
    """
    saved = (resume is not None) + list_games + (delete is not None)
    if (file is not None) + (difficulty is not None) + saved > 1:
        raise BadInput("choose one of FILE, --difficulty, --resume, --list and --delete")
    if no_deductions and saved:
        raise BadInput("--no-deductions is for a new game")
    givens = _givens(file, index, difficulty, seed)

    # The event loop gets a thread of its own, so that a broker hears from it while you think.
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(open_practice(data, transport)) as games,
    ):
        if list_games:
            return _list(portal.call(games.summaries), as_json)
        if delete is not None:
            portal.call(games.delete, delete)
            return print_json({"deleted": delete}) if as_json else out.print(f"Deleted {delete}.")
        if resume is not None:
            game = portal.call(games.game, resume)
        else:
            game = portal.call(games.create, givens, not no_deductions)
        if any(givens) and (fault := flaw(givens)):
            err.print(f"note: this is not a proper puzzle: {fault}")
        console = err if as_json else out
        table = PracticeTerminal(games, portal, game, console)
        try:
            table.play()
        finally:
            named = game.saved.id + (f" --data {plain(shlex.quote(str(data)))}" if data else "")
            console.print(f"Saved. To go on:  shiftora sudoku practice --resume {named}")
            console.print(f"To put on chain:  shiftora sudoku commit {named}")
    if as_json:
        print_json(game_json(table.game))
    return None


def _givens(file: str | None, index: int | None, difficulty: str | None, seed: int | None) -> Grid:
    if index is not None and file is None:
        raise BadInput("--index needs a FILE to choose from")
    if seed is not None and difficulty is None:
        raise BadInput("--seed needs a --difficulty to generate")
    if difficulty is not None:
        return generate(difficulty, secrets.randbits(32) if seed is None else seed)
    return EMPTY_GRID if file is None else load_puzzle(file, index)


def _list(games: list[SavedSummary], as_json: bool) -> None:
    if as_json:
        print_json([game._asdict() for game in games])
    elif not games:
        out.print("No saved games.")
    else:
        head = (
            "game",
            "state",
            "givens",
            "position",
            "difficulty",
            "cells done",
            "last played (UTC)",
        )
        # Plain, as styling ten thousand lines would take seconds.
        click.echo("\n".join(_ROW.format(*row) for row in [head, *map(_row, games)]))


def _row(game: SavedSummary) -> tuple[object, ...]:
    givens = 81 - game.givens.count("0")
    done = "-" if game.filled is None else f"{game.filled - givens} of {81 - givens}"
    position = f"{game.position} of {game.move_count}"
    played = game.updated[:16].replace("T", " ")
    return game.id, STATES[game.state], givens, position, game.difficulty or "-", done, played
