"""`shiftora export`."""

import json
import time
from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.review import title_of
from shiftora.cli.views.terminal import err, plain, print_json, say
from shiftora.errors import Refused
from shiftora.evidence.preview import Preview
from shiftora.evidence.review import review_from_json
from shiftora.files import write_atomically
from shiftora.rpc.signers import Unsigned
from shiftora.workflows import documents
from shiftora.workflows.deploy.plan import plan_of
from shiftora.workflows.write.export import as_requests, as_safe_batch
from shiftora.workflows.write.review import require_sound, transaction_of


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
@click.option("--rpc", "--deployment", hidden=True, expose_value=False)
@click.option("--json", "as_json", is_flag=True, help="Print it even if --out is given.")
def export(sources: tuple[Path, ...], form: str, path: Path | None, as_json: bool) -> None:
    """Write the unsigned transactions of a review or a preview, to be signed elsewhere.

    It needs no node and no key. A Safe's batch can hold several reviews.
    """
    if path:
        documents.reserve_export(path)
    found = [each for source in sources for each in _transactions(source, form)]
    if not found:
        raise Refused("there is nothing to sign: every contract of the preview is already there")
    if len({(sender, each.chain_id) for sender, _, each in found}) > 1:
        raise Refused("these are for different wallets or chains; export them one at a time")
    sender, unsigned = found[0][0], [each for _, _, each in found]
    if form == "safe":
        about = "; ".join(plain(label) for _, label, _ in found)
        exported = as_safe_batch(sender, unsigned, about, time.time())
    else:
        exported = as_requests(sender, unsigned)
    for _, label, each in found:
        hash_ = (
            "" if form == "safe" else f"\n  nonce {each.nonce}; signing hash {each.signing_hash}"
        )
        err.print(plain(label) + hash_)
    if path:
        write_atomically(path, json.dumps(exported, indent=2) + "\n")
    if as_json or not path:
        print_json(exported)


def _transactions(source: Path, form: str) -> list[tuple[str, str, Unsigned]]:
    """Each one's sender, what it does, and the transaction."""
    fields = documents.read_fields(source)
    with documents.naming(source):
        if Preview.is_kind_of(fields):
            plan = plan_of(Preview.from_json(fields), source)
            for caution in plan.cautions():
                say(f"Note: {caution}")
            creations = plan.transactions().items()
            return [(plan.preview.sender, f"deploy {name}", each) for name, each in creations]
        review = review_from_json(fields)
        require_sound(review)
    if form == "json" and (left := int(review.expires_at - time.time())) < 60:
        when = f"expires in {left} s" if left > 0 else "has expired"
        err.print(plain(f"{source} {when}; a review made with --valid-for SECONDS lasts longer."))
    return [(review.account, title_of(review), transaction_of(review))]
