"""A practice game, derived from its log by replaying the moves onto a fresh board."""

from dataclasses import dataclass

from shiftora.errors import Refused
from shiftora.games.sudoku.grid import Grid
from shiftora.practice.board import Board, Cascade
from shiftora.practice.ledger import Ledger
from shiftora.practice.store import Saved


@dataclass(frozen=True, slots=True)
class PracticeGame:
    saved: Saved
    cascades: tuple[Cascade, ...]
    """One for the givens, then one for each move, the redo tail included."""

    @property
    def played(self) -> tuple[Cascade, ...]:
        """The cascades that are on the board."""
        return self.cascades[: self.saved.history.position + 1]

    @property
    def latest(self) -> Cascade:
        return self.cascades[self.saved.history.position]

    def grids(self) -> tuple[Grid, Grid]:
        """What a commit needs: the givens, and the grid at this position with its deductions."""
        if self.latest.contradiction is not None:
            raise Refused(
                f"practice game {self.saved.id} is contradicted: {self.latest.contradiction}; "
                "step back first",
                reason="contradicted",
            )
        return self.saved.givens, self.latest.grid


async def replay(ledger: Ledger, saved: Saved, moves: int) -> tuple[Board, tuple[Cascade, ...]]:
    """A fresh board after the givens and the first `moves` moves, and the cascade of each."""
    board = Board(ledger, saved.deductions)
    cascades = [await board.start(saved.givens)]
    for cell, digit in saved.history.moves[:moves]:
        cascades.append(await board.move(cell, digit))
    return board, tuple(cascades)
