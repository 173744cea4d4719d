"""What a game supplies, and what the workflows can then do with any game.

A game's contract has `puzzles(address)`, which returns a wallet's state, and each of its writes
logs one event that indexes the `account` and holds the `round`. Its first variable is a map from
each wallet to that state, and a write changes nothing else.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Generic, Literal, NamedTuple, Protocol, TypeVar

from pydantic import Field
from rich.text import Text

from shiftora.builds.abi import AbiFunction, RawLog
from shiftora.builds.build import Build
from shiftora.errors import BadInput, Refused
from shiftora.evidence.document import Count, Part

Digits = Annotated[str, Field(pattern=r"^[0-9]{1,81}$")]
Slots = tuple[int, ...]
"""The words of one wallet's entry in storage."""


class GameState(Part):
    """One wallet's game, as a plan holds it before and after a move."""

    round: Count
    moves: Annotated[int, Field(ge=0, lt=2**32)]
    board: Digits
    givens: Digits | None = None

    @property
    def counters(self) -> tuple[int, int]:
        """These rise with every write."""
        return self.round, self.moves


class State(Protocol):
    """One wallet's game, as a value. With no arguments, its class gives the unstarted game,
    and it takes `round` as a keyword.

    It has one method for each write, with the contract's name and arguments, which returns the
    next state or raises the `Refusal` that the contract would revert with.
    """

    @property
    def round(self) -> int: ...
    @property
    def moves(self) -> int: ...
    @property
    def board(self) -> tuple[int, ...]: ...
    @property
    def active(self) -> bool: ...
    @property
    def solved(self) -> bool: ...


S = TypeVar("S", bound=State)


class Action(NamedTuple):
    """A contract write: the function's name and its arguments."""

    function: str
    args: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Standing(Generic[S]):
    """Where a wallet stands in a game."""

    game: "Game[S]"
    state: S
    actions: Callable[[], list[Action]]
    """The writes of the current round, from its start. Calling this scans the node's logs."""

    def guarded(self, function: str, *args: object) -> Action:
        """A move that the contract refuses if the board has moved on."""
        return Action(function, (*args, self.state.round, self.state.moves))


class AlreadyThere(Refused):
    """The board is as the player wants it, so there is nothing to pay for."""


class Intent(Part):
    """What a player asks for. Its fields are a command's arguments, and a request from the page."""

    GAME: ClassVar[str]
    kind: str
    """Its name in the REST API, which no other game's intent has."""

    @property
    def name(self) -> str:
        """The same request has the same name, which is how a rerun finds its transaction."""
        values = self.model_dump(exclude={"kind"}).values()
        return " ".join([self.GAME, type(self).__name__.lower(), *map(str, values)])

    @abstractmethod
    def choose(self, at: Standing[Any]) -> Action:
        """The next write."""

    def fulfilled_by(self, after: GameState) -> bool:
        """False if it takes another write after the one that gives this state."""
        return True


class Cue(NamedTuple):
    """One step of a rehearsal. A stale one is reviewed now, and submitted after the next write."""

    intent: Intent
    role: Literal["write", "wrong", "stale"] = "write"
    label: str | None = None


class Game(ABC, Generic[S]):
    """A game as one build of its contract plays it."""

    name: ClassVar[str]
    contract: ClassVar[str]
    intents: ClassVar[tuple[type[Intent], ...]]
    rules: Mapping[int, type[S]]
    """Each class of state, by the number of the first build that follows it."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.state_class = self.rules[max(first for first in self.rules if first <= build.number)]
        self.unstarted = self.state_class()
        functions = {function.name: function for function in build.interface.functions}
        self.writes = {name: function for name, function in functions.items() if function.writes}
        self.getter = functions["puzzles"]
        self._events = {event.name: event for event in build.interface.events}

    @abstractmethod
    def state_of(self, *fields: Any) -> S:
        """The state in the struct that `puzzles(address)` returns."""

    @abstractmethod
    def slots_of(self, state: S) -> Slots:
        """A state as the contract stores it."""

    @abstractmethod
    def load_state(self, stored: GameState) -> S | None:
        """The state in a document, if it is one of this game's."""

    @abstractmethod
    def action_of(self, event: str, fields: Mapping[str, Any]) -> Action:
        """The action, guards included, that an event says was taken."""

    @abstractmethod
    def event_of(self, action: Action, after: S) -> tuple[str, dict[str, Any]]:
        """The name and fields, less the account, of the event that an accepted action logs."""

    @abstractmethod
    def describe(self, action: Action) -> str:
        """An action in words, counted as people count."""

    @abstractmethod
    def draw(self, state: S, before: S | None = None) -> Text:
        """The board as text; what differs from `before` is marked."""

    @abstractmethod
    def rehearsal(self) -> Iterable[Cue]:
        """A round from its start to its solution."""

    def store_state(self, state: S) -> GameState:
        """A state as documents hold it."""
        board = "".join(map(str, state.board))
        return GameState(round=state.round, moves=state.moves, board=board)

    def slots_around(
        self, action: Action, before: S, after: S, held: Mapping[int, int]
    ) -> tuple[Slots, Slots]:
        """Before a write and after it. `held` has some of the first, by their index, for a game
        that can store one state in several ways."""
        return self.slots_of(before), self.slots_of(after)

    def title(self, action: Action, before: S, after: S) -> str:
        """What a write does to the board, where `describe` knows only the call."""
        return self.describe(action)

    def warnings(self, action: Action, before: S, after: S) -> list[str]:
        """Why a player may not want a write that the rules accept."""
        return []

    def position(self, actions: Iterable[Action]) -> tuple[int, int] | None:
        """In a game with undo: the position after these writes, and the last one that redo has."""
        return None

    def before_round(self, round_: int) -> S:
        """A state from which the start of this round follows, whatever the last one left."""
        return self.state_class(round=round_ - 1)  # type: ignore[call-arg]

    def play(self, before: S, action: Action) -> S:
        """Raises the rules' `Refusal`."""
        after: S = getattr(before, self._write(action).name)(*action.args)
        return after

    def predict(self, before: S, account: str, action: Action) -> tuple[S, RawLog]:
        """The next state and the exact log of an action."""
        after = self.play(before, action)
        name, fields = self.event_of(action, after)
        return after, self._events[name].log({"account": account, **fields})

    def calldata(self, action: Action) -> bytes:
        return self._write(action).calldata(action.args)

    def decode_calldata(self, calldata: bytes) -> Action | None:
        """The write that calldata asks for, if it is one of this game's."""
        calls = ((name, write.arguments(calldata)) for name, write in self.writes.items())
        return next((Action(name, args) for name, args in calls if args is not None), None)

    def decode_event(self, log: RawLog) -> tuple[str, dict[str, Any]] | None:
        """An event's name and fields, less the account."""
        event = self.build.interface.event_of(log.topics)
        fields = event and event.data_fields(log.data)
        return (event.name, fields) if event and fields else None

    def decode_state(self, returned: bytes) -> S | None:
        struct = self.getter.results(returned)
        return self.state_of(*struct[0]) if struct else None

    def _write(self, action: Action) -> AbiFunction:
        if action.function not in self.writes:
            writes = ", ".join(self.writes)
            raise BadInput(f"{self.contract} has no write {action.function!r}; it has {writes}")
        return self.writes[action.function]
