"""The next digit of a game, and the reason for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from shiftora.games.sudoku.conflicts import conflicts
from shiftora.games.sudoku.grid import Grid, cell_name, unit_name
from shiftora.games.sudoku.reasoning import Notes
from shiftora.games.sudoku.solver import solutions

Kind = Literal["hidden_single", "naked_single", "from_solution", "dead_end", "unsolvable", "solved"]


@dataclass(frozen=True, slots=True)
class Hint:
    kind: Kind
    text: str
    position: int | None
    """The last position that still had a solution: the current one, except at a dead end."""
    cell: int | None = None
    digit: int | None = None

    def as_json(self) -> dict[str, object]:
        """Rows and columns count from 1."""
        return {
            "kind": self.kind,
            "row": None if self.cell is None else self.cell // 9 + 1,
            "column": None if self.cell is None else self.cell % 9 + 1,
            "digit": self.digit,
            "position": self.position,
            "text": self.text,
        }


def hint(positions: Sequence[Grid]) -> Hint:
    """A hint for the last of a game's grids. The first is the givens, at position 0."""
    board, position = positions[-1], len(positions) - 1
    found = solutions(board)
    if not found:
        return _way_back(positions)
    if 0 not in board:
        return Hint("solved", "The puzzle is solved.", position)

    notes = Notes(board)
    for cell, digit, unit in chain(notes.hidden_singles(), notes.naked_singles()):
        place = f"Place {digit} at {cell_name(cell)}"
        if unit is None:
            text = f"{place}: every other digit is already in its row, column or box."
            return Hint("naked_single", text, position, cell, digit)
        text = f"{place}: {digit} fits only here in {unit_name(unit)}."
        return Hint("hidden_single", text, position, cell, digit)

    empty = (cell for cell in range(81) if not board[cell])
    cell = min(empty, key=lambda cell: len(notes.candidates[cell]))
    source = "The solution" if len(found) == 1 else "One of several solutions"
    text = f"No single is forced. {source} has {found[0][cell]} at {cell_name(cell)}."
    return Hint("from_solution", text, position, cell, found[0][cell])


def _way_back(positions: Sequence[Grid]) -> Hint:
    # Not a bisection: overwriting a wrong digit brings a solution back.
    for position in reversed(range(len(positions) - 1)):
        if solutions(positions[position], limit=1):
            text = (
                "The placements so far leave no solution. "
                f"The last position that had one is {position}"
                f"{'' if position else ', the givens'}."
            )
            return Hint("dead_end", text, position)
    cause = "".join(f": {conflict}" for conflict in conflicts(positions[0])[:1])
    return Hint("unsolvable", f"The givens have no solution{cause}.", None)
