"""The sliding puzzle. Cells 0-8 run left to right, top to bottom; tile 0 is the space."""

from dataclasses import dataclass
from typing import Self

from shiftora.games.refusal import OutOfTurn, Refusal, counted, require_fresh

Board = tuple[int, ...]

MAX_ROUND = 2**64 - 1
MAX_MOVES = 2**32 - 1

SPACE = 0
INITIAL_BOARD: Board = (1, 2, 3, 4, 0, 6, 7, 5, 8)
SOLVED_BOARD: Board = (1, 2, 3, 4, 5, 6, 7, 8, 0)

NEIGHBOURS = tuple(
    tuple(b for b in range(9) if abs(a // 3 - b // 3) + abs(a % 3 - b % 3) == 1) for a in range(9)
)


def slid(board: Board, cell: int) -> Board:
    """The board after the tile in `cell` slides into the space."""
    if not 0 <= cell < 9:
        raise Refusal("tiles: bad cell", "cells run from 0 to 8")
    space = board.index(SPACE)
    if cell not in NEIGHBOURS[space]:
        movable = ", ".join(map(str, NEIGHBOURS[space]))
        raise Refusal("tiles: not adjacent", f"the cells next to the space are {movable}")
    tiles = list(board)
    tiles[space], tiles[cell] = tiles[cell], SPACE
    return tuple(tiles)


@dataclass(frozen=True, slots=True)
class Tiles:
    """One wallet's sliding puzzle. The default value is the unstarted game."""

    round: int = 0
    moves: int = 0
    board: Board = (SPACE,) * 9

    @property
    def empty(self) -> int:
        """The cell that holds the space."""
        return self.board.index(SPACE)

    @property
    def solved(self) -> bool:
        return self.board == SOLVED_BOARD

    @property
    def active(self) -> bool:
        return self.round > 0 and not self.solved

    def reset(self) -> Self:
        return type(self)(counted("tiles", self.round + 1, MAX_ROUND), 0, INITIAL_BOARD)

    def slide(self, cell: int, expected_round: int, expected_moves: int) -> Self:
        if not self.active:
            raise OutOfTurn("tiles: inactive", "reset to start a round")
        require_fresh("tiles", (self.round, self.moves), (expected_round, expected_moves))
        board = slid(self.board, cell)
        return type(self)(self.round, counted("tiles", self.moves + 1, MAX_MOVES), board)
