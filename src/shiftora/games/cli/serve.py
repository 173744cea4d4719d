"""`shiftora serve`."""

import asyncio
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click
from click.core import ParameterSource

from shiftora.cli.options.network import PATH, port_option
from shiftora.cli.views.terminal import out
from shiftora.games.cli.options.practice import data_option, transport_option
from shiftora.games.web.routes.chain.site import Site
from shiftora.games.web.server import run_server
from shiftora.workflows.connect import connect


@click.command()
@port_option(8000)
@data_option
@transport_option
@click.option(
    "--local-chain",
    is_flag=True,
    help="Start the embedded chain with both contracts, and offer a development account.",
)
# Not the shared options: their help says that a running `shiftora chain` is the default.
@click.option(
    "--deployment",
    "manifest",
    envvar="SHIFTORA_DEPLOYMENT",
    type=PATH,
    metavar="MANIFEST",
    help="The contracts to play on. [default: SHIFTORA_DEPLOYMENT, or none: practice only]",
)
@click.option(
    "--rpc",
    envvar="SHIFTORA_RPC",
    metavar="URL",
    help="The deployment's node; the page never learns it. [default: SHIFTORA_RPC]",
)
def serve(
    port: int,
    data: Path | None,
    transport: str,
    local_chain: bool,
    manifest: Path | None,
    rpc: str | None,
) -> None:
    """Serve the page and the REST API on loopback.

    Practice needs nothing else. To play on chain, pass --local-chain or a deployment.
    /openapi.json describes every route.
    """
    if local_chain and (_typed("rpc") or _typed("manifest")):
        raise click.UsageError("--local-chain has its own node and deployment; name no others")
    chosen = _local_site() if local_chain else _named_site(rpc, manifest)
    with suppress(KeyboardInterrupt), chosen as (site, note):

        def ready(url: str) -> None:
            out.print(f"Serving {url} (Ctrl-C stops it)\n{note}")

        asyncio.run(run_server(port, data, transport, site, ready))


@contextmanager
def _local_site() -> Iterator[tuple[Site, str]]:
    from shiftora.workflows.local_chain import serving  # py-evm is slow to import

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the port file is removed
    with serving(0) as (port, deployment):
        note = (
            f"The local chain (id {deployment.manifest.chain_id}) is at http://127.0.0.1:{port}, "
            "for the other commands and for wallets. It forgets all when it stops."
        )
        yield Site.of(deployment, local=True), note


@contextmanager
def _named_site(rpc: str | None, manifest: Path | None) -> Iterator[tuple[Site | None, str]]:
    if manifest or _typed("rpc"):
        deployment = connect(rpc, manifest)
        site = Site.of(deployment)
        yield site, f"Playing on {site.description.network}, through {deployment.node.host}."
    else:
        yield None, "Practice only. To play on chain, pass --local-chain or --deployment MANIFEST."


def _typed(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE
