"""Sudoku as the contract plays it. Rows and columns are 0-8, and a cell is `9 * row + col`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from shiftora.games.refusal import OutOfTurn, Refusal, counted, require_fresh
from shiftora.games.sudoku.codec import GIVEN, pack_board, unpack_board, unpack_cells
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid, cell_name, conflicting_peer

Placement = tuple[int, int]
"""A cell and the digit written in it."""

MAX_PLACEMENTS = 256
# Narrower than their ABI types: the counters share two storage slots with the board.
MAX_ROUND = 2**45 - 1
MAX_MOVES = 2**31 - 1


def pack_placements(placements: Iterable[Placement]) -> bytes:
    return bytes(byte for placement in placements for byte in placement)


def unpack_placements(packed: bytes) -> list[Placement]:
    if len(packed) % 2 or len(packed) > 2 * MAX_PLACEMENTS:
        raise Refusal(
            "sudoku: bad length", f"a batch is two bytes a placement, at most {MAX_PLACEMENTS}"
        )
    return list(zip(packed[::2], packed[1::2], strict=True))


@dataclass(frozen=True, slots=True)
class Sudoku:
    """One wallet's Sudoku. The default value is the unstarted game."""

    round: int = 0
    moves: int = 0
    givens: Grid = EMPTY_GRID
    board: Grid = EMPTY_GRID

    @property
    def solved(self) -> bool:
        """A full board is solved, because a conflict is never written."""
        return 0 not in self.board

    @property
    def active(self) -> bool:
        return self.round > 0 and not self.solved

    def init_game(self, puzzle: Sequence[int]) -> Self:
        if self.round > 0:
            raise Refusal("sudoku: already started", "reset starts the next round")
        return self.reset(puzzle)

    def reset(self, puzzle: Sequence[int]) -> Self:
        if len(puzzle) != 81:
            raise Refusal("sudoku: bad length", f"a puzzle has 81 cells, not {len(puzzle)}")
        board = list(EMPTY_GRID)
        for cell, digit in enumerate(puzzle):
            if digit != 0:
                _write(board, cell, digit)
        if 0 not in board:
            raise Refusal("sudoku: no empty cell", "the puzzle is already complete")
        return type(self)(
            counted("sudoku", self.round + 1, MAX_ROUND), 0, tuple(board), tuple(board)
        )

    def start(self, board: Sequence[int]) -> Self:
        givens, digits = _unpacked(board)
        if givens != digits:
            raise Refusal("sudoku: bad value", "every digit of a puzzle must be flagged as a given")
        return self.reset(givens)

    def submit_value(self, row: int, col: int, digit: int) -> Self:
        return self.place(row, col, digit, self.round, self.moves)

    def place(
        self, row: int, col: int, digit: int, expected_round: int, expected_moves: int
    ) -> Self:
        self._require_turn(expected_round, expected_moves)
        if not (0 <= row < 9 and 0 <= col < 9):
            raise Refusal("sudoku: bad cell", "there are nine rows and nine columns")
        return self._after(self.board, [(9 * row + col, digit)], moves=1)

    def place_many(self, placements: bytes, expected_round: int, expected_moves: int) -> Self:
        self._require_turn(expected_round, expected_moves)
        batch = unpack_placements(placements)
        if not batch:
            raise Refusal("sudoku: bad length", "a batch needs at least one placement")
        return self._after(self.board, batch, moves=len(batch))

    def replay(self, placements: bytes, expected_round: int, expected_moves: int) -> Self:
        self._require_turn(expected_round, expected_moves)
        return self._after(self.givens, unpack_placements(placements), moves=1)

    def set_board(
        self, board: Sequence[int], position: int, expected_round: int, expected_moves: int
    ) -> Self:
        """`position` is only logged; the timeline gives it its meaning."""
        self._require_turn(expected_round, expected_moves)
        for cell, (given, bits) in enumerate(zip(self.givens, unpack_cells(board), strict=True)):
            if given and bits != GIVEN | given:
                raise Refusal("sudoku: fixed cell", f"{cell_name(cell)} is a given")
            if not given and bits & GIVEN:
                raise Refusal("sudoku: fixed cell", f"{cell_name(cell)} cannot become a given")
        _, digits = _unpacked(board)
        own = [(cell, digit) for cell, digit in enumerate(digits) if digit != self.givens[cell]]
        return self._after(self.givens, own, moves=1)

    def _require_turn(self, expected_round: int, expected_moves: int) -> None:
        if self.round == 0:
            raise OutOfTurn("sudoku: not started", "start a puzzle first")
        if self.solved:
            raise OutOfTurn("sudoku: solved", "start a puzzle for a new round")
        require_fresh("sudoku", (self.round, self.moves), (expected_round, expected_moves))

    def _after(self, start: Grid, placements: list[Placement], moves: int) -> Self:
        board = list(start)
        for cell, digit in placements:
            if cell >= 81:
                raise Refusal("sudoku: bad cell", f"cell {cell} is off the board")
            if self.givens[cell]:
                raise Refusal("sudoku: fixed cell", f"{cell_name(cell)} is a given")
            _write(board, cell, digit)
        total = counted("sudoku", self.moves + moves, MAX_MOVES)
        return type(self)(self.round, total, self.givens, tuple(board))


def _unpacked(words: Sequence[int]) -> tuple[Grid, Grid]:
    """The givens and the digits of a packed board, if every bit of it has a meaning."""
    givens, digits = unpack_board(words)
    if max(digits) > 9:
        raise Refusal("sudoku: bad value", f"{max(digits)} is not a digit from 1 to 9")
    if pack_board(givens, digits) != tuple(words):
        raise Refusal("sudoku: bad value", "a bit is set outside the cells, or in an empty one")
    return givens, digits


def _write(board: list[int], cell: int, digit: int) -> None:
    if not 1 <= digit <= 9:
        raise Refusal("sudoku: bad value", f"{digit} is not a digit from 1 to 9")
    peer = conflicting_peer(board, cell, digit)
    if peer is not None:
        raise Refusal(
            "sudoku: conflict", f"{digit} at {cell_name(cell)} repeats the one at {cell_name(peer)}"
        )
    board[cell] = digit
