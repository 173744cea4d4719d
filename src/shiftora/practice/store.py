"""The append-only log of practice games, in SQLite.

A game's entries are numbered from 0 without gaps. A writer appends the number after the last one
that it has read, so of two processes that race, the primary key lets exactly one through.
"""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from shiftora.errors import BadInput, NotKnownYet
from shiftora.games.sudoku.grid import Grid, line
from shiftora.games.sudoku.rules import Placement
from shiftora.practice.board import Status
from shiftora.practice.moves import MoveList

FILE_NAME = "practice.sqlite3"
VERSION = 1
_BUSY_SECONDS = 10

_SCHEMA = f"""
BEGIN;
CREATE TABLE games (
    id TEXT PRIMARY KEY,
    givens TEXT NOT NULL,         -- 81 digits, 0 for an empty cell
    deductions INTEGER NOT NULL   -- 1 if they are on
) WITHOUT ROWID;
CREATE TABLE entries (
    game TEXT NOT NULL REFERENCES games,
    number INTEGER NOT NULL,      -- entry 0 is the start of the game
    cell INTEGER,                 -- with digit, a move; both are null in a change of position
    digit INTEGER,
    position INTEGER NOT NULL,    -- afterwards
    state TEXT NOT NULL,          -- afterwards; read only to list games without replaying them
    time TEXT NOT NULL,
    PRIMARY KEY (game, number)
) WITHOUT ROWID;
PRAGMA user_version = {VERSION};
COMMIT;
"""
_SUMMARIES = """
SELECT id, last.state, last.position,
       coalesce((SELECT position FROM entries WHERE game = id AND cell IS NOT NULL
                 ORDER BY number DESC LIMIT 1), 0),
       givens, deductions, first.time, last.time
FROM games
JOIN entries AS first ON first.game = id AND first.number = 0
JOIN entries AS last ON last.game = id
                    AND last.number = (SELECT max(number) FROM entries WHERE game = id)
ORDER BY last.time DESC, id
"""


class UnknownGame(BadInput):
    def __init__(self, game_id: str) -> None:
        super().__init__(f"there is no practice game {game_id[:40]!r}")


class Saved(NamedTuple):
    """All that is stored of a game. The rest is derived."""

    id: str
    givens: Grid
    deductions: bool
    history: MoveList
    revision: int
    """The number of its last entry."""


class SavedSummary(NamedTuple):
    id: str
    state: Status
    position: int
    move_count: int
    givens: str
    deductions: bool
    created: str
    updated: str


class GameStore:
    """Safe to call from any thread. What a method has written is on the disk when it returns."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / FILE_NAME
        self._lock = threading.Lock()
        with self._explained():
            folder.mkdir(parents=True, exist_ok=True)
            # SQLite does not wait for a rival while it switches a new file to WAL.
            with FileLock(f"{self._path}.lock"):
                self._db = sqlite3.connect(self._path, _BUSY_SECONDS, check_same_thread=False)
                try:
                    self._prepare()
                except BaseException:
                    self._db.close()
                    raise

    def _prepare(self) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise BadInput(
                f"{self._path} has format version {version}, and this Shiftora reads up to "
                f"{VERSION}: upgrade it"
            )
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = FULL")
        if version == 0:
            self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def create(self, game: Saved, state: Status) -> None:
        with self._transaction() as db:
            row = (game.id, line(game.givens), game.deductions)
            db.execute("INSERT INTO games VALUES (?, ?, ?)", row)
            _insert(db, game, None, state)

    def append(self, game: Saved, move: Placement | None, state: Status) -> bool:
        """Record the step that led to `game`. False if another process wrote that entry first."""
        with self._transaction() as db:
            return _insert(db, game, move, state)

    def revision(self, game_id: str) -> int:
        with self._transaction() as db:
            query = "SELECT max(number) FROM entries WHERE game = ?"
            number: int = db.execute(query, (game_id,)).fetchone()[0]
        return number

    def read(self, game_id: str) -> Saved:
        if not game_id.isascii():  # no id is, and SQLite cannot take every string
            raise UnknownGame(game_id)
        with self._transaction() as db:
            query = "SELECT givens, deductions FROM games WHERE id = ?"
            game = db.execute(query, (game_id,)).fetchone()
            query = "SELECT cell, digit, position FROM entries WHERE game = ? ORDER BY number"
            entries = db.execute(query, (game_id,)).fetchall()
        if game is None:
            raise UnknownGame(game_id)
        history = MoveList()
        for cell, digit, position in entries:
            history = history.at(position) if cell is None else history.after((cell, digit))
        return Saved(game_id, tuple(map(int, game[0])), bool(game[1]), history, len(entries) - 1)

    def summaries(self) -> list[SavedSummary]:
        """Every game, the most recently played first."""
        with self._transaction() as db:
            rows = db.execute(_SUMMARIES).fetchall()
        return [
            SavedSummary(id_, Status(state), position, count, givens, bool(deductions), *times)
            for id_, state, position, count, givens, deductions, *times in rows
        ]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._db:
            yield self._db

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BadInput(f"cannot keep games in {self._path.parent}: {error.strerror}") from error
        except sqlite3.OperationalError as error:  # locked, full or read-only
            raise NotKnownYet(f"cannot use {self._path}: {error}; nothing was recorded") from error
        except sqlite3.DatabaseError as error:
            raise BadInput(f"{self._path} is not a log of practice games: {error}") from error


def _insert(db: sqlite3.Connection, game: Saved, move: Placement | None, state: Status) -> bool:
    time = datetime.now(UTC).isoformat(timespec="milliseconds")
    row = (game.id, game.revision, *(move or (None, None)), game.history.position, state, time)
    statement = "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
    return db.execute(statement, row).rowcount == 1
