"""`shiftora preview` and `shiftora deploy`."""

from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.deploy import show_preview
from shiftora.cli.views.terminal import err, facts, json_option, out, plain, print_json
from shiftora.errors import BadInput
from shiftora.evidence.preview import Preview
from shiftora.rpc.fees import FeeChoice
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows import documents
from shiftora.workflows.connect import find_node, is_embedded, local_node
from shiftora.workflows.deploy.deploy import deploy as run_deploy
from shiftora.workflows.deploy.deploy import require_authorized, sources_beside
from shiftora.workflows.deploy.preview import preview as make_preview
from shiftora.workflows.wallets import Wallet, parse_address
from shiftora.workflows.write.sender import Sender

FOLDER = Path("deployments")

# One set of flags then serves for every chain command.
_unused_deployment = click.option("--deployment", hidden=True, expose_value=False)


@click.command()
@options.rpc_option
@_unused_deployment
@options.sender_option("Who would deploy. [default on the embedded chain: dev0]")
@options.out_option("FILE", "[default: deployments/preview-CHAIN.json]")
@options.fee_options
@json_option
def preview(
    rpc: str | None, sender: str | None, path: Path | None, fees: FeeChoice, as_json: bool
) -> None:
    """Show what deploying both contracts would do. It has no signer and only reads.

    With no node, it previews for an ephemeral chain.
    """
    node = Node.at(rpc) if rpc else local_node() or _ephemeral()
    if sender is None and not is_embedded(node):
        raise BadInput("pass --sender ADDRESS: the contracts' addresses depend on who deploys")
    planned = make_preview(node, sender or parse_address("dev0"), fees)
    path = path or FOLDER / f"preview-{planned.chain_id}.json"
    documents.reserve(Preview, path)
    documents.save(planned, path)
    if as_json:
        print_json(planned.as_json())
    else:
        show_preview(out, planned, node.host)
    err.print(plain(f"Saved {path}. To deploy it: shiftora deploy {path} --authorize DIGEST"))


def _ephemeral() -> Node:
    from shiftora.workflows.local_chain import ephemeral  # loading an EVM takes a second

    return ephemeral()


@click.command()
@click.argument("source", metavar="PREVIEW", type=options.PATH)
@click.option("--authorize", required=True, metavar="DIGEST", help="The preview's digest.")
@options.rpc_option
@_unused_deployment
@options.wallet_options
@options.out_option("MANIFEST", "[default: deployments/CHAIN.json]")
@options.wait_options(Wait.timeout)
@json_option
def deploy(
    source: Path,
    authorize: str,
    rpc: str | None,
    wallet: Wallet,
    path: Path | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Deploy exactly what PREVIEW describes. If it is interrupted, run it again to resume."""
    planned = documents.load(Preview, source)
    require_authorized(planned, authorize)
    path = path or FOLDER / f"{planned.chain_id}.json"
    node = find_node(rpc)
    sender = Sender(node, wallet.signer(node, planned.sender), wait, say=err.print)
    manifest = run_deploy(sender, planned, authorize, path)
    if as_json:
        return print_json(manifest.as_json())
    out.print(f"Deployed on chain {manifest.chain_id}")
    rows = [(name, f"{at.address}, block {at.block}") for name, at in manifest.contracts.items()]
    rows += [("manifest", plain(str(path))), ("for explorers", plain(str(sources_beside(path))))]
    return out.print(facts(rows))
