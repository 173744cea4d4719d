"""The chain just before a transaction: the parent block, and what came earlier in its own."""

from dataclasses import dataclass, field
from functools import cached_property

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.facts import Log, Receipt
from shiftora.games.game import Game, S
from shiftora.games.replay.current import state_from_logs
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.workflows.deployment import Deployment, read_state
from shiftora.workflows.predict.rules import action_in
from shiftora.workflows.store.contracts import Contracts

_BATCH = 50


class PrunedHistory(Refused):
    """The node no longer has what a check needs."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the node does not serve {what}; use one that keeps more history")


@dataclass
class ChainBefore:
    node: Node
    block: int
    index: int
    contracts: Contracts
    """For a manifest's game, a state that the node has dropped is rebuilt from its logs."""
    from_logs: bool = field(default=False, init=False)
    """Whether that was done. Such a state is too early if the node left out logs."""

    def state(self, game: Game[S], address: str, account: str) -> S:
        """Raises the rules' `Refusal` if an earlier log of the block breaks them."""
        state = self._at_parent(game, address, account)
        for log in self._earlier_logs:
            if (log.address, log.account) == (address, account):
                state = game.play(state, action_in(game, log))
        return state

    def pruned(self) -> PrunedHistory:
        return PrunedHistory(f"the state before block {self.block}")

    def _at_parent(self, game: Game[S], address: str, account: str) -> S:
        try:
            if self.node.ask(calls.code(address, self.block - 1)):
                return read_state(self.node, game, address, account, self.block - 1)
            if self.node.ask(calls.code(address, self.block)):
                return game.unstarted
        except (Refused, NotKnownYet):
            pass
        manifest = self.contracts.manifest
        if manifest is None or self.contracts.games.get(address) is not game:
            raise self.pruned()
        self.from_logs = True
        try:
            return state_from_logs(Deployment(self.node, manifest), game, account, self.block - 1)
        except Refused:
            raise self.pruned() from None

    @cached_property
    def _earlier_logs(self) -> list[Log]:
        """From receipts, as nodes drop, repeat and misnumber the logs that `eth_getLogs` gives."""
        if not self.index:
            return []
        try:
            hashes = self.node.ask(calls.header(self.block)).transaction_hashes
            receipts = receipts_of(self.node, self.block, hashes)[: self.index]
        except (Refused, NotKnownYet):
            raise PrunedHistory(f"the receipts of block {self.block}") from None
        return [log for receipt in receipts for log in receipt.logs]


def receipts_of(node: Node, block: int, hashes: list[str]) -> list[Receipt]:
    """The receipts of a block that has these transactions."""
    receipts = node.ask(calls.block_receipts(block).optional()) or []
    if [receipt.transaction_hash for receipt in receipts] != hashes:
        receipts = []
        for first in range(0, len(hashes), _BATCH):
            receipts += node.batch(*map(calls.receipt, hashes[first : first + _BATCH]))
    if not all(receipts):
        raise PrunedHistory(f"the receipts of block {block}")
    return receipts
