"""Replaying one wallet's logs through the rules, which have to predict each of them exactly."""

from typing import Generic, NamedTuple

from shiftora.builds.abi import RawLog
from shiftora.errors import Refused
from shiftora.evidence.facts import account_topic
from shiftora.games.game import Action, Game, S
from shiftora.games.refusal import OutOfTurn, Refusal
from shiftora.rpc.calls import MinedLog


class Played(NamedTuple):
    """One event, as the rules read it."""

    game: str
    event: str
    action: Action
    title: str
    round: int
    moves: int
    solved: bool
    block: int
    transaction_index: int
    log_index: int
    transaction_hash: str

    @property
    def place(self) -> tuple[int, int, int]:
        return self.block, self.transaction_index, self.log_index


class Divergence(Refused):
    """An event is not what the rules give."""


class Gap(Divergence):
    """The counters show that events are missing."""


class Replay(Generic[S]):
    def __init__(self, game: Game[S], account: str, state: S) -> None:
        self.game, self.state = game, state
        self.steps: list[Played] = []
        self._indexed = (account_topic(account),)

    def apply(self, log: MinedLog) -> None:
        game = self.game
        event = game.decode_event(RawLog(log.topics, log.data))
        if event is None or log.topics[1:] != self._indexed:
            raise Divergence(f"divergence {self._where(log)}: the event is unknown")
        name, fields = event
        action = game.action_of(name, fields)
        try:
            after = game.play(self.state, action)
        except OutOfTurn:
            raise self._gap(log) from None
        except Refusal as refusal:
            raise Divergence(f"divergence {self._where(log)}: the rules say {refusal}") from None
        if fields["round"] != after.round:
            raise self._gap(log)
        if event != game.event_of(action, after):
            raise Divergence(f"divergence {self._where(log)}: {name} is not what the rules give")
        title, self.state = game.title(action, self.state, after), after
        step = game.name, name, action, title, after.round, after.moves, after.solved
        self.steps.append(Played._make((*step, *log[:4])))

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
