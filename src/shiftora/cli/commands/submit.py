"""`shiftora submit`."""

from dataclasses import replace
from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.options.writing import Dialogue, address_book_option, signed_option
from shiftora.cli.views.terminal import json_option, say
from shiftora.evidence.labels import Label
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.workflows.connect import find_node
from shiftora.workflows.predict.opening import open_file
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import reserve_record
from shiftora.workflows.wallets import Wallet


@click.command()
@click.argument("source", metavar="REVIEW", type=options.PATH)
@options.rpc_option
@options.deployment_option
@address_book_option
@options.wallet_options
@signed_option
@options.out_option("RECORD", "Where the record goes.")
@options.yes_option
@options.wait_options(Wait.timeout, sends=True)
@json_option
def submit(
    source: Path,
    rpc: str | None,
    manifest: Path | None,
    book: dict[str, Label],
    wallet: Wallet,
    signed: Path | None,
    path: Path | None,
    yes: bool,
    wait: Wait,
    as_json: bool,
) -> None:
    """Recheck, sign, send and verify a saved review, before it expires."""
    contracts = replace(Contracts.load(manifest), book=book, only_confirmed=True)
    reviewed = open_file(source, "review", contracts)
    reserve_record(path)
    node = find_node(rpc)
    signer = wallet.signatory(node, reviewed.plan.sender, signed, "the reviewed wallet")
    runner = Runner(node, signer, wait, say=say, contracts=reviewed.contracts)
    writer = Dialogue(yes, path, as_json).writer(runner, FeeChoice())
    click.get_current_context().exit(writer.submit(reviewed).exit_status)
