"""`shiftora submit`."""

from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.options.writing import Dialogue
from shiftora.cli.views.terminal import err, json_option
from shiftora.evidence.record import Record
from shiftora.evidence.review import Review
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.workflows import documents, predictions
from shiftora.workflows.connect import connect, find_node
from shiftora.workflows.wallets import Wallet
from shiftora.workflows.write.review import require_deployment
from shiftora.workflows.write.sender import Sender


@click.command()
@click.argument("path", metavar="REVIEW", type=options.PATH)
@options.rpc_option
@options.deployment_option
@options.wallet_options
@click.option("--out", type=options.PATH, metavar="RECORD", help="Where the record goes.")
@options.yes_option
@options.wait_options(Wait.timeout)
@json_option
def submit(
    path: Path,
    rpc: str | None,
    manifest: Path | None,
    wallet: Wallet,
    out: Path | None,
    yes: bool,
    wait: Wait,
    as_json: bool,
) -> None:
    """Recheck, sign, send and verify a saved review, within 60 seconds of its making."""
    review = documents.load(Review, path)
    with documents.naming(path):
        predictions.require_sound(review)  # before showing boards that the action might not give
    if out:
        documents.reserve(Record, out)
    if manifest:
        deployment = connect(rpc, manifest)
        require_deployment(review, deployment)
    node = deployment.node if manifest else find_node(rpc)
    sender = Sender(node, wallet.signer(node, review.account), wait, say=err.print)
    outcome = Dialogue(yes, out, as_json).writer(sender, FeeChoice()).submit(review)
    click.get_current_context().exit(outcome.exit_status)
