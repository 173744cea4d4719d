"""One game's cells and units, and the barrier between the waves of a cascade."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from shiftora.errors import Refused
from shiftora.games.sudoku.grid import Grid, cell_name, conflicting_peer
from shiftora.practice.actors import Cell, Unit
from shiftora.practice.ledger import Ledger
from shiftora.practice.messages import DIGITS_IN, Contradiction, NoPlace, Place, Source


class Status(StrEnum):
    IN_PROGRESS = "InProgress"
    SOLVED = "Solved"
    CONTRADICTED = "Contradicted"


class SettledWave(NamedTuple):
    placements: tuple[Place, ...]
    candidates: tuple[int, ...]
    """Every cell's mask afterwards."""


@dataclass(frozen=True, slots=True)
class Cascade:
    """What the givens or one move led to: the waves, and the board that they left."""

    waves: tuple[SettledWave, ...]
    """The first holds the givens or the move, and the rest hold deductions."""

    grid: Grid
    sources: tuple[Source | None, ...]
    contradiction: Contradiction | None

    @property
    def deductions(self) -> int:
        return sum(len(wave.placements) for wave in self.waves[1:])

    @property
    def state(self) -> Status:
        if self.contradiction is not None:
            return Status.CONTRADICTED
        return Status.IN_PROGRESS if 0 in self.grid else Status.SOLVED

    def candidates(self, cell: int) -> tuple[int, ...]:
        return DIGITS_IN[self.waves[-1].candidates[cell]]

    def changed_by(self, cell: int, digit: int) -> bool:
        """True if the move is accepted here, False if the cell holds that digit, or `Refused`."""
        if self.contradiction is not None:
            raise Refused(f"{self.contradiction}; step back first", reason="contradicted")
        if self.grid[cell] == digit:
            return False
        if self.grid[cell]:
            raise Refused(f"{cell_name(cell)} already holds {self.grid[cell]}", reason="filled")
        peer = conflicting_peer(self.grid, cell, digit)
        if peer is not None:
            raise Refused(
                f"{digit} is not a candidate at {cell_name(cell)}: {cell_name(peer)} holds it",
                reason="not a candidate",
            )
        return True


class Board:
    """A fresh grid. After an error its cells are part-way through a wave, so discard it."""

    def __init__(self, ledger: Ledger, deductions: bool = True) -> None:
        self._ledger = ledger
        self._deductions = deductions
        self._cells = [Cell(index) for index in range(81)]
        self._actors: list[Cell | Unit] = [*self._cells, *(Unit(index) for index in range(27))]

    async def start(self, givens: Grid) -> Cascade:
        """Place givens that do not conflict, all in one wave."""
        return await self._cascade(Place(c, d, Source.GIVEN) for c, d in enumerate(givens) if d)

    async def move(self, cell: int, digit: int) -> Cascade:
        """Place a move that `Cascade.changed_by` accepted."""
        return await self._cascade([Place(cell, digit, Source.MOVE)])

    async def _cascade(self, first: Iterable[Place]) -> Cascade:
        cells, placements, waves = self._cells, tuple(first), []
        while True:
            wave = await self._ledger.settle(self._actors, placements)
            waves.append(SettledWave(placements, tuple([cell.candidates for cell in cells])))
            if wave.contradictions or not self._deductions:
                break
            if not (placements := self._release(wave.deductions)):
                break
        return Cascade(
            tuple(waves),
            tuple([cell.digit for cell in cells]),
            tuple([cell.source for cell in cells]),
            min(wave.contradictions, key=lambda c: (isinstance(c, NoPlace), c), default=None),
        )

    def _release(self, deductions: set[Place]) -> tuple[Place, ...]:
        """The next wave: the deductions in sorted order, less any that clash with an earlier one.

        Two forced deductions clash only on a board with no solution. Placing the first leaves the
        second's cell or unit with nothing, which is the contradiction that gets reported.
        """
        released: list[Place] = []
        taken = [0] * 81
        for deduction in sorted(deductions):
            cell, digit, _ = deduction
            if self._cells[cell].digit or taken[cell]:
                continue
            if conflicting_peer(taken, cell, digit) is None:
                taken[cell] = digit
                released.append(deduction)
        return tuple(released)
