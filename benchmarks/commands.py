"""The command line: a review's round trips, and start-up beside importing web3.py."""

import subprocess
import sys
import tempfile
import time
from typing import Any

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.rpc.node import Node
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.local_chain import deployed
from shiftora.workflows.write import intents
from shiftora.workflows.write.review import review


def round_trips() -> int:
    chain, payloads = EmbeddedChain(), []

    def counted(payload: Any) -> Any:
        payloads.append(payload)
        return chain.handle(payload)

    deployment = Deployment(Node(counted, "memory"), deployed(chain).manifest)
    review(deployment, DEVELOPMENT_ACCOUNTS[0].address, intents.reset())
    return len(payloads)


def seconds(*arguments: str) -> float:
    def once() -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start

    return min(once() for _ in range(5))


def main() -> None:
    print(f"A review takes {round_trips()} round trips (budget: at most 3)")
    ours, peer = seconds("-m", "shiftora", "--help"), seconds("-c", "import web3")
    print(f"shiftora --help {ours:.3f} s, importing web3.py {peer:.3f} s")
    print(f"  {ours / peer:.2f} of the time (budget: at most 0.25)")
    with tempfile.TemporaryDirectory() as folder:
        rehearsal = seconds("-m", "shiftora", "rehearse", "--out", folder)
    print(f"shiftora rehearse {rehearsal:.1f} s, {rehearsal / peer:.1f} times that import")


if __name__ == "__main__":
    main()
