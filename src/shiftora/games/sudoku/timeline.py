"""A Sudoku round's placements in order, and the position among them that undo and redo move."""

from collections.abc import Iterable, Iterator

from shiftora.games.game import Action
from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.rules import MAX_PLACEMENTS, Placement, unpack_placements

_SPARE = MAX_PLACEMENTS - 81 + 1
"""How many lengths a batch can have once it holds a whole board."""


class Timeline:
    """Built up event by event, so it is the one value here that changes in place."""

    def __init__(self) -> None:
        self.placements: list[Placement] = []
        self.position = 0

    @classmethod
    def of(cls, actions: Iterable[Action]) -> "Timeline":
        """The timeline of the last round among a wallet's writes."""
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
        return line

    def place(self, placements: Iterable[Placement]) -> None:
        """New placements drop the redo tail."""
        self.placements[self.position :] = placements
        self.position = len(self.placements)

    def replay(self, placements: list[Placement]) -> None:
        """Move to the position that a replay spells; if it spells none, it becomes the history."""
        first = MAX_PLACEMENTS + 1
        first += (len(placements) - len(dict(placements)) - first) % _SPARE
        beyond = range(first, len(self.placements) + 1, _SPARE)
        for position in sorted([len(placements), *beyond], key=lambda n: abs(n - self.position)):
            if position <= len(self.placements) and self.batch_for(position) == placements:
                self.position = position
                return
        self.placements, self.position = list(placements), len(placements)

    def batch_for(self, position: int) -> list[Placement]:
        """The placements that make `replay` go to a position: the history up to it, if that fits.

        Past 256 placements the batch is each cell's last digit, in cell order. Many positions can
        share that board, so its last placement is repeated `position % 176` times to say which.
        """
        prefix = self.placements[:position]
        if position <= MAX_PLACEMENTS:
            return prefix
        board = sorted(dict(prefix).items())
        return board + board[-1:] * (position % _SPARE)

    def grids(self, givens: Grid) -> Iterator[Grid]:
        """The board at each position up to the current one."""
        board = list(givens)
        yield givens
        for cell, digit in self.placements[: self.position]:
            board[cell] = digit
            yield tuple(board)
