"""The moves of a game, and how many of them are on the board."""

from dataclasses import dataclass

from shiftora.errors import BadInput
from shiftora.games.sudoku.rules import Placement

ERASE = 0
"""The digit of a move that empties its cell."""


@dataclass(frozen=True, slots=True)
class MoveList:
    moves: tuple[Placement, ...] = ()
    """Corrections and the redo tail included."""

    position: int = 0

    def after(self, move: Placement) -> "MoveList":
        """A new move drops the redo tail."""
        return MoveList((*self.moves[: self.position], move), self.position + 1)

    def at(self, position: int) -> "MoveList":
        if not 0 <= position <= len(self.moves):
            raise BadInput(f"position {position} is not between 0 and {len(self.moves)}")
        return MoveList(self.moves, position)
