"""A game's moves and events, in words and drawings."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from eth_utils.hexadecimal import encode_hex
from rich.console import RenderableType

from shiftora.cli.views.terminal import side_by_side
from shiftora.errors import ShiftoraError
from shiftora.evidence.events import Event
from shiftora.evidence.facts import Log
from shiftora.evidence.plan import PlannedStep
from shiftora.games import GAMES
from shiftora.games.chain.moves import action_logged, stated
from shiftora.games.game import Action, Game, State
from shiftora.games.registry import current_game, game_by_hash

_UNKNOWN = "an unknown write"


@dataclass(frozen=True)
class GameNarrator:
    name: str
    game: Game[Any] | None
    """None for a build that this Shiftora does not have."""

    @property
    def contract(self) -> str:
        return self.game.contract if self.game else self.name

    def title(self, planned: PlannedStep) -> str:
        if self.game is None:  # a selector names the same function in any build
            action = self.name in GAMES and current_game(self.name).decode_calldata(planned.data)
            return _as_call(action) if action else _UNKNOWN
        action, states = self.game.decode_calldata(planned.data), self._states(planned)
        if action is None:
            return _UNKNOWN
        with suppress(ShiftoraError):
            return self.game.title(action, *states) if states else self.game.describe(action)
        return _as_call(action)

    def warnings(self, planned: PlannedStep) -> list[str]:
        action = self.game and self.game.decode_calldata(planned.data)
        if self.game and action and (states := self._states(planned)):
            with suppress(ShiftoraError):
                return self.game.warnings(action, *states)
        return []

    def drawing(self, planned: PlannedStep) -> RenderableType | None:
        if not (self.game and (states := self._states(planned))):
            return None
        before, after = states
        marked = self.game.draw(after, before if before.round == after.round else None)
        return side_by_side(
            (f"before: {_counters(before)}", self.game.draw(before)),
            (f"after: {_counters(after)}", marked),
        )

    def event(self, log: Log) -> Event:
        """Without the account, and with boards in hex."""
        decoded = self.game and self.game.decode_event(log.raw)
        if not decoded:
            return Event(None, {"data": encode_hex(log.data)})
        name, fields = decoded
        return Event(name, {k: _hex(v) if k == "board" else _shown(v) for k, v in fields.items()})

    def action(self, log: Log) -> str:
        with suppress(ShiftoraError):
            return self.game.describe(action_logged(self.game, log)) if self.game else _UNKNOWN
        return _UNKNOWN

    def _states(self, planned: PlannedStep) -> tuple[State, State] | None:
        game = self.game
        before, after = (game and state and game.load_state(state) for state in stated(planned))
        return (before, after) if before and after else None


def narrators_of(steps: Sequence[PlannedStep]) -> dict[str, GameNarrator]:
    return {
        str(step.to): GameNarrator(step.move.game, game_by_hash(step.runtime_hash))
        for step in steps
        if step.move
    }


def _counters(state: State) -> str:
    return f"round {state.round}, move {state.moves}" if state.round else "not started"


def _as_call(action: Action) -> str:
    return f"{action.function}({', '.join(str(_shown(arg)) for arg in action.args)})"


def _shown(value: Any) -> Any:
    if isinstance(value, bytes):
        return encode_hex(value)
    return list(value) if isinstance(value, tuple) else value


def _hex(board: int | tuple[int, ...]) -> str | list[str]:
    return hex(board) if isinstance(board, int) else list(map(hex, board))
