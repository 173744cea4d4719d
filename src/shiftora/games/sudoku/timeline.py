"""A Sudoku round's placements in order, and the position among them that undo and redo move."""

from collections.abc import Iterable, Iterator
from typing import Self

from shiftora.games.game import Action, Game
from shiftora.games.sudoku.codec import GIVEN, unpack_cells
from shiftora.games.sudoku.grid import EMPTY_GRID, Grid
from shiftora.games.sudoku.rules import MAX_PLACEMENTS, Placement, Sudoku, unpack_placements

_SPARE = MAX_PLACEMENTS - 81 + 1
"""How many lengths a batch can have once it holds a whole board."""


class Timeline:
    """Built up event by event, so it is the one value here that changes in place."""

    def __init__(self) -> None:
        self.placements: list[Placement] = []
        self.position = 0
        # The player's digits now, and the digit that each placement wrote over. With these, an
        # undo is one step back, however long the history is.
        self._digits = list(EMPTY_GRID)
        self._overwritten: list[int] = []

    @classmethod
    def of(cls, actions: Iterable[Action]) -> Self:
        """The timeline of the last round among the writes that a wallet's events name."""
        line = cls()
        for action in actions:
            match action:
                case ("reset", _):
                    line = cls()
                case ("place", (row, col, digit, *_)):
                    line.place([(9 * row + col, digit)])
                case ("place_many", (placements, *_)):
                    line.place(unpack_placements(placements))
                case ("replay", (placements, *_)):
                    line.replay(unpack_placements(placements))
                case ("set_board", (board, position, *_)):
                    own = (0 if cell & GIVEN else cell for cell in unpack_cells(board))
                    line.set_board(tuple(own), position)
        return line

    def place(self, placements: Iterable[Placement]) -> None:
        """A new placement drops the redo tail."""
        for cell, digit in placements:
            self.placements[self.position :] = [(cell, digit)]
            self._overwritten[self.position :] = [self._digits[cell]]
            self._digits[cell] = digit
            self.position += 1

    def replay(self, placements: list[Placement]) -> None:
        """Move to the position that a replay spells; if it spells none, it becomes the history."""
        position = self._spelled_by(placements)
        self._move_to(position or 0)
        if position is None:
            self.place(placements)

    def set_board(self, digits: Grid, position: int) -> None:
        """Move to `position` if the player's digits there are these. Otherwise they are new."""
        if position <= len(self.placements) and self.digits_at(position) == digits:
            self._move_to(position)
            return
        if any(old and not new for old, new in zip(self._digits, digits, strict=True)):
            self._move_to(0)
            self.placements, self._overwritten = [], []
        self.place([(cell, new) for cell, new in enumerate(digits) if new != self._digits[cell]])

    def digits_at(self, position: int) -> Grid:
        """The board at a position, less its givens."""
        digits = list(self._digits)
        for undone in reversed(range(position, self.position)):
            digits[self.placements[undone][0]] = self._overwritten[undone]
        for cell, digit in self.placements[self.position : position]:
            digits[cell] = digit
        return tuple(digits)

    def batch_for(self, position: int) -> list[Placement]:
        """The placements that make `replay` go to a position."""
        return self.placements[:position]

    def grids(self, givens: Grid) -> Iterator[Grid]:
        """The board at each position up to the current one."""
        board = list(givens)
        yield givens
        for cell, digit in self.placements[: self.position]:
            board[cell] = digit
            yield tuple(board)

    def _spelled_by(self, batch: list[Placement]) -> int | None:
        return len(batch) if self.placements[: len(batch)] == batch else None

    def _move_to(self, position: int) -> None:
        self._digits, self.position = list(self.digits_at(position)), position


class PaddedTimeline(Timeline):
    """The timeline on the first build, where only `replay` can jump, and it has no `position`.

    Past 256 placements a batch cannot hold the history, so it is each cell's last digit, in cell
    order. Many positions can share that board, so its last placement is repeated `position % 176`
    times to say which.
    """

    def batch_for(self, position: int) -> list[Placement]:
        if position <= MAX_PLACEMENTS:
            return super().batch_for(position)
        board = [(cell, digit) for cell, digit in enumerate(self.digits_at(position)) if digit]
        return board + board[-1:] * (position % _SPARE)

    def _spelled_by(self, batch: list[Placement]) -> int | None:
        first = MAX_PLACEMENTS + 1
        first += (len(batch) - len(dict(batch)) - first) % _SPARE
        beyond = range(first, len(self.placements) + 1, _SPARE)
        for position in sorted([len(batch), *beyond], key=lambda n: abs(n - self.position)):
            if position <= len(self.placements) and self.batch_for(position) == batch:
                return position
        return None


def timeline_of(game: Game[Sudoku], actions: Iterable[Action]) -> Timeline:
    """A wallet's timeline, by the conventions of the build that it plays on."""
    return (Timeline if "set_board" in game.writes else PaddedTimeline).of(actions)
