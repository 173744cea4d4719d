"""Solving as a person does, with no guess: the source of hints and the measure of difficulty."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, combinations, product
from typing import Literal, NamedTuple

from shiftora.games.sudoku.grid import PEERS, UNITS

Marks = set[tuple[int, int]]
"""Candidates, each as a cell and a digit."""

_DIGITS = frozenset(range(1, 10))
_BOXES_FIRST = (*range(18, 27), *range(18))  # where people look first
_CROSSINGS = [
    (unit, other, shared, set(UNITS[unit]) - shared, set(UNITS[other]) - shared)
    for unit, other in product(_BOXES_FIRST, repeat=2)
    if len(shared := set(UNITS[unit]) & set(UNITS[other])) == 3
]
"""Each box with each line through it, and the reverse: the cells of both, and of only one."""


class Single(NamedTuple):
    """A forced digit: the only place for it in `unit` or, with no unit, the cell's only digit."""

    cell: int
    digit: int
    unit: int | None = None

    @property
    def premise(self) -> Marks:
        """The candidates whose absence forces it."""
        if self.unit is None:
            return set(product([self.cell], _DIGITS - {self.digit}))
        return set(product(set(UNITS[self.unit]) - {self.cell}, [self.digit]))


class Pattern(NamedTuple):
    """`digits` must lie in `cells` of `unit`, and that rules other candidates out."""

    kind: Literal["locked", "naked_pair", "hidden_pair"]
    digits: set[int]
    cells: set[int]
    unit: int
    premise: Marks
    """The candidates whose absence makes the pattern."""
    struck: Marks
    crossing: int | None = None
    """The unit that a locked digit is confined to."""


class Notes:
    """The candidates of each empty cell. A filled cell has none."""

    def __init__(self, grid: Sequence[int]) -> None:
        self.candidates = [
            set() if grid[cell] else {*_DIGITS} - {grid[peer] for peer in PEERS[cell]}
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

    def locked_candidates(self) -> Iterator[Pattern]:
        """A digit that a box confines to one line leaves the rest of the line, and the reverse."""
        for unit, crossing, shared, rest, beyond in _CROSSINGS:
            for digit in sorted(self._digits(shared) - self._digits(rest)):
                if struck := self._marks(beyond, {digit}):
                    premise = set(product(rest, [digit]))
                    yield Pattern("locked", {digit}, shared, unit, premise, struck, crossing)

    def pairs(self) -> Iterator[Pattern]:
        """Where two digits must fill two cells of a unit, neither mixes with any other."""
        for unit, cells in enumerate(UNITS):
            empty = {cell for cell in cells if self.candidates[cell]}
            for pair in map(set, combinations(sorted(empty), 2)):
                if len(naked := self._digits(pair)) == 2:
                    if struck := self._marks(empty - pair, naked):
                        premise = set(product(pair, _DIGITS - naked))
                        yield Pattern("naked_pair", naked, pair, unit, premise, struck)
                elif len(hidden := naked - self._digits(empty - pair)) == 2:
                    premise = set(product(empty - pair, hidden))
                    struck = self._marks(pair, naked - hidden)
                    yield Pattern("hidden_pair", hidden, pair, unit, premise, struck)

    def strike_locked_candidates(self) -> bool:
        return self._strike_all(self.locked_candidates())

    def strike_pairs(self) -> bool:
        return self._strike_all(self.pairs())

    def strike(self, pattern: Pattern) -> None:
        for cell, digit in pattern.struck:
            self.candidates[cell].remove(digit)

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

    def _marks(self, cells: set[int], digits: set[int]) -> Marks:
        return {(cell, digit) for cell in cells for digit in digits & self.candidates[cell]}

    def _strike_all(self, patterns: Iterator[Pattern]) -> bool:
        struck = False
        for pattern in patterns:
            self.strike(pattern)
            struck = True
        return struck


def next_single(grid: Sequence[int]) -> tuple[list[Pattern], Single] | None:
    """The first forced digit, and the patterns that it takes to see it, in the order of use."""
    notes, found = Notes(grid), []
    while (single := next(chain(notes.hidden_singles(), notes.naked_singles()), None)) is None:
        pattern = next(chain(notes.locked_candidates(), notes.pairs()), None)
        if pattern is None:
            return None
        notes.strike(pattern)
        found.append(pattern)
    needed, premise = [], single.premise
    for pattern in reversed(found):
        if pattern.struck & premise:
            needed.append(pattern)
            premise |= pattern.premise
    return needed[::-1], single


Technique = Callable[[Notes], bool]
"""One kind of reasoning, applied across the grid. True if it made progress."""


def yields_to(grid: Sequence[int], techniques: Sequence[Technique]) -> bool:
    """Whether the techniques alone finish a grid that has a solution."""
    notes = Notes(grid)
    while any(technique(notes) for technique in techniques):
        pass
    return not any(notes.candidates)
