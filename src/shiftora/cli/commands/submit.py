"""`shiftora submit`."""

from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.options.writing import Dialogue, choose_signer, signed_option
from shiftora.cli.views.terminal import json_option, say
from shiftora.evidence.record import Record
from shiftora.evidence.review import review_from_json
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.rpc.signers import Presigned
from shiftora.workflows import documents
from shiftora.workflows.connect import connect, find_node
from shiftora.workflows.wallets import Wallet
from shiftora.workflows.write.review import require_deployment, require_sound, transaction_of
from shiftora.workflows.write.sender import Sender


@click.command()
@click.argument("source", metavar="REVIEW", type=options.PATH)
@options.rpc_option
@options.deployment_option
@options.wallet_options
@signed_option
@options.out_option("RECORD", "Where the record goes.")
@options.yes_option
@options.wait_options(Wait.timeout)
@json_option
def submit(
    source: Path,
    rpc: str | None,
    manifest: Path | None,
    wallet: Wallet,
    signed: Path | None,
    path: Path | None,
    yes: bool,
    wait: Wait,
    as_json: bool,
) -> None:
    """Recheck, sign, send and verify a saved review, before it expires."""
    fields = documents.read_fields(source)
    with documents.naming(source):
        review = review_from_json(fields)
        require_sound(review)  # before showing what the call might not give
    if path:
        documents.reserve(Record, path)
    if manifest:
        deployment = connect(rpc, manifest)
        require_deployment(review, deployment)
    node = deployment.node if manifest else find_node(rpc)
    signer = choose_signer(node, wallet, signed, review.account)
    if isinstance(signer, Presigned):
        signer.require_is(review.account, "the reviewed wallet")
        signer.require_exactly([transaction_of(review)])
    writer = Dialogue(yes, path, as_json).writer(Sender(node, signer, wait, say=say), FeeChoice())
    click.get_current_context().exit(writer.submit(review).exit_status)
