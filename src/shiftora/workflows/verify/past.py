"""The chain just before a transaction: the parent block, and what came earlier in its own."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from eth_utils.hexadecimal import decode_hex

from shiftora.builds.abi import RawLog
from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.review import Log
from shiftora.evidence.verdict import logs_for
from shiftora.games.game import Action, Game, S
from shiftora.rpc import calls
from shiftora.rpc.calls import Json
from shiftora.rpc.node import Call, Node
from shiftora.workflows.deployment import Deployment, read_state
from shiftora.workflows.history.current import state_from_logs

_BATCH = 50


class Forgotten(Refused):
    """The node no longer has what a check needs."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the node does not serve {what}; use one that keeps more history")


@dataclass
class Past:
    node: Node
    block: int
    index: int
    deployment: Deployment | None = None
    """With it, a state that the node has dropped is rebuilt from the wallet's logs."""
    rebuilt: bool = field(default=False, init=False)
    """Whether that was done. Such a state is too early if the node left out logs."""

    def state(self, game: Game[S], address: str, account: str) -> S:
        """Raises the rules' `Refusal` if an earlier log of the block breaks them."""
        state = self._at_parent(game, address, account)
        for log in logs_for(address, account, self._earlier_logs):
            state = game.play(state, action_in(game, log))
        return state

    def forgotten(self) -> Forgotten:
        return Forgotten(f"the state before block {self.block}")

    def _at_parent(self, game: Game[S], address: str, account: str) -> S:
        try:
            if self.node.ask(calls.code(address, self.block - 1)):
                return read_state(self.node, game, address, account, self.block - 1)
            if self.node.ask(calls.code(address, self.block)):
                return game.unstarted
        except (Refused, NotKnownYet):
            pass
        known = self.deployment and [(g, self.deployment.address(g)) for g in self.deployment.games]
        if self.deployment is None or (game, address) not in (known or ()):
            raise self.forgotten()
        self.rebuilt = True
        try:
            return state_from_logs(self.deployment, game, account, self.block - 1)
        except Refused:
            raise self.forgotten() from None

    @cached_property
    def _earlier_logs(self) -> list[Json]:
        """From receipts, as nodes drop, repeat and misnumber the logs that `eth_getLogs` gives."""
        if not self.index:
            return []
        try:
            hashes = self.node.ask(header(self.block))["transactions"]
            receipts = receipts_of(self.node, self.block, hashes)[: self.index]
        except (Refused, NotKnownYet):
            raise Forgotten(f"the receipts of block {self.block}") from None
        return [log for receipt in receipts for log in receipt["logs"]]


def header(number: int, method: str = "eth_getBlockByNumber") -> Call[Json]:
    """A block with only the hashes of its transactions."""
    params = (hex(number), False) if method == "eth_getBlockByNumber" else (hex(number),)
    return Call(method, params, lambda block: block | {"hash": block["hash"].lower()})


def receipts_of(node: Node, block: int, hashes: list[str]) -> list[Json]:
    """The receipts of a block that has these transactions."""
    whole = node.ask(calls.block_receipts(block).optional())
    receipts = whole or []
    if [receipt["transactionHash"] for receipt in receipts] != hashes:
        receipts = []
        for first in range(0, len(hashes), _BATCH):
            receipts += node.batch(*map(calls.receipt, hashes[first : first + _BATCH]))
    if not all(receipts):
        raise Forgotten(f"the receipts of block {block}")
    return receipts


def action_in(game: Game[Any], log: Log) -> Action:
    """The action that an event says was taken."""
    event = game.decode_event(RawLog(tuple(map(decode_hex, log.topics)), decode_hex(log.data)))
    if event is None:
        raise Refused(f"{game.contract} has no such event")
    return game.action_of(*event)
