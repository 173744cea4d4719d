"""The commands that every game has: `show`, and one for each intent that takes only numbers."""

import re
from collections.abc import Callable
from typing import Any

import click

from shiftora.cli.options.writing import WriteFlags, write_options
from shiftora.cli.views.terminal import json_option, out, print_json
from shiftora.games.chain.deployed import Reading
from shiftora.games.chain.request import Play
from shiftora.games.cli.options.reading import read_options, state_line
from shiftora.games.game import Intent
from shiftora.games.registry import game_class


def commands_of(game: str) -> dict[str, click.Command]:
    @click.command()
    @json_option
    @read_options
    def show(read: Callable[[str], Reading[Any]], as_json: bool) -> None:
        """Show a wallet's board."""
        reading = read(game)
        if as_json:
            return print_json(reading.as_json())
        out.print(state_line(reading))
        return out.print(reading.game.draw(reading.state)) if reading.state.round else None

    writes = {intent.__name__.lower(): _command(intent) for intent in game_class(game).intents}
    return {"show": show} | {name: command for name, command in writes.items() if command}


def _command(intent: type[Intent]) -> click.Command | None:
    @write_options
    def write(flags: WriteFlags, **fields: Any) -> None:
        flags.write(Play(intent(**fields)))

    fields = intent.model_json_schema()["properties"]
    del fields["kind"]
    if any(field["type"] != "integer" for field in fields.values()):
        return None
    arguments: list[click.Parameter] = [
        click.Argument([name], type=click.IntRange(each["minimum"], each.get("maximum", 2**64 - 1)))
        for name, each in fields.items()
    ]
    cls = _TakingCellNames if {"row", "column"} <= fields.keys() else click.Command
    return click.command(intent.__name__.lower(), cls, params=arguments, help=intent.__doc__)(write)


class _TakingCellNames(click.Command):
    """Reads `r5c3` and `r5c3=7`, as puzzle books write them, as separate numbers."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = (re.fullmatch(r"(?i)r(\d+)c(\d+)(?:=(\d+))?", arg) for arg in args)
        pieces = (cell.groups() if cell else [arg] for cell, arg in zip(named, args, strict=True))
        return super().parse_args(
            ctx, [each for some in pieces for each in some if each is not None]
        )
