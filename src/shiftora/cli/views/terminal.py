"""Output conventions: results go to standard output, and everything else to standard error."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress

import click
from rich.console import Console
from rich.table import Table
from rich.text import Text

from shiftora.progress import watching
from shiftora.text import plain as plain

# A terminal that lacks a character gets its escape, as standard error does by itself.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(errors="backslashreplace")

# Markup is off, so that users' text stays text. Style a `rich.text.Text` instead.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def confirm(question: str) -> bool:
    """Ask on standard error. The end of input is a no."""
    with suppress(click.Abort), redirect_stdout(sys.stderr):
        return click.confirm(question, err=True)
    err.print()
    return False


def side_by_side(*panes: tuple[str, Text]) -> Table:
    """Boards in a row, each under its title."""
    table = Table.grid(padding=(0, 4))
    table.add_row(*(Text(title, style="dim") for title, _ in panes))
    table.add_row(*(board for _, board in panes))
    return table


def facts(rows: Iterable[tuple[str, str | Text]]) -> Text:
    """Labelled values, a line each. Long ones are never cut or folded, so they can be copied."""
    rows = list(rows)
    width = max(len(label) for label, _ in rows)
    lines = (Text.assemble((f"  {label:<{width}}  ", "dim"), value) for label, value in rows)
    return Text("\n").join(lines)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def say(note: str) -> None:
    err.print(plain(note))


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """A progress bar for a terminal, advanced by calling the yielded `update(done, total)`."""
    from rich.progress import Progress

    with Progress(
        console=err, transient=True, disable=not err.is_terminal, redirect_stdout=False
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def scan_progress() -> Iterator[None]:
    """A bar for each long scan or replay, gone before anything is asked."""
    update = None

    def show(done: int, total: int, work: str) -> None:
        nonlocal update
        if done < total:
            update = update or bar.enter_context(progress(work))
            update(done, total)
        else:
            update = None
            bar.close()

    with ExitStack() as bar, watching(show):
        yield
