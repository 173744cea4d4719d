"""History: decoding and replaying logs, beside web3.py's decoding alone, and how that scales."""

import gc
import random
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

from eth_utils.hexadecimal import encode_hex
from web3 import Web3
from web3._utils.method_formatters import log_entry_formatter

from shiftora.builds.registry import current_build, current_builds
from shiftora.evidence.creation import create2_address
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.games.game import Action
from shiftora.games.replay.history import History, history
from shiftora.games.sudoku.grid import conflicting_peer
from shiftora.games.tiles.rules import NEIGHBOURS
from shiftora.rpc.node import Node
from shiftora.workflows.deployment import Deployment
from tests.benchmarks.budgets import exit_on
from tests.checks import words
from tests.checks.games import SUDOKU, TILES

ACCOUNT = "0x" + "11" * 20
SALT = bytes(32)
"""A salted address proves its own origin, so the node need not hold the deployment."""
ADDRESSES = {
    name: create2_address(SALT, current_build(name).init_code) for name in current_builds()
}
GAMES = {game.name: game for game in (TILES, SUDOKU)}


class RecordedChain:
    """A node that answers from memory, so that only the client's own work is timed."""

    def __init__(self, events: int, blocks_apart: int = 1) -> None:
        self.blocks_apart = blocks_apart
        latest: dict[str, Any] = {name: game.unstarted for name, game in GAMES.items()}
        self.states: list[tuple[str, Any]] = []
        self.logs: list[dict[str, Any]] = []
        chance = random.Random(1)
        for block in range(events):
            game = (TILES, SUDOKU)[block % 2]
            action = _legal_action(game.name, latest[game.name], chance)
            latest[game.name], event = game.predict(latest[game.name], ACCOUNT, action)
            self.states.append((game.name, latest[game.name]))
            self.logs.append(
                {
                    "address": ADDRESSES[game.contract],
                    "topics": list(map(encode_hex, event.topics)),
                    "data": encode_hex(event.data),
                    "blockNumber": hex(block * blocks_apart),
                    "logIndex": "0x0",
                    "transactionIndex": "0x0",
                    "blockHash": f"0x{block:064x}",
                    "transactionHash": f"0x{block:064x}",
                }
            )

    def __call__(self, payload: Any) -> Any:
        if isinstance(payload, list):
            return list(map(self, payload))
        return {"id": payload["id"], "result": self._result(payload["method"], *payload["params"])}

    def _result(self, method: str, first: Any = None, block: Any = None) -> Any:
        games = {ADDRESSES[game.contract].lower(): game for game in GAMES.values()}
        match method:
            case "eth_getBlockByNumber":
                head = len(self.logs) * self.blocks_apart - 1
                return {"number": hex(head), "timestamp": "0x0", "gasLimit": "0x0"}
            case "eth_getCode":
                return encode_hex(current_build(games[first.lower()].contract).runtime_code)
            case "eth_call":
                game, at = games[first["to"].lower()], int(block, 16) // self.blocks_apart
                latest = dict(self.states[max(at - 1, 0) : at + 1])  # the games take turns
                return encode_hex(words.encode_state(latest.get(game.name, game.unstarted)))
            case "eth_getLogs":
                start, end = int(first["fromBlock"], 16), int(first["toBlock"], 16)
                logs = self.logs[-(-start // self.blocks_apart) : end // self.blocks_apart + 1]
                return [log for log in logs if log["address"].lower() in first["address"]]
        return "0x1"  # the chain id


def _legal_action(game: str, state: Any, chance: random.Random) -> Action:
    guards = state.round, state.moves
    if game == "tiles":
        cell = chance.choice(NEIGHBOURS[state.empty])
        return Action("slide", (cell, *guards)) if state.active else Action("reset")
    while state.active and state.moves < 200:
        cell, digit = chance.randrange(81), chance.randint(1, 9)
        if conflicting_peer(state.board, cell, digit) is None:
            return Action("place", (*divmod(cell, 9), digit, *guards))
    return Action("reset", ([0] * 81,))


def ours(chain: RecordedChain, transport: Callable[[Any], Any] | None = None) -> History:
    contracts = {
        name: Deployed(
            address=ADDRESSES[name],
            runtime_hash=current_build(name).runtime_hash,
            block=0,
            salt=encode_hex(SALT),
        )
        for name in current_builds()
    }
    manifest = Manifest(chain_id=1, contracts=contracts)
    found = history(Deployment(Node(transport or chain, "memory"), manifest), ACCOUNT)
    assert (found.problem, found.not_checked, len(found.steps)) == (None, [], len(chain.logs))
    return found


def web3_decoder(chain: RecordedChain) -> Callable[[], object]:
    """`process_log` alone: the logs are formatted, and each event is looked up, beforehand."""
    contracts = [Web3().eth.contract(abi=current_build(name).abi) for name in current_builds()]
    events = {event.topic: event for contract in contracts for event in contract.all_events()}
    ready = [(events[log["topics"][0]], log_entry_formatter(log)) for log in chain.logs]
    return lambda: [event.process_log(log) for event, log in ready]


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    return min(once() for _ in range(3))


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def main() -> None:
    small, large = RecordedChain(10_000), RecordedChain(100_000)
    gc.freeze()  # the node's own objects would be charged to whichever run collects garbage
    peer = seconds(web3_decoder(small))
    short, long = seconds(lambda: ours(small)), seconds(lambda: ours(large))
    little, much = peak_bytes(lambda: ours(small)), peak_bytes(lambda: ours(large))
    print(f"10,000 events: decode and replay {short:.2f} s, web3.py's decoding {peer:.2f} s")
    print(f"  {peer / short:.1f} times as fast (budget: at least 5)")
    print(f"100,000 events: {long:.2f} s and {much / 2**20:.0f} MiB at the peak")
    print(f"  {long / short:.1f} times the time, {much / little:.1f} times the memory (linear: 10)")
    misses = {
        "the speed beside web3.py": peer / short < 5,
        "linear time (at most 15 times)": long / short > 15,
        "linear memory (at most 12 times)": much / little > 12,
    }
    exit_on([what for what, missed in misses.items() if missed])


if __name__ == "__main__":
    main()
