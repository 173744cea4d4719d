"""The games just before a transaction: the parent block, and what came earlier in its own."""

from dataclasses import dataclass, field
from functools import cached_property

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.facts import Log
from shiftora.games.chain.deployed import games_of, read_state
from shiftora.games.chain.moves import action_logged
from shiftora.games.game import Game, S
from shiftora.games.replay.current import state_from_logs
from shiftora.rpc import calls
from shiftora.rpc.node import Node
from shiftora.workflows.check.blocks import PrunedHistory, receipts_of
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.store.contracts import Contracts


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
                state = game.play(state, action_logged(game, log))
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
        if manifest is None or games_of(self.contracts, [address]).get(address) is not game:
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
