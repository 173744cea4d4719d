"""`shiftora deploy`."""

from pathlib import Path

import click

from shiftora.cli.options import network as options
from shiftora.cli.views.outline import fee_cap
from shiftora.cli.views.plan import show_manifest
from shiftora.cli.views.terminal import json_option, out, print_json, say
from shiftora.errors import BadInput
from shiftora.evidence.cost import ether
from shiftora.rpc.flight import Wait
from shiftora.text import plural
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.sent_elsewhere import finish_with
from shiftora.workflows.connect import find_node
from shiftora.workflows.predict.cautions import cautions_of
from shiftora.workflows.send.release import authorized, manifest_for
from shiftora.workflows.send.release import deploy as run_deploy
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.wallets import Wallet


@click.command()
@click.argument("source", metavar="PREVIEW", type=options.PATH)
@click.option("--authorize", required=True, metavar="DIGEST", help="The preview's digest.")
@click.option(
    "--signed",
    type=options.PATH,
    metavar="FILE",
    help="The preview's transactions, signed elsewhere: in hex, one a line.",
)
@options.rpc_option
@options.deployment_option
@options.wallet_options
@options.out_option("MANIFEST", "[default: the one that it adds to, or deployments/CHAIN.json]")
@options.wait_options(Wait.timeout, sends=True)
@json_option
def deploy(
    source: Path,
    authorize: str,
    signed: Path | None,
    rpc: str | None,
    manifest: Path | None,
    wallet: Wallet,
    path: Path | None,
    wait: Wait,
    as_json: bool,
) -> None:
    """Deploy exactly what PREVIEW describes. If it is interrupted, run it again to resume."""
    if signed and wallet.named:
        raise BadInput("pass --signed or a signer, not both")
    release = authorized(source, authorize)
    plan = release.plan
    path = path or manifest_for(plan, manifest)
    node = find_node(rpc)
    if plan.steps and plan.fee_cap:
        say(  # before the password is asked for
            f"The worst cost of {plural(len(plan.steps), 'step')} on chain {plan.chain_id} is "
            f"{ether(plan.worst_wei)}, at a fee cap of {fee_cap(plan.fee_cap)}"
        )
        for caution in cautions_of(release):
            say(f"Warning: {caution}")
        signer = wallet.signatory(node, plan.sender, signed, "the preview's sender")
        deployed = run_deploy(Runner(node, signer, wait, say=say), release, path)
    else:
        files = ReleaseFiles(node, release, path)
        finish_with(files, [], wait)
        deployed = files.manifest
    if as_json:
        print_json(deployed.as_json())
    else:
        show_manifest(out, deployed, path)
