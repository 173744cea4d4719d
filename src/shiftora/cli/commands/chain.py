"""`shiftora chain`."""

import signal
import time
from contextlib import suppress

import click

from shiftora.cli.options.network import port_option
from shiftora.cli.views.terminal import facts, json_option, out, print_json
from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.evidence.manifest import Manifest
from shiftora.workflows.local_chain import serving, serving_anvil


@click.command()
@port_option(8545)
@click.option(
    "--engine",
    type=click.Choice(["embedded", "anvil"]),
    default="embedded",
    show_default=True,
    help="embedded needs no other program. anvil adds snapshots, time travel and forks.",
)
@json_option
@click.argument("flags", nargs=-1, type=click.UNPROCESSED, metavar="[-- ANVIL FLAGS]")
def chain(port: int, engine: str, as_json: bool, flags: tuple[str, ...]) -> None:
    """Serve a development chain as JSON-RPC on loopback, with the games deployed.

    While it runs, the other commands use it unless told otherwise. It forgets all when it stops.

    Of anvil's flags, --host, --port and --config-out are refused. --allow-origin lets that site's
    pages call the chain. After --load-state, the games are deployed again at new addresses.
    """
    if flags and engine != "anvil":
        raise click.UsageError("only --engine anvil takes further flags")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        if engine == "anvil":
            with serving_anvil(port, flags) as (bound, deployment, require_running):
                _show(bound, deployment.manifest, as_json)
                while True:
                    time.sleep(0.2)
                    require_running()
        with serving(port) as (bound, deployment):
            _show(bound, deployment.manifest, as_json)
            while True:
                time.sleep(3600)


def _show(port: int, manifest: Manifest, as_json: bool) -> None:
    url = f"http://127.0.0.1:{port}"
    accounts = {dev.label: dev.address for dev in DEVELOPMENT_ACCOUNTS}
    if as_json:
        print_json(manifest.as_json() | {"url": url, "accounts": accounts})
    else:
        out.print(f"Serving {url}, chain {manifest.chain_id} (Ctrl-C stops it)")
        out.print(facts((name, at.address) for name, at in manifest.contracts.items()))
        out.print("Development accounts. Their keys are public: never send them real funds.")
        out.print(facts(accounts.items()))
