"""The command tree. A command's module is imported only when it runs, so `--help` is instant."""

import importlib
import io
import json
import re
import sys
from typing import Any

import click

from shiftora.errors import ShiftoraError

Table = dict[str, tuple[str, str]]
"""For each command: where it is under `shiftora.cli`, as `module:name`, and its summary."""

COMMANDS: Table = {
    "rehearse": ("commands.rehearse:rehearse", "Run the whole job on an ephemeral chain."),
    "chain": ("commands.chain:chain", "Serve the embedded chain as JSON-RPC on loopback."),
    "preview": ("commands.deploy:preview", "Show what a deployment would do; broadcasts nothing."),
    "deploy": ("commands.deploy:deploy", "Deploy exactly what a preview describes."),
    "submit": ("commands.submit:submit", "Recheck, sign, send and verify a saved review."),
    "verify": ("commands.verify:verify", "Check a record, a manifest or a transaction."),
    "history": ("commands.history:history", "Replay a wallet's events against the rules."),
    "serve": ("commands.serve:serve", "Serve the page and the REST API on loopback."),
}
TILES: Table = {
    "show": ("commands.tiles.play:show", "Show a wallet's board and its distance to the goal."),
    "reset": ("commands.tiles.play:reset", "Start a round on chain."),
    "slide": ("commands.tiles.play:slide", "Slide a tile on chain."),
    "solve": ("commands.tiles.offline:solve", "Find a shortest solution."),
    "practice": ("commands.tiles.offline:practice", "Play in the terminal, with no chain."),
}
SUDOKU: Table = {
    "show": ("commands.sudoku.play:show", "Show a wallet's board."),
    "start": ("commands.sudoku.play:start", "Start a round on chain."),
    "place": ("commands.sudoku.play:place", "Place a digit on chain."),
    "undo": ("commands.sudoku.play:undo", "Take back a placement on chain."),
    "redo": ("commands.sudoku.play:redo", "Make an undone placement again."),
    "goto": ("commands.sudoku.play:goto", "Jump to a position in the round's history."),
    "hint": ("commands.sudoku.hint:hint", "Give the next digit, and the reason for it."),
    "check": ("commands.sudoku.files:check", "Count each puzzle's solutions."),
    "solve": ("commands.sudoku.files:solve", "Solve each puzzle in a file."),
    "generate": ("commands.sudoku.files:generate", "Make puzzles with exactly one solution."),
    "practice": ("commands.sudoku.practice:practice", "Play in the terminal, with no chain."),
    "commit": ("commands.sudoku.play:commit", "Put a practice game's grid on chain."),
}


class LazyGroup(click.Group):
    def __init__(self, name: str, table: Table, **settings: Any) -> None:
        summaries = [click.Command(key, short_help=text) for key, (_, text) in table.items()]
        super().__init__(name, summaries, **settings)
        self._table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name in self._table:
            module, attribute = self._table[name][0].split(":")
            command = getattr(importlib.import_module(f"shiftora.cli.{module}"), attribute)
        return name, command, rest


class Reporting(click.Command):
    """A command whose every foreseeable fault becomes one line and an exit status."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        self._as_json = "--json" in args  # known even if the other arguments are refused
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # a closed input is an empty one
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.message = _without_urls(error.message)
            self._print_json(error.format_message(), {})
            raise
        except ShiftoraError as error:
            from shiftora.cli.views.terminal import plain

            message = _without_urls(str(error))
            click.echo(f"error: {plain(message)}", err=True)
            self._print_json(message, error.facts)
            ctx.exit(error.exit_status)

    def _print_json(self, message: str, facts: dict[str, object]) -> None:
        if self._as_json:
            click.echo(json.dumps({"error": message, **facts}))


def _without_urls(message: str) -> str:
    """A node's URL, with its API key, may have been typed where a file's name belongs."""
    return re.sub(r"\b(?:https?|wss?):/+[^/\s]\S*", "<URL>", message)


class Shiftora(Reporting, LazyGroup):
    """The root command."""


main = Shiftora(
    "shiftora",
    COMMANDS,
    help="Two on-chain puzzles. Every write is predicted, reviewed, sent and verified.",
    epilog="Exit status: 0 success, 1 refused or a check failed, 2 bad input, 3 not known yet.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
main.add_command(LazyGroup("tiles", TILES, help="Play and solve the sliding puzzle."))
main.add_command(LazyGroup("sudoku", SUDOKU, help="Play, check, solve and generate Sudoku."))
click.version_option(package_name="shiftora")(main)
