"""`shiftora chain`."""

import signal
import time
from contextlib import suppress

import click

from shiftora.cli.options.network import port_option
from shiftora.cli.views.terminal import facts, json_option, out, print_json
from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.workflows.local_chain import serving


@click.command()
@port_option(8545)
@json_option
def chain(port: int, as_json: bool) -> None:
    """Serve the embedded chain as JSON-RPC on loopback, with both contracts deployed.

    While it runs, the other commands use it unless told otherwise. It forgets all when it stops.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serving(port) as (bound, deployment):
        url, manifest = f"http://127.0.0.1:{bound}", deployment.manifest
        accounts = {dev.label: dev.address for dev in DEVELOPMENT_ACCOUNTS}
        if as_json:
            print_json(manifest.as_json() | {"url": url, "accounts": accounts})
        else:
            out.print(f"Serving {url}, chain {manifest.chain_id} (Ctrl-C stops it)")
            out.print(facts((name, at.address) for name, at in manifest.contracts.items()))
            out.print("Development accounts. Their keys are public: never send them real funds.")
            out.print(facts(accounts.items()))
        while True:
            time.sleep(3600)
