"""`shiftora export`."""

from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.terminal import print_json, say
from shiftora.errors import BadInput
from shiftora.rpc.node import Node
from shiftora.workflows.connect import local_node
from shiftora.workflows.send.export import SafeNode
from shiftora.workflows.send.export import export as exported
from shiftora.workflows.send.safe_batch import SafeChoices


@click.command()
@click.argument(
    "sources", metavar="REVIEW | PREVIEW...", nargs=-1, required=True, type=options.PATH
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["json", "safe"]),
    default="json",
    show_default=True,
    help="JSON-RPC transactions, or a batch for Safe's Transaction Builder.",
)
@options.out_option("FILE", "[default: standard output]")
@click.option(
    "--safe-nonce",
    type=click.IntRange(0, 2**64),
    metavar="N",
    help="For the Safe's hash, if other transactions are queued. [default: its next]",
)
@click.option(
    "--multi-send",
    callback=options.address,
    metavar="ADDRESS",
    help="For the Safe's hash of a batch. [default: Safe's own MultiSendCallOnly]",
)
@options.rpc_option
@click.option("--json", "as_json", is_flag=True, help="Print it even if --out is given.")
def export(
    sources: tuple[Path, ...],
    form: str,
    path: Path | None,
    safe_nonce: int | None,
    multi_send: str | None,
    rpc: str | None,
    as_json: bool,
) -> None:
    """Write the unsigned transactions of a review or a preview, to be signed elsewhere.

    It needs no node and no key. A Safe's batch can hold several reviews. With a node, the batch is
    tried as one transaction, and the hash that the Safe's owners will sign is shown.
    """
    asking, choices = None, SafeChoices(safe_nonce, multi_send)
    if form == "safe" and (node := Node.at(rpc) if rpc else local_node()):
        asking = SafeNode(node, bool(rpc), choices)
    elif choices != SafeChoices():
        raise BadInput("--safe-nonce and --multi-send need --format safe and a node")
    fields, transactions, hashes = exported(sources, form == "safe", path, say, asking)
    for title, transaction in transactions:
        say(title)
        if form != "safe":
            say(f"  nonce {transaction.nonce}; signing hash {transaction.signing_hash}")
    for each in hashes:
        through = f", if the app sends it to MultiSend at {each.multi_send}" * bool(each.multi_send)
        say(f"Safe transaction hash 0x{each.signed.hex()}")
        say(f"  at the Safe's nonce {each.nonce}{through}")
        say(f"  domain hash 0x{each.domain.hex()}")
        say(f"  message hash 0x{each.message.hex()}")
    if as_json or not path:
        print_json(fields)
