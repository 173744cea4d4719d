"""Verifying effects: the round trips of a trace, a replay late in a block, and 700 slots."""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from shiftora.evidence.judge import state
from shiftora.workflows.check import hearing
from tests.benchmarks.budgets import judge
from tests.support.deploying import Previewed
from tests.support.network import GWEI, OTHER, network
from tests.support.programs import ROOT, foundry
from tests.support.protocol import calldata
from tests.support.proxy import error


class Cost(NamedTuple):
    seconds: float
    requests: int
    round_trips: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.requests} requests in {self.round_trips} round trips"


def cost_of(net: Any, command: Callable[[], Any]) -> tuple[Cost, dict[str, Any]]:
    """With the answer of a command, which has to match."""
    net.proxy.requests, net.proxy.round_trips, start = [], 0, time.perf_counter()
    run = command()
    cost = Cost(time.perf_counter() - start, len(net.proxy.requests), net.proxy.round_trips)
    if run.status or run.json["verdict"] != "matched":
        sys.exit(f"it did not match, so nothing was measured: {run.out}{run.err}")
    return cost, run.json


def verifying_behind(net: Any, others: int) -> Callable[[], Any]:
    """Mine a call after so many others in its block, each of which writes a slot of its own."""
    review, purse = net.review("send", "Purse", "raise_fee", 5), net.at("Purse")
    net.stop_mining()
    for number in range(others):
        mint = calldata("mint(address,uint256)", f"0x{number + 1:040x}", 1)
        net.send(OTHER, to=purse, data=mint, gas=100_000, gasPrice=90 * GWEI)
    hash_ = net.send(to=purse, data=calldata("raise_fee(uint256)", 5))
    net.resume_mining()
    if int(net.rpc("eth_getTransactionReceipt", hash_)["transactionIndex"], 16) != others:
        sys.exit("the call was not mined behind the others, so nothing was measured")
    return partial(net.run, "verify", hash_, "--against", review)


def extra_round_trips(net: Any) -> int:
    """Beside the same verdict on the receipt alone."""
    verify = verifying_behind(net, 0)
    traced, answer = cost_of(net, verify)
    with (
        mock.patch.object(hearing, "needs_observing", return_value=False),
        mock.patch.object(state, "needs_observing", return_value=False),
    ):
        plain, plain_answer = cost_of(net, verify)
    if ("effects" in answer["checks"], "effects" in plain_answer["checks"]) != (True, False):
        sys.exit("the two verdicts do not differ by the check `effects`, so nothing was measured")
    print(f"A verdict with a trace: {traced}; on the receipt alone: {plain}")
    return traced.round_trips - plain.round_trips


def report_replay(net: Any, others: int) -> None:
    verify = verifying_behind(net, others)
    print(f"A trace behind {others} transactions: {cost_of(net, verify)[0]}")
    net.proxy.on("debug_traceTransaction", lambda *_: error("no such method", -32601))
    print(f"A replay behind {others} transactions: {cost_of(net, verify)[0]}")
    net.proxy.on("debug_traceTransaction", lambda _, forward: forward())


def slots_missing(net: Any, slots: int) -> int:
    """Of a call that writes so many: those that its answer does not name."""
    send = partial(net.write, "send", "Purse", "fill", slots, "--out", "record.json")
    sending, answer = cost_of(net, send)
    verifying, _ = cost_of(net, partial(net.run, "verify", "record.json"))
    size = Path("record.json").stat().st_size / 1024
    print(f"{slots} slots: sent in {sending}; verified in {verifying}; a record of {size:.0f} KB")
    return len({f"cells[{n}]" for n in range(slots)} - {it["variable"] for it in answer["storage"]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--others", type=int, default=100, help="transactions before ours")
    parser.add_argument("--slots", type=int, default=700)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder), network(Path(folder)) as net:
        path = f"{foundry('anvil').parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.update(SHIFTORA_HOME=folder, PATH=path)
        shutil.copytree(ROOT / "tests/fixtures/effects", "contracts")
        Previewed(net, "Purse").deployed()
        extra = extra_round_trips(net)
        report_replay(net, options.others)
        missing = slots_missing(net, options.slots)
    judge(
        ("Round trips that a trace adds to a verdict", extra, 3),
        (f"Of {options.slots} written slots, those not shown by name", missing, 0),
    )


if __name__ == "__main__":
    main()
