"""`shiftora send` and `shiftora call`."""

import re
from dataclasses import replace
from pathlib import Path

import click

from shiftora.builds.arguments import parse_ether
from shiftora.builds.values import value_text
from shiftora.cli.options import network as options
from shiftora.cli.options.writing import WriteFlags, address_book_option, write_options
from shiftora.cli.views.terminal import json_option, print_json
from shiftora.evidence.labels import Label
from shiftora.text import plain
from shiftora.workflows.connect import connect
from shiftora.workflows.predict.read import read
from shiftora.workflows.predict.request import FunctionCall

_NOT_A_FLAG = "\0"
"""Put before a negative number, so that click leaves it be. No real argument can hold it."""

_ARGUMENTS = """\b
An ARG is written by its type:
  integer        5  -3  0x05  1e18  1.5ether  2gwei
  decimal        1.5, with at most ten places
  address        0x7099...79C8, or a name from the manifest or the address book
  bool, bytes    true  0x1234
  array, struct  '[1,2]'  '(1,true)'  '{"x": 1, "label": "a"}'

As in cast, one pair of quotes around a whole string is dropped. Where a function has default
arguments, their count picks the signature."""


class _TakingNegativeNumbers(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        valued = {name for p in self.params if not getattr(p, "is_flag", True) for name in p.opts}
        marked = [
            _NOT_A_FLAG + arg if re.match(r"-\d", arg) and before not in valued else arg
            for before, arg in zip(["", *args], args, strict=False)
        ]
        return super().parse_args(ctx, marked)


def _call_arguments(command: options.Command) -> options.Command:
    def unmarked(_ctx: click.Context, _param: click.Parameter, args: tuple[str, ...]) -> list[str]:
        return [arg.removeprefix(_NOT_A_FLAG) for arg in args]

    command = click.argument("args", metavar="[ARG]...", nargs=-1, callback=unmarked)(command)
    command = click.argument("function")(command)
    return click.argument("name", metavar="NAME|ADDRESS")(command)


def _needs_manifest(name: str, book: dict[str, Label]) -> bool:
    return not (name.strip().startswith("0x") or name in (label.name for label in book.values()))


@click.command(cls=_TakingNegativeNumbers, epilog=_ARGUMENTS)
@_call_arguments
@click.option("--value", default="0", metavar="AMOUNT", help="Ether to send, such as 1.5ether.")
@options.vary_option
@address_book_option
@write_options
def send(
    flags: WriteFlags,
    name: str,
    function: str,
    args: list[str],
    value: str,
    vary: tuple[str, ...],
    book: dict[str, Label],
) -> None:
    """Call FUNCTION of a contract, with arguments as cast takes them.

    Where no build, standard or address book has FUNCTION, it is a signature: 'pay(address,uint)'.
    A simulation predicts the effects, unless the contract is a game and so has rules.
    """
    wei, flags = parse_ether(value), replace(flags, needs_manifest=_needs_manifest(name, book))
    asked = FunctionCall.parse(flags.deployment, name, function, args, book=book)
    flags.write(asked.paying(wei, vary))


@click.command(cls=_TakingNegativeNumbers, epilog=_ARGUMENTS)
@_call_arguments
@click.option("--block", type=click.IntRange(min=0), metavar="N", help="[default: the latest]")
@options.sender_option("Who the contract sees as its caller.")
@options.rpc_option
@options.deployment_option
@address_book_option
@json_option
def call(
    name: str,
    function: str,
    args: list[str],
    block: int | None,
    sender: str | None,
    rpc: str | None,
    manifest: Path | None,
    book: dict[str, Label],
    as_json: bool,
) -> None:
    """Print what FUNCTION of a contract returns. Nothing is signed or sent.

    Where no build, standard or address book has FUNCTION, it is a signature and then the types
    that it returns: 'paid(address)(uint256)'.
    """
    deployment = connect(rpc, manifest, optional=not _needs_manifest(name, book))
    asked = FunctionCall.parse(deployment, name, function, args, reading=True, book=book)
    answer = read(deployment, asked, block, sender)
    if as_json:
        print_json(answer._asdict())
    elif answer.result is not None:
        names = deployment.contracts.with_book(book).directory.names
        click.echo(plain(value_text(answer.result, names)))
