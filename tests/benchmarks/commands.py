"""The command line: a review's round trips, and start-up beside importing libraries.

It measures processor time, which other load disturbs little. A move on anvil and the import of
eth-account, requests, rich and click take turns, and the median ratio of the pairs counts. The
package's bytecode is compiled first, as pip does at installation.
"""

import compileall
import importlib.util
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Any

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.games.chain.request import Play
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
    review(deployment, DEVELOPMENT_ACCOUNTS[0].address, Play(Reset()))
    return len(payloads)


def seconds(*commands: Sequence[str], runs: int) -> list[list[float]]:
    """Each command's processor time in each run, which other load disturbs less than the clock.

    The commands take turns, so that what a busy spell does change, it changes for all of them.
    """

    def used() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return children.ru_utime + children.ru_stime

    def once(arguments: Sequence[str]) -> float:
        before = used()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        return used() - before

    rounds = [[once(command) for command in commands] for _ in range(runs)]
    return [list(times) for times in zip(*rounds, strict=True)]


def ratio(name: str, ours: Sequence[str], peer: Sequence[str], runs: int) -> float:
    """The median of the ratios of neighbouring runs."""
    our_times, peer_times = seconds(ours, peer, runs=runs)
    print(f"{name}: {median(our_times):.3f} s, against {median(peer_times):.3f} s")
    return median(one / other for one, other in zip(our_times, peer_times, strict=True))


def write_to_imports(folder: str) -> float:
    """A whole write on anvil, against importing the libraries that any such program would."""
    with anvil() as url, chdir(folder):
        os.environ.update(SHIFTORA_HOME=folder, SHIFTORA_RPC=url)
        shiftora("preview", "--sender", DEVELOPMENT_ACCOUNTS[0].address, "--out", "preview.json")
        digest = json.loads(Path("preview.json").read_text())["digest"]
        shiftora("deploy", "preview.json", "--authorize", digest, "--out", "manifest.json")
        write = "-m", "shiftora", "tiles", "reset", "--yes", "--deployment", "manifest.json"
        imports = "-c", "import eth_account, requests, rich.console, click"
        return ratio("shiftora tiles reset", write, imports, runs=60)


def main() -> None:
    if not importlib.util.find_spec("web3"):
        sys.exit("web3.py is not installed, so no budget was checked; run `make dev`")
    compileall.compile_dir("src", quiet=1)  # as pip does for an installed package
    help_ = ratio("shiftora --help", ["-m", "shiftora", "--help"], ["-c", "import web3"], runs=5)
    with tempfile.TemporaryDirectory() as folder:
        (rehearsals,) = seconds(["-m", "shiftora", "rehearse", "--out", folder], runs=3)
    with tempfile.TemporaryDirectory() as folder:
        write = write_to_imports(folder)
    judge(
        ("Round trips for a review", round_trips(), 3),
        ("shiftora --help, as a share of importing web3.py", help_, 0.25),
        ("A write on anvil, as a multiple of importing its libraries", write, 1.2),
        ("Seconds for shiftora rehearse", median(rehearsals), 15),
    )


if __name__ == "__main__":
    main()
