"""A practice game, derived from its log by replaying the moves onto a fresh board."""

import asyncio
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from shiftora.errors import Refused
from shiftora.games.practice.board import Board, Cascade
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.messages import Source
from shiftora.games.practice.store import DamagedGame, Saved
from shiftora.games.sudoku.generator import grade
from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.rules import Placement
from shiftora.games.sudoku.solver import solutions


class Effect(NamedTuple):
    """A move, and what it did to the board."""

    cell: int
    digit: int
    replaces: int
    """The digit that a correction took away; 0 if the cell was empty."""
    dropped: list[Placement]
    """Later moves that repeated a correction's digit."""
    deductions: int


@dataclass(frozen=True, slots=True)
class PracticeGame:
    saved: Saved
    cascades: tuple[Cascade, ...]
    """One for the givens, then one for each move, the redo tail included."""
    difficulty: str | None
    """None unless the givens have exactly one solution."""

    @property
    def played(self) -> tuple[Cascade, ...]:
        """The cascades that are on the board."""
        return self.cascades[: self.saved.history.position + 1]

    @property
    def latest(self) -> Cascade:
        return self.cascades[self.saved.history.position]

    def saved_as(self, **changes: Any) -> Self:
        return replace(self, saved=self.saved._replace(**changes))

    def notes(self, cell: int) -> tuple[int, ...]:
        """A digit covers its cell's notes, which are back if the digit goes."""
        return () if self.latest.grid[cell] else self.saved.notes.get(cell, ())

    def effect(self, position: int) -> Effect:
        """Of the move that leads to a position."""
        cell, digit = self.saved.history.moves[position - 1]
        before, after = self.cascades[position - 1 : position + 1]
        dropped = [move for move in before.moves if move not in after.moves and move[0] != cell]
        deductions = sum(
            source is Source.DEDUCTION and after.grid[c] != before.grid[c]
            for c, source in enumerate(after.sources)
        )
        return Effect(cell, digit, before.grid[cell], dropped, deductions)

    def grids(self) -> tuple[Grid, Grid]:
        """What a commit needs: the givens, and the grid at this position with its deductions."""
        if self.latest.contradiction is not None:
            raise Refused(
                f"practice game {self.saved.id} is contradicted: {self.latest.contradiction}; "
                "correct a digit, or step back first",
                reason="contradicted",
            )
        return self.saved.givens, self.latest.grid


async def advance(
    ledger: Ledger, saved: Saved, before: Cascade, board: Board | None, move: Placement
) -> tuple[Board, Cascade]:
    """Make an accepted move. `board` is the live cells that stand at `before`, if there are any.

    A cell never gets a candidate back, so a correction starts a fresh board.
    """
    fresh = Board(ledger, saved.deductions)
    if before.corrected_by(*move):
        return fresh, await fresh.start(saved.givens, before.written_after(*move))
    if board is None:
        board = fresh
        await board.start(saved.givens, before.written)
    return board, await board.move(*move)


async def replay(ledger: Ledger, saved: Saved) -> tuple[Board, PracticeGame]:
    """The game, and the live cells after its last move."""
    board = Board(ledger, saved.deductions)
    cascades = [await board.start(saved.givens)]
    for number, move in enumerate(saved.history.moves, 1):
        try:
            if not cascades[-1].changed_by(*move, replace=True):
                raise Refused("it changes nothing")
        except Refused as refusal:
            raise DamagedGame(saved.id, f"move {number} cannot be played: {refusal}") from None
        board, cascade = await advance(ledger, saved, cascades[-1], board, move)
        cascades.append(cascade)
    difficulty = await asyncio.to_thread(_difficulty, saved.givens)
    return board, PracticeGame(saved, tuple(cascades), difficulty)


def _difficulty(givens: Grid) -> str | None:
    return grade(givens) if any(givens) and len(solutions(givens)) == 1 else None
