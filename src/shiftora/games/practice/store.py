"""The append-only log of practice games, in SQLite.

A game's entries are numbered from 0 without gaps. A writer appends the number after the last one
that it has read, so of two processes that race, the primary key lets exactly one through.
"""

import re
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from shiftora.errors import BadInput, NotKnownYet
from shiftora.games.practice.board import Cascade, Status
from shiftora.games.practice.moves import MoveList
from shiftora.games.practice.schema import UPGRADES, VERSION
from shiftora.games.sudoku.conflicts import conflicts
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid, line

FILE_NAME = "practice.sqlite3"
_BUSY_SECONDS = 10
_GIVENS = re.compile("[0-9]{81}")
_DIGITS = re.compile("1?2?3?4?5?6?7?8?9?")
_STATES = {state.value: state for state in Status}
_REVISION = "SELECT iif(max(number) = count(*) - 1, max(number), NULL) FROM entries WHERE game = ?1"


class UnknownGame(BadInput):
    def __init__(self, game_id: str) -> None:
        super().__init__(f"there is no practice game {game_id[:40]!r}")


class DamagedGame(BadInput):
    def __init__(self, game_id: str, fault: str) -> None:
        super().__init__(
            f"the log of practice game {game_id} is damaged: {fault}. "
            f"Restore {FILE_NAME} from a backup, or delete this game",
            reason="damaged",
        )


Notes = Mapping[int, tuple[int, ...]]
"""The player's pencil marks, by cell, in ascending order."""


class Entry(NamedTuple):
    """A step: a move has a `digit`, a note has `notes`, and a change of position has no `cell`."""

    cell: int | None = None
    digit: int | None = None
    notes: str | None = None


class Saved(NamedTuple):
    """All that is stored of a game. The rest is derived."""

    id: str
    givens: Grid
    deductions: bool
    history: MoveList
    notes: Notes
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
    difficulty: str | None
    """None unless the givens have exactly one solution."""
    filled: int | None
    """How many cells hold a digit. Both are None until `describe`, in a game from version 1."""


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
        for number, script in enumerate(UPGRADES[version:], version + 1):
            self._db.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT;")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def create(self, game: Saved, start: Cascade, difficulty: str | None) -> None:
        statement = "INSERT INTO games (id, givens, deductions, difficulty) VALUES (?, ?, ?, ?)"
        with self._transaction() as db:
            db.execute(statement, (game.id, line(game.givens), game.deductions, difficulty))
            _insert(db, game, Entry(), start)

    def append(self, game: Saved, step: Entry, latest: Cascade) -> bool:
        """Record the step that led to `game`. False if another process changed the game first."""
        with self._transaction() as db:
            return _insert(db, game, step, latest)

    def describe(self, game: Saved, latest: Cascade, difficulty: str | None) -> None:
        """Add what version 1 did not store."""
        statement = "UPDATE games SET difficulty = ?, filled = ? WHERE id = ? AND revision = ?"
        with self._transaction() as db:
            db.execute(statement, (difficulty, _filled(latest), game.id, game.revision))

    def delete(self, game_id: str, revision: int | None) -> bool:
        """False if the game is no longer at `revision`. A damaged game can be deleted too."""
        statement = f"DELETE FROM games WHERE id = ?1 AND ({_REVISION}) IS ?2"
        with self._transaction() as db:
            if deleted := db.execute(statement, (game_id, revision)).rowcount == 1:
                db.execute("DELETE FROM entries WHERE game = ?", (game_id,))
        return deleted

    def revision(self, game_id: str) -> int | None:
        """The number of a game's last entry; None if an entry before it is missing."""
        ((number,),) = self._rows(f"SELECT ({_REVISION}) FROM games WHERE id = ?1", game_id)
        return None if number is None else int(number)

    def read(self, game_id: str) -> Saved:
        # One statement, so that a rival's move cannot fall between the game and its entries.
        rows = self._rows(
            "SELECT givens, deductions, revision, number, cell, digit, notes, entries.position "
            "FROM games LEFT JOIN entries ON game = id WHERE id = ? ORDER BY number",
            game_id,
        )
        text, deductions, revision = rows[0][:3]
        try:
            givens = _givens(text)
            history, notes = _replayed([row[3:] for row in rows], revision)
        except BadInput as error:
            raise DamagedGame(game_id, str(error)) from None
        return Saved(game_id, givens, bool(deductions), history, notes, len(rows) - 1)

    def summaries(self, limit: int | None = None, offset: int = 0) -> list[SavedSummary]:
        """The games, the most recently played first. A damaged one does not spoil the list."""
        columns = ", ".join(SavedSummary._fields)
        query = f"SELECT {columns} FROM games ORDER BY updated DESC, id LIMIT ? OFFSET ?"
        with self._transaction() as db:
            rows = db.execute(query, (-1 if limit is None else limit, offset)).fetchall()
        return [
            SavedSummary(
                id_,
                _STATES.get(state, Status.IN_PROGRESS),
                position,
                move_count,
                givens if _GIVENS.fullmatch(str(givens)) else line(EMPTY_GRID),
                bool(deductions),
                *rest,
            )
            for id_, state, position, move_count, givens, deductions, *rest in rows
        ]

    def _rows(self, query: str, game_id: str) -> list[Any]:
        if game_id.isascii():  # every id is, and SQLite cannot take every string
            with self._transaction() as db:
                if rows := db.execute(query, (game_id,)).fetchall():
                    return rows
        raise UnknownGame(game_id)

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


def _givens(text: object) -> Grid:
    if not _GIVENS.fullmatch(str(text)) or conflicts(givens := tuple(map(int, str(text)))):
        raise BadInput("its givens are not a puzzle")
    return givens


def _replayed(entries: Sequence[Any], revision: int) -> tuple[MoveList, Notes]:
    """`revision` is from the game's own row, which shows whether the last entries are there."""
    history, notes = MoveList(), {}
    for expected, (number, cell, digit, noted, position) in enumerate(entries):
        if number != expected:
            raise BadInput(f"entry {expected} is missing")
        if cell is None and position in range(len(history.moves) + 1):
            history = history.at(position)
        elif cell in range(81) and digit in range(10) and position == history.position + 1:
            history = history.after((cell, digit))
        elif cell in range(81) and _DIGITS.fullmatch(str(noted)) and position == history.position:
            notes[cell] = tuple(map(int, noted))
        else:
            raise BadInput(f"entry {number} does not follow from those before it")
    if revision not in range(len(entries)):
        raise BadInput(f"entry {len(entries)} is missing")
    return history, notes


def _filled(cascade: Cascade) -> int:
    return 81 - cascade.grid.count(0)


def _insert(db: sqlite3.Connection, game: Saved, step: Entry, latest: Cascade) -> bool:
    values = {
        "id": game.id,
        "number": game.revision,
        **step._asdict(),
        "position": game.history.position,
        "move_count": len(game.history.moves),
        "state": latest.state,
        "filled": _filled(latest),
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }
    entry = """
        INSERT INTO entries SELECT id, :number, :cell, :digit, :position, :state, :time, :notes
        FROM games WHERE id = :id ON CONFLICT DO NOTHING"""
    summary = """
        UPDATE games SET revision = :number, state = :state, position = :position,
            move_count = :move_count, updated = :time, created = iif(:number, created, :time),
            filled = iif(:number AND filled IS NULL, NULL, :filled)
        WHERE id = :id"""
    return db.execute(entry, values).rowcount == 1 and db.execute(summary, values).rowcount == 1
