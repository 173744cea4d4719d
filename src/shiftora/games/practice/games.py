"""Playing practice games: one step at a time for each game, logged before it is acknowledged."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator, Container, Iterable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from shiftora.errors import BadInput, Refused, ShiftoraError
from shiftora.files import home
from shiftora.games.practice.board import Board
from shiftora.games.practice.game import PracticeGame, advance, replay
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.moves import MoveList
from shiftora.games.practice.store import Entry, GameStore, Saved, SavedSummary
from shiftora.games.practice.transports import DEFAULT_TRANSPORT, transport_named
from shiftora.games.sudoku.flaws import flaw
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid, cell_name, line
from shiftora.games.sudoku.hints import Hint, hint
from shiftora.games.sudoku.solver import solutions

IDLE_SECONDS = 300.0
MOST_IN_MEMORY = 256
_POLL_SECONDS = 1.0
"""How soon a follower learns of another process's step."""
_MOST_DESCRIBED = 20
"""How many games from a version 1 log one listing replays and grades."""

Revisions = Container[int] | None
"""The revisions of a game that a write was chosen for; None for any."""


class StaleWrite(Refused):
    def __init__(self) -> None:
        super().__init__("the game has changed since you read it; nothing was done", reason="stale")


@dataclass
class _Seat:
    """A game in memory."""

    game: PracticeGame
    board: Board | None
    """Live cells at the game's position; None when they have to be replayed first."""

    used: float = field(default_factory=time.monotonic)
    left: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when this seat is no longer the game's current one."""


