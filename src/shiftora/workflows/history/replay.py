"""Replaying one wallet's logs through the rules, which have to predict each of them exactly."""

from typing import Generic, NamedTuple

from shiftora.errors import Refused
from shiftora.games.game import Action, Game, S
from shiftora.games.refusal import Refusal
from shiftora.rpc.calls import MinedLog

_OUT_OF_TURN = ("stale state", "inactive", "not started", "solved")


class Step(NamedTuple):
    game: str
    event: str
    action: Action
    round: int
    moves: int
    solved: bool
    block: int
    log_index: int
    transaction_hash: str


class Divergence(Refused):
    """An event is not what the rules give."""


class Gap(Divergence):
    """The counters show that events are missing."""


class Replay(Generic[S]):
    def __init__(self, game: Game[S], account: str, state: S | None = None) -> None:
        self.game, self.account = game, account
        self.state = game.unstarted if state is None else state
        self.steps: list[Step] = []

    def apply(self, log: MinedLog) -> None:
        game = self.game
        name = game.event_names.get(log.topics[0]) if log.topics else None
        if name is None:
            raise Divergence(f"divergence {self._where(log)}: the event is unknown")
        action = game.action_of(name, log.data)
        try:
            after, event = game.predict(self.state, self.account, action)
        except Refusal as refusal:
            if refusal.reason.endswith(_OUT_OF_TURN):
                raise self._gap(log) from None
            raise Divergence(f"divergence {self._where(log)}: the rules say {refusal}") from None
        if event != (log.topics, log.data):
            if event.data[:32] != log.data[:32]:  # every event opens with its round
                raise self._gap(log)
            raise Divergence(f"divergence {self._where(log)}: {name} is not what the rules give")
        self.state = after
        outcome = after.round, after.moves, after.solved
        self.steps.append(Step(game.name, name, action, *outcome, *log[:3]))

    def require_reached(self, state: S, block: int) -> None:
        """Hold the replayed state against the contract's own."""
        if state == self.state:
            return
        ahead = (state.round, state.moves) > (self.state.round, self.state.moves)
        raise (Gap if ahead else Divergence)(
            f"{'gap' if ahead else 'divergence'} in {self.game.name}: the events end at "
            f"{self._counters()}, but at block {block} the contract has another state, "
            f"at round {state.round}, move {state.moves}"
        )

    def _gap(self, log: MinedLog) -> Gap:
        return Gap(f"gap {self._where(log)}: events are missing before it")

    def _where(self, log: MinedLog) -> str:
        return (
            f"in {self.game.name} after {self._counters()}, "
            f"at block {log.block}, transaction {log.transaction_hash}"
        )

    def _counters(self) -> str:
        return f"round {self.state.round}, move {self.state.moves}"
