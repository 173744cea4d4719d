"""Solving as a person does, with no guess: the source of hints and the measure of difficulty."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from shiftora.games.sudoku.grid import BOXES, COLUMNS, PEERS, ROWS, UNITS

_DIGITS = range(1, 10)
_BOXES_FIRST = (*range(18, 27), *range(18))  # where people look first
_CROSSINGS = [
    (set(box) & set(line), set(box) - set(line), set(line) - set(box))
    for box in BOXES
    for line in ROWS + COLUMNS
    if set(box) & set(line)
]


class Single(NamedTuple):
    """A forced digit: the only place for it in `unit` or, with no unit, the cell's only digit."""

    cell: int
    digit: int
    unit: int | None = None


class Notes:
    """The candidates of each empty cell. A filled cell has none."""

    def __init__(self, grid: Sequence[int]) -> None:
        self.candidates = [
            set() if grid[cell] else set(_DIGITS) - {grid[peer] for peer in PEERS[cell]}
            for cell in range(81)
        ]

    def naked_singles(self) -> Iterator[Single]:
        for cell, digits in enumerate(self.candidates):
            if len(digits) == 1:
                yield Single(cell, min(digits))

    def hidden_singles(self) -> Iterator[Single]:
        for unit in _BOXES_FIRST:
            for digit, cells in sorted(self._places(UNITS[unit]).items()):
                if len(cells) == 1 and digit in self.candidates[cells[0]]:
                    yield Single(cells[0], digit, unit)

    def fill_naked_singles(self) -> bool:
        return self._fill(self.naked_singles())

    def fill_hidden_singles(self) -> bool:
        return self._fill(self.hidden_singles())

    def strike_locked_candidates(self) -> bool:
        """A digit that a box confines to one line leaves the rest of the line, and the reverse."""
        struck = False
        for shared, box, line in _CROSSINGS:
            here = self._digits(shared)
            struck |= self._strike(here - self._digits(box), line)
            struck |= self._strike(here - self._digits(line), box)
        return struck

    def strike_pairs(self) -> bool:
        """Where two digits must fill two cells of a unit, neither mixes with any other."""
        struck = False
        for unit in UNITS:
            empty = {cell for cell in unit if self.candidates[cell]}
            for pair in map(set, combinations(empty, 2)):
                if len(naked := self._digits(pair)) == 2:
                    struck |= self._strike(naked, empty - pair)
                elif len(hidden := naked - self._digits(empty - pair)) == 2:
                    struck |= self._strike(naked - hidden, pair)
        return struck

    def _places(self, cells: Sequence[int]) -> dict[int, list[int]]:
        places: dict[int, list[int]] = {}
        for cell in cells:
            for digit in self.candidates[cell]:
                places.setdefault(digit, []).append(cell)
        return places

    def _digits(self, cells: set[int]) -> set[int]:
        return set().union(*(self.candidates[cell] for cell in cells))

    def _fill(self, singles: Iterator[Single]) -> bool:
        filled = False
        for cell, digit, _ in singles:
            self.candidates[cell].clear()
            for peer in PEERS[cell]:
                self.candidates[peer].discard(digit)
            filled = True
        return filled

    def _strike(self, digits: set[int], cells: set[int]) -> bool:
        holders = [cell for cell in cells if not digits.isdisjoint(self.candidates[cell])]
        for cell in holders:
            self.candidates[cell] -= digits
        return bool(holders)


Technique = Callable[[Notes], bool]
"""One kind of reasoning, applied across the grid. True if it made progress."""


def yields_to(grid: Sequence[int], techniques: Sequence[Technique]) -> bool:
    """Whether the techniques alone finish a grid that has a solution."""
    notes = Notes(grid)
    while any(technique(notes) for technique in techniques):
        pass
    return not any(notes.candidates)
