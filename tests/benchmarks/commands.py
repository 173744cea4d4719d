"""The command line: a review's round trips, and start-up beside importing libraries."""

import compileall
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from typing import Any

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.games.tiles.intents import Reset
from shiftora.rpc.node import Node
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.local_chain import deployed
from shiftora.workflows.predict.review import review
from tests.benchmarks.budgets import judge
from tests.support.anvil import anvil
from tests.support.cli import shiftora


def round_trips() -> int:
    chain, payloads = EmbeddedChain(), []

    def counted(payload: Any) -> Any:
        payloads.append(payload)
        return chain.handle(payload)

    deployment = Deployment(Node(counted, "memory"), deployed(chain).manifest)
    review(deployment, DEVELOPMENT_ACCOUNTS[0].address, Reset())
    return len(payloads)


def seconds(*commands: Sequence[str], runs: int = 5) -> list[float]:
    """The least time of each. They take turns, so that a busy spell slows all of them."""

    def once(arguments: Sequence[str]) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return time.perf_counter() - start

    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [min(times) for times in zip(*rounds, strict=True)]


def write_and_imports(folder: str) -> list[float]:
    """A whole write on anvil, and importing the libraries that any such program would."""
    with anvil() as url, chdir(folder):
        os.environ.update(SHIFTORA_HOME=folder, SHIFTORA_RPC=url)
        shiftora("preview", "--sender", DEVELOPMENT_ACCOUNTS[0].address, "--out", "preview.json")
        digest = json.loads(Path("preview.json").read_text())["digest"]
        shiftora("deploy", "preview.json", "--authorize", digest, "--out", "manifest.json")
        write = "-m", "shiftora", "tiles", "reset", "--yes", "--deployment", "manifest.json"
        return seconds(write, ["-c", "import eth_account, requests, rich.console, click"], runs=20)


def main() -> None:
    if not importlib.util.find_spec("web3"):
        sys.exit("web3.py is not installed, so no budget was checked; run `make dev`")
    compileall.compile_dir("src", quiet=1)  # as pip does for an installed package
    ours, peer = seconds(["-m", "shiftora", "--help"], ["-c", "import web3"])
    with tempfile.TemporaryDirectory() as folder:
        (rehearsal,) = seconds(["-m", "shiftora", "rehearse", "--out", folder])
    with tempfile.TemporaryDirectory() as folder:
        write, imports = write_and_imports(folder)
    print(f"shiftora --help {ours:.3f} s, importing web3.py {peer:.3f} s")
    print(f"shiftora tiles reset {write:.3f} s, importing its libraries {imports:.3f} s")
    judge(
        ("Round trips for a review", round_trips(), 3),
        ("shiftora --help, as a share of that import", ours / peer, 0.25),
        ("A write on anvil, as a multiple of importing its libraries", write / imports, 1.3),
        ("Seconds for shiftora rehearse", rehearsal, 15),
    )


if __name__ == "__main__":
    main()
