"""What the commands that read one wallet's game share."""

import functools
from pathlib import Path
from typing import Any

from shiftora.cli.options import network as options
from shiftora.games.chain import deployed
from shiftora.games.chain.deployed import Reading
from shiftora.workflows.connect import connect
from shiftora.workflows.wallets import Wallet


def read_options(command: options.Command) -> options.Command:
    """Passes `read`, which gives the chosen wallet's state in a game."""

    @options.rpc_option
    @options.deployment_option
    @options.wallet_options
    @options.sender_option("The wallet to read. [default: the signer's]")
    @functools.wraps(command)
    def run(
        rpc: str | None, manifest: Path | None, wallet: Wallet, sender: str | None, **rest: Any
    ) -> None:
        def read(game: str) -> Reading[Any]:
            deployment = connect(rpc, manifest)
            account = sender or wallet.address(deployment.node)
            return deployed.read(deployment, game, account)

        command(read, **rest)

    return run


def state_line(reading: Reading[Any]) -> str:
    state = reading.state
    if not state.round:
        return f"{reading.account} has not started"
    standing = "solved" if state.solved else "in play"
    return f"{reading.account}: round {state.round}, move {state.moves}, {standing}"
