"""One game's cells and units, and the barrier between the waves of a cascade."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from shiftora.errors import Refused
from shiftora.games.practice.actors import Cell, Unit
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.messages import DIGITS_IN, Contradiction, Fill, NoPlace, Source
from shiftora.games.practice.moves import ERASE
from shiftora.games.sudoku.grid import PEERS, Grid, cell_name, conflicting_peer
from shiftora.games.sudoku.rules import Placement


class Status(StrEnum):
    IN_PROGRESS = "InProgress"
    SOLVED = "Solved"
    CONTRADICTED = "Contradicted"


class SettledWave(NamedTuple):
    placements: tuple[Fill, ...]
    candidates: tuple[int, ...]
    """Every cell's mask afterwards."""


@dataclass(frozen=True, slots=True)
class Cascade:
    """What the givens or one move led to: the waves, and the board that they left."""

    waves: tuple[SettledWave, ...]
    """The first holds the move, or all that a fresh grid starts with. The rest hold deductions."""

    written: tuple[Placement, ...]
    """The cells that the player has filled, the oldest first; `ERASE` in one emptied since."""

    grid: Grid
    sources: tuple[Source | None, ...]
    contradiction: Contradiction | None

    @property
    def moves(self) -> tuple[Placement, ...]:
        """The player's digits that are on the board, the oldest first."""
        return tuple(move for move in self.written if move[1] != ERASE)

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

    def own_digits(self) -> Grid:
        """The grid without its deductions."""
        pairs = zip(self.grid, self.sources, strict=True)
        return tuple(0 if source is Source.DEDUCTION else digit for digit, source in pairs)

    def holds_move(self, cell: int) -> bool:
        return self.sources[cell] is Source.MOVE

    def corrected_by(self, cell: int, digit: int) -> bool:
        """Whether a move is a correction.

        Erasing a digit and then typing another does what typing over it would have done.
        """
        ordinary = self.contradiction is None and digit in self.candidates(cell)
        refills = (cell, ERASE) in self.written and not ordinary
        return digit == ERASE or self.holds_move(cell) or refills

    def changed_by(self, cell: int, digit: int, replace: bool = False) -> bool:
        """True if the move is accepted here, False if it changes nothing, or `Refused`.

        A correction with a digit needs `replace`.
        """
        correcting = digit == ERASE or (replace and self.corrected_by(cell, digit))
        if self.contradiction is not None and not correcting:
            advice = "correct a digit, or step back first"
            raise Refused(f"{self.contradiction}; {advice}", reason="contradicted")
        if self.grid[cell] == digit:
            return False
        if not correcting:
            if self.grid[cell]:
                raise Refused(f"{cell_name(cell)} already holds {self.grid[cell]}", reason="filled")
            _require_candidate(self.grid, cell, digit)
        elif digit != ERASE:
            cells = list(dict(self.written))
            later = cells[cells.index(cell) :]
            earlier = [0 if c in later else held for c, held in enumerate(self.own_digits())]
            _require_candidate(earlier, cell, digit)
        elif not self.holds_move(cell):
            what = "is a given" if self.sources[cell] is Source.GIVEN else "is a deduction"
            raise Refused(f"{cell_name(cell)} {what}; only a move is erased", reason="not a move")
        return True

    def written_after(self, cell: int, digit: int) -> tuple[Placement, ...]:
        """After a correction, which empties the cells that repeat its digit."""
        written = dict(self.written) | {cell: digit}
        return tuple(
            (c, ERASE if d == digit and c in PEERS[cell] else d) for c, d in written.items()
        )


def _require_candidate(grid: Sequence[int], cell: int, digit: int) -> None:
    peer = conflicting_peer(grid, cell, digit)
    if peer is not None:
        raise Refused(
            f"{digit} is not a candidate at {cell_name(cell)}: {cell_name(peer)} holds it",
            reason="not a candidate",
        )


class Board:
    """A fresh grid. After an error its cells are part-way through a wave, so discard it."""

    def __init__(self, ledger: Ledger, deductions: bool = True) -> None:
        self._ledger = ledger
        self._deductions = deductions
        self._written: tuple[Placement, ...] = ()
        self._cells = [Cell(index) for index in range(81)]
        self._actors: list[Cell | Unit] = [*self._cells, *(Unit(index) for index in range(27))]

    async def start(self, givens: Grid, written: tuple[Placement, ...] = ()) -> Cascade:
        """Place givens and moves that do not conflict, all in one wave."""
        self._written = written
        return await self._cascade(
            [Fill(cell, digit, Source.GIVEN) for cell, digit in enumerate(givens) if digit]
            + [Fill(cell, digit, Source.MOVE) for cell, digit in written if digit != ERASE]
        )

    async def move(self, cell: int, digit: int) -> Cascade:
        """Place a move that `Cascade.changed_by` accepted."""
        self._written = (*(move for move in self._written if move[0] != cell), (cell, digit))
        return await self._cascade([Fill(cell, digit, Source.MOVE)])

    async def _cascade(self, first: Iterable[Fill]) -> Cascade:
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
            self._written,
            tuple([cell.digit for cell in cells]),
            tuple([cell.source for cell in cells]),
            min(wave.contradictions, key=lambda c: (isinstance(c, NoPlace), c), default=None),
        )

    def _release(self, deductions: set[Fill]) -> tuple[Fill, ...]:
        """The next wave: the deductions in sorted order, less any that clash with an earlier one.

        Two forced deductions clash only on a board with no solution. Placing the first leaves the
        second's cell or unit with nothing, which is the contradiction that gets reported.
        """
        released: list[Fill] = []
        taken = [0] * 81
        for deduction in sorted(deductions):
            cell, digit, _ = deduction
            if self._cells[cell].digit or taken[cell]:
                continue
            if conflicting_peer(taken, cell, digit) is None:
                taken[cell] = digit
                released.append(deduction)
        return tuple(released)
