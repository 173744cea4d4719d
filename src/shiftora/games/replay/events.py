"""Gathering a wallet's logs backwards from the head, no further than they are needed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import Any, Generic

from shiftora.builds.abi import RawLog
from shiftora.evidence.facts import Receipt, account_topic
from shiftora.games.game import Game, S
from shiftora.games.refusal import Refusal
from shiftora.rpc import calls
from shiftora.rpc.calls import MinedLog
from shiftora.rpc.logs import LogsGone, Scanner
from shiftora.rpc.node import Call

_PROBES = {8 * 4**n for n in range(12)}
"""After so many queries, a scan asks the contract whether it has gone past what it looks for."""


@dataclass
class Events(Generic[S]):
    """One wallet's logs from one game's contract."""

    game: Game[S]
    address: str
    account: str
    first: int
    last: int
    """The blocks to look in. A scan raises `first` to where it stopped."""
    round: int | None
    """The earliest round that is wanted. None stands for that of the newest log."""
    gone: LogsGone | None = None
    _logs: dict[tuple[Any, ...], MinedLog] = field(default_factory=dict)

    def add(self, logs: Iterable[MinedLog]) -> list[MinedLog]:
        """Keep this contract's logs, and return the new ones. Each event has its own counters."""
        own = {(log.topics, log.data): log for log in logs if log.address == self.address}
        new = {key: log for key, log in own.items() if key not in self._logs}
        self._logs |= new
        return list(new.values())

    def add_from_receipts(self, receipts: Iterable[Receipt]) -> list[MinedLog]:
        logs = [log for receipt in receipts for log in calls.logs_in(receipt)]
        indexed = (account_topic(self.account),)
        return self.add(log for log in logs if log.topics[1:] == indexed)

    def in_order(self) -> list[MinedLog]:
        """Without those of rounds before the first that is wanted."""
        return list(dropwhile(self._is_too_early, sorted(self._logs.values())))

    def round_of(self, log: MinedLog) -> int | None:
        event = self.game.decode_event(RawLog(log.topics, log.data))
        return event[1]["round"] if event else None

    def starts_round(self, log: MinedLog) -> bool:
        event = self.game.decode_event(RawLog(log.topics, log.data))
        if event is None:
            return False
        try:
            self.game.play(self.game.before_round(event[1]["round"]), self.game.action_of(*event))
        except Refusal:
            return False
        return True

    def state_at(self, block: int) -> Call[S | None]:
        """Gives None if the node has dropped that state."""
        read = calls.read(self.address, self.game.getter.calldata([self.account]), block)
        decode = self.game.decode_state
        return Call(read.method, read.params, lambda result: decode(read.parse(result))).if_kept()

    def reach_start(self, logs: Iterable[MinedLog]) -> bool:
        """Keep the logs of one more query. True if nothing older is wanted."""
        if not (new := self.add(logs)):
            return False
        self.round, oldest = self.round or self.round_of(max(new)), min(new)
        return self._is_too_early(oldest) or (
            self.round_of(oldest) == self.round and self.starts_round(oldest)
        )

    def _is_too_early(self, log: MinedLog) -> bool:
        round_ = self.round_of(log)
        return round_ is not None and round_ < (self.round or 0)


def gather(scanner: Scanner, wanted: Sequence[Events[Any]]) -> None:
    """Ask for all the games in each query, until each has the start of its first wanted round."""
    lacking = [events for events in wanted if events.first <= events.last]
    if not lacking:
        return
    first, last = min(events.first for events in lacking), lacking[0].last
    queries = scanner.back([events.address for events in lacking], first, last)
    try:
        for count, (reached, logs) in enumerate(queries, 1):
            for events in list(lacking):
                if (
                    events.reach_start(logs)
                    or reached <= events.first
                    or (count in _PROBES and _passed_start(scanner, events, reached))
                ):
                    events.first = max(events.first, reached)
                    lacking.remove(events)
            if not lacking:
                return
    except LogsGone as gone:
        for events in lacking:
            events.gone = gone


def _passed_start(scanner: Scanner, events: Events[Any], reached: int) -> bool:
    """A node that lags may have left out the log that would have ended the scan."""
    state = scanner.node.ask(events.state_at(reached - 1))
    return state is not None and state.round < (events.round or 1)
