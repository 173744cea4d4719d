"""The command tree. A command's module is imported only when it runs, so `--help` is instant."""

import gc
import importlib
import io
import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from shiftora import extension
from shiftora.errors import ShiftoraError
from shiftora.text import plain, without_urls

Table = dict[str, tuple[str, str]]
"""For each command: where it is in the package, as `module:name`, and its summary."""

JOBS: dict[str, Table] = {
    "Test on a local chain": {
        "chain": ("cli.commands.chain:chain", "Serve a local chain, with the games deployed."),
    },
    "Preview a release, and make it": {
        "preview": ("cli.commands.preview:preview", "Show what a script or a deployment would do."),
        "deploy": (
            "cli.commands.deploy:deploy",
            "Make exactly the release that a preview describes.",
        ),
        "export": ("cli.commands.export:export", "Write unsigned transactions for another signer."),
    },
    "Call a contract": {
        "send": ("cli.commands.send:send", "Write to any contract."),
        "call": ("cli.commands.send:call", "Read from any contract."),
        "submit": ("cli.commands.submit:submit", "Recheck, sign, send and verify a saved review."),
        "speed-up": ("cli.commands.rescue:speed_up", "Raise the fee of a pending transaction."),
        "cancel": (
            "cli.commands.rescue:cancel",
            "Replace a pending transaction with an empty one.",
        ),
    },
    "Verify receipts and events": {
        "verify": (
            "cli.commands.verify:verify",
            "Check records, manifests, previews or transactions.",
        ),
        "audit": (
            "cli.commands.audit:audit",
            "Check a manifest, its records, its sources and its state.",
        ),
        "schema": ("cli.commands.schema:schema", "Describe the keys of a file or an answer."),
    },
}
for job, added in extension.load("cli.table", "JOBS", {}).items():
    JOBS.setdefault(job, {}).update(added)
COMMANDS: Table = {name: entry for table in JOBS.values() for name, entry in table.items()}


def _log_requests(_ctx: click.Context, _param: click.Parameter, verbose: bool) -> None:
    if verbose:  # only our own logger: urllib3's would show the URL
        logger = logging.getLogger("shiftora")
        logger.handlers, logger.propagate = [logging.StreamHandler()], False
        logger.setLevel(logging.DEBUG)


VERBOSE = click.Option(
    ["--verbose"],
    is_flag=True,
    expose_value=False,
    callback=_log_requests,
    help="Show the method and the time of each request to the node.",
)


class LazyGroup(click.Group):
    def __init__(self, name: str, table: Table, **settings: Any) -> None:
        summaries = [click.Command(key, short_help=text) for key, (_, text) in table.items()]
        super().__init__(name, summaries, params=[VERBOSE], **settings)
        self._table = table

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if name in self._table:
            module, attribute = self._table[name][0].split(":")
            command = getattr(importlib.import_module(f"shiftora.{module}"), attribute)
        if command and VERBOSE not in command.params:
            command.params.append(VERBOSE)
        if not (gc.isenabled() or isinstance(command, click.Group)):  # see `Shiftora.__call__`
            gc.freeze()
            gc.enable()
        return name, command, rest


class Reporting(click.Command):
    """A command whose every foreseeable fault becomes one line and an exit status."""

    def main(self, *args: Any, **settings: Any) -> Any:
        try:
            return super().main(*args, **settings)
        except OSError as error:  # such as a full disk under standard output
            where = f"{error.filename}: " if error.filename else "cannot write the output: "
            click.echo(f"error: {plain(without_urls(f'{where}{error.strerror}'))}", err=True)
            sys.stdout = None  # or Python would try to flush it again, and fail aloud
            sys.exit(1)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        self._as_json = "--json" in args  # known even if the other arguments are refused
        with self._reporting(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())  # a closed input is an empty one
        with self._reporting(ctx):
            return super().invoke(ctx)

    @contextmanager
    def _reporting(self, ctx: click.Context) -> Iterator[None]:
        try:
            yield
        except click.UsageError as error:
            error.message = plain(without_urls(error.message))
            self._print_json(error.format_message(), {})
            raise
        except ShiftoraError as error:
            message = without_urls(str(error))
            unsent = error.facts.get("sent") is False and "nothing was sent" not in message
            click.echo(f"error: {plain(message)}" + " (nothing was sent)" * unsent, err=True)
            self._print_json(message, error.facts)
            ctx.exit(error.exit_status)

    def _print_json(self, message: str, facts: dict[str, object]) -> None:
        if self._as_json:
            click.echo(json.dumps({"error": message, **facts}))


class Shiftora(Reporting, LazyGroup):
    """The root command."""

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for job, table in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), text) for name, (_, text) in table.items()])

    def __call__(self, *args: Any, **settings: Any) -> Any:
        """The start of the program. Garbage is not collected until the command is loaded.

        What imports make lasts to the end, so searching it, then and at exit, only takes time.
        """
        gc.disable()
        return super().__call__(*args, **settings)


main = Shiftora(
    "shiftora",
    COMMANDS,
    help="Every write and every release is predicted, reviewed, sent and verified.",
    epilog="Exit status: 0 success, 1 refused or a check failed, 2 bad input, 3 not known yet.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(package_name="shiftora")(main)
