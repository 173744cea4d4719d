"""Log scans against a stand-in for a provider's free tier: anvil behind a proxy that caps them.

The million blocks are on a node in memory, which answers a sixth query in a second with a wait.
The wallet of the history abandoned one round, and each further one adds a request or two.
"""

import os
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

from shiftora.rpc.http import TooManyRequests
from tests.benchmarks.budgets import judge
from tests.benchmarks.history import RecordedChain, ours
from tests.support.network import OTHER, PUZZLE, WALLET, network
from tests.support.proxy import error

AGE = 3_000
TOO_WIDE = error("the block range is too wide")


def blocks_in(params: Any) -> int:
    return int(params[0]["toBlock"], 16) - int(params[0]["fromBlock"], 16) + 1


def requests_of(net: Any, cap: int, *command: object) -> tuple[int, int]:
    """The log queries of one command, refused ones included, and all of its requests."""
    net.proxy.on("eth_getLogs", lambda p, forward: TOO_WIDE if blocks_in(p) > cap else forward())
    net.proxy.requests.clear()
    run = net.run(*command)
    assert run.status == 0, run.err
    return len(net.proxy.params("eth_getLogs")), len(net.proxy.requests)


def on_anvil(folder: Path) -> list[tuple[str, float, float]]:
    with network(folder) as net:
        net.deploy()
        net.call("tiles", "reset")
        net.call("sudoku", "reset", list(map(int, PUZZLE)))
        net.mine(AGE)
        net.call("sudoku", "reset", list(map(int, PUZZLE)))
        net.call("sudoku", "submit_value", 0, 1, 1)
        review = "--sender", WALLET.address, "--out", folder / "review.json"
        undo, _ = requests_of(net, 10, "sudoku", "undo", *review)
        _, whole = requests_of(net, 20, "history", WALLET.address)
        nothing, _ = requests_of(net, 20, "history", OTHER.address)
    return [
        (f"Log queries for an undo, {AGE:,} blocks after deployment, 10 blocks a query", undo, 10),
        (f"All requests for a history over {AGE:,} blocks, 20 a query", whole, 1.25 * 151),
        ("Log queries for the history of a wallet that never played", nothing, 0),
    ]


def throttled() -> tuple[str, float, float]:
    """Anvil takes too long to mine so many blocks, so this node answers from memory."""
    chain = RecordedChain(1_000, blocks_apart=1_000)
    served: deque[float] = deque(maxlen=5)

    def provider(payload: Any) -> Any:
        if isinstance(payload, dict) and payload["method"] == "eth_getLogs":
            if len(served) == served.maxlen and time.monotonic() - served[0] < 1:
                raise TooManyRequests("HTTP 429", wait=1)
            served.append(time.monotonic())
            if blocks_in(payload["params"]) > 10_000:
                return TOO_WIDE
        return chain(payload)

    start = time.monotonic()
    ours(chain, provider)
    what = "Seconds for a million blocks, 10,000 a query, 5 queries a second"
    return what, time.monotonic() - start, 1.5 * 100 / 5


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SHIFTORA_HOME"] = scratch
        results = [*on_anvil(Path(scratch)), throttled()]
    judge(*results)


if __name__ == "__main__":
    main()