class Practice:
    """The games of one data folder, which other processes may be playing too."""

    def __init__(self, log: GameStore, ledger: Ledger) -> None:
        self._log = log
        self._ledger = ledger
        self._seats: dict[str, _Seat] = {}
        """The least recently used comes first."""
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._following = True

    async def create(self, givens: Grid = EMPTY_GRID, deductions: bool = True) -> PracticeGame:
        # Such a game would start at a dead end, with no move to step back from.
        if any(givens) and not await asyncio.to_thread(solutions, givens, 1):
            raise BadInput(f"this puzzle cannot be played: {flaw(givens)}")
        saved = Saved(secrets.token_hex(6), givens, deductions, MoveList(), notes={}, revision=0)
        board, game = await replay(self._ledger, saved)
        await asyncio.to_thread(self._log.create, saved, game.latest, game.difficulty)
        return self._keep(_Seat(game, board)).game

    async def summaries(self, limit: int | None = None, offset: int = 0) -> list[SavedSummary]:
        listed = await asyncio.to_thread(self._log.summaries, limit, offset)
        undescribed = [summary.id for summary in listed if summary.filled is None]
        if not undescribed:
            return listed
        for game_id in undescribed[:_MOST_DESCRIBED]:
            with suppress(ShiftoraError):  # it is listed all the same, and opening it says why
                game = await self.game(game_id)
                await asyncio.to_thread(
                    self._log.describe, game.saved, game.latest, game.difficulty
                )
        return await asyncio.to_thread(self._log.summaries, limit, offset)

    async def game(self, game_id: str) -> PracticeGame:
        async with self._turn(game_id):
            return (await self._seat(game_id)).game

    async def move(
        self, game_id: str, cell: int, digit: int, replace: bool = False, seen: Revisions = None
    ) -> tuple[PracticeGame, bool]:
        """The game afterwards, and whether it changed. `Cascade.changed_by` has the rules."""
        async with self._turn(game_id):
            while True:
                seat = await self._seat(game_id)
                game, saved, move = seat.game, seat.game.saved, (cell, digit)
                _require_fresh(saved.revision, seen)
                if not game.latest.changed_by(cell, digit, replace):
                    return game, False
                # Taken from the seat, so that a failure from here on cannot leave it in use.
                board, seat.board = seat.board, None
                board, cascade = await advance(self._ledger, saved, game.latest, board, move)
                saved = saved._replace(history=saved.history.after(move))
                moved = PracticeGame(saved, (*game.played, cascade), game.difficulty)
                if after := await self._record(moved, Entry(cell, digit), board):
                    return after, True

    async def goto(self, game_id: str, position: int, seen: Revisions = None) -> PracticeGame:
        async with self._turn(game_id):
            while True:
                game = (await self._seat(game_id)).game
                _require_fresh(game.saved.revision, seen)
                history = game.saved.history.at(position)
                if history == game.saved.history:
                    return game
                if after := await self._record(game.saved_as(history=history), Entry(), None):
                    return after

    async def note(
        self, game_id: str, cell: int, digits: Iterable[int], seen: Revisions = None
    ) -> PracticeGame:
        """Set the notes of an empty cell. They are no move, so undo and redo leave them alone."""
        noted = tuple(sorted(set(digits)))
        async with self._turn(game_id):
            while True:
                seat = await self._seat(game_id)
                game = seat.game
                _require_fresh(game.saved.revision, seen)
                if noted == game.notes(cell):
                    return game
                if held := game.latest.grid[cell]:
                    why = f"{cell_name(cell)} holds {held}, and only an empty cell takes notes"
                    raise Refused(why, reason="filled")
                game = game.saved_as(notes={**game.saved.notes, cell: noted})
                if after := await self._record(game, Entry(cell, notes=line(noted)), seat.board):
                    return after

    async def delete(self, game_id: str, seen: Revisions = None) -> None:
        async with self._turn(game_id):
            deleted = False
            while not deleted:
                revision = await asyncio.to_thread(self._log.revision, game_id)
                _require_fresh(revision, seen)
                deleted = await asyncio.to_thread(self._log.delete, game_id, revision)
            if seat := self._seats.pop(game_id, None):
                seat.left.set()

    async def hint(self, game_id: str) -> Hint:
        game = await self.game(game_id)
        positions = [cascade.own_digits() for cascade in game.played]
        return await asyncio.to_thread(hint, positions, game.latest.grid)

    async def follow(self, game_id: str) -> AsyncIterator[PracticeGame]:
        """The game now and after each change, until `stop_following`. A slow reader skips ahead."""
        seen = None
        while self._following:
            async with self._turn(game_id):
                seat = await self._seat(game_id)
            if seat.game.saved.revision != seen:
                seen = seat.game.saved.revision
                yield seat.game
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await seat.left.wait()

    def stop_following(self) -> None:
        self._following = False

    @property
    def in_memory(self) -> int:
        return len(self._seats)

    async def release_idle(self, idle_seconds: float) -> None:
        """Until cancelled, drop from memory each game that nobody has asked for lately."""
        while True:
            await asyncio.sleep(idle_seconds / 4)
            oldest = time.monotonic() - idle_seconds
            self._seats = {key: seat for key, seat in self._seats.items() if seat.used > oldest}

    def _turn(self, game_id: str) -> asyncio.Lock:
        return self._turns.setdefault(game_id, asyncio.Lock())

    async def _seat(self, game_id: str) -> _Seat:
        """The game as the log has it now, from memory if that is still current."""
        seat = self._seats.get(game_id)
        if seat is None or seat.game.saved.revision != await asyncio.to_thread(
            self._log.revision, game_id
        ):
            saved = await asyncio.to_thread(self._log.read, game_id)
            board, game = await replay(self._ledger, saved)
            at_end = saved.history.position == len(saved.history.moves)
            seat = _Seat(game, board if at_end else None)
        return self._keep(seat)

    async def _record(
        self, game: PracticeGame, step: Entry, board: Board | None
    ) -> PracticeGame | None:
        """Log the step that led to `game`. None if another process got in first: judge it again."""
        game = game.saved_as(revision=game.saved.revision + 1)
        if not await asyncio.to_thread(self._log.append, game.saved, step, game.latest):
            return None
        return self._keep(_Seat(game, board)).game

    def _keep(self, seat: _Seat) -> _Seat:
        previous = self._seats.pop(seat.game.saved.id, seat)
        if previous is not seat:
            previous.left.set()
        seat.used = time.monotonic()
        self._seats[seat.game.saved.id] = seat
        if len(self._seats) > MOST_IN_MEMORY:
            del self._seats[next(iter(self._seats))]
        return seat


def _require_fresh(revision: int | None, seen: Revisions) -> None:
    if seen is not None and (revision is None or revision not in seen):
        raise StaleWrite


@asynccontextmanager
async def open_practice(
    data: Path | None = None, transport: str = DEFAULT_TRANSPORT, idle_seconds: float = IDLE_SECONDS
) -> AsyncIterator[Practice]:
    """Open the log in `data`, by default Shiftora's own folder, and start the transport."""
    with closing(GameStore(data or home())) as log:
        async with Ledger(transport_named(transport)) as ledger:
            practice = Practice(log, ledger)
            sweeper = asyncio.create_task(practice.release_idle(idle_seconds))
            try:
                yield practice
            finally:
                sweeper.cancel()
