"""The flags that chain commands share."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any

import click

from shiftora.cli.options.paths import PATH as PATH
from shiftora.errors import BadInput, ShiftoraError
from shiftora.rpc.fees import GWEI, FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.workflows.wallets import Wallet, parse_address

Command = Callable[..., Any]

_AMOUNT = re.compile(r"\s*(\S+?)\s*(gwei|wei|)\s*", re.IGNORECASE)

rpc_option = click.option(
    "--rpc",
    envvar="SHIFTORA_RPC",
    metavar="URL",
    help="The node. [default: SHIFTORA_RPC, or a running `shiftora chain`]",
)
deployment_option = click.option(
    "--deployment",
    "manifest",
    envvar="SHIFTORA_DEPLOYMENT",
    type=PATH,
    metavar="MANIFEST",
    help="The contracts. [default: SHIFTORA_DEPLOYMENT, or those of `shiftora chain`]",
)
vary_option = click.option(
    "--vary",
    multiple=True,
    metavar="NAME",
    help="What cannot be predicted, and so is not compared: EVENT.FIELD, CONTRACT.view, a child's "
    "CONTRACT.argument, or `ether` for the amounts paid. It may be repeated.",
)
markdown_option = click.option(
    "--markdown", type=PATH, metavar="FILE", help="Also write it for a pull request."
)
yes_option = click.option("--yes", is_flag=True, help="Approve the review without being asked.")


def port_option(default: int) -> Callable[[Command], Command]:
    return click.option(
        "--port",
        type=click.IntRange(0, 65535),
        default=default,
        show_default=True,
        metavar="N",
        help="0 picks a free one.",
    )


def address(_ctx: click.Context, _param: click.Parameter, text: str | None) -> str | None:
    return text if text is None else parse_address(text.strip())


def sender_option(help_: str) -> Callable[[Command], Command]:
    return click.option("--sender", callback=address, metavar="ADDRESS", help=help_)


def out_option(metavar: str, help_: str) -> Callable[[Command], Command]:
    return click.option("--out", "path", type=PATH, metavar=metavar, help=help_)


def _wei(_ctx: click.Context, _param: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    with suppress(InvalidOperation):
        if (amount := _AMOUNT.fullmatch(text)) and 0 <= Decimal(amount[1]) < 10**18:
            return int(Decimal(amount[1]) * (1 if amount[2].lower() == "wei" else GWEI))
    raise click.BadParameter("it is an amount in gwei, such as 1.5 or 1.5gwei, or in wei: 900wei")


def fee_options(command: Command) -> Command:
    """Passes `fees`."""

    @click.option(
        "--max-fee",
        callback=_wei,
        metavar="GWEI",
        help="The fee cap for each unit of gas. [default: twice the base fee, plus the tip]",
    )
    @click.option(
        "--tip",
        callback=_wei,
        metavar="GWEI",
        help="What each unit of gas pays above the base fee. [default: what the node asks]",
    )
    @functools.wraps(command)
    def run(max_fee: int | None, tip: int | None, **rest: Any) -> Any:
        return command(fees=FeeChoice(max_fee, tip), **rest)

    return run


def wallet_options(command: Command) -> Command:
    """Passes `wallet`."""

    @click.option("--account", "alias", metavar="ALIAS", help="An Ape account, or dev0 to dev9.")
    @click.option("--keystore", type=PATH, metavar="FILE", help="An encrypted JSON keystore.")
    @click.option(
        "--password-file",
        type=PATH,
        metavar="FILE",
        help="Holds the key's password on its first line. [default: ask]",
    )
    @functools.wraps(command)
    def run(
        alias: str | None, keystore: Path | None, password_file: Path | None, **rest: Any
    ) -> Any:
        return command(wallet=Wallet(alias, keystore, password_file, _ask_password), **rest)

    return run


def _ask_password(question: str) -> str:
    try:
        return str(click.prompt(question, "", hide_input=True, show_default=False, err=True))
    except click.Abort:
        raise BadInput("no password was given; type it, or pass --password-file FILE") from None


def wait_options(timeout: float, sends: bool = False) -> Callable[[Command], Command]:
    """Passes `wait`. Such a command's JSON has a verdict, which is null if it fails before one.

    That of a command which `sends` also says whether it did.
    """
    defaults = {"verdict": None, **({"sent": False, "resumed": False} if sends else {})}

    def decorate(command: Command) -> Command:
        @click.option(
            "--confirmations",
            type=click.IntRange(min=1),
            default=1,
            show_default=True,
            metavar="N",
            help="Blocks to wait for, counting the transaction's own.",
        )
        @click.option(
            "--timeout",
            type=click.IntRange(0, 86_400),
            default=timeout,
            show_default=True,
            metavar="SECONDS",
            help="How long to wait before answering `pending`.",
        )
        @functools.wraps(command)
        def run(confirmations: int, timeout: int, **rest: Any) -> Any:
            try:
                return command(wait=Wait(confirmations, timeout), **rest)
            except ShiftoraError as error:
                error.facts = defaults | error.facts
                raise

        return run

    return decorate
