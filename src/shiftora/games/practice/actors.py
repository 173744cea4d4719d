"""The cell and the unit. Each knows only its own state and the messages that reach it.

Both only ever lose possibilities, so a wave leaves them the same in whatever order it arrives.
A transport may deliver before `send` returns: each updates itself first and sends last.
"""

from shiftora.games.practice.messages import (
    ALL_DIGITS,
    DIGITS_IN,
    UNIT_ADDRESSES,
    Body,
    CandidatesLost,
    Fill,
    Filled,
    NoCandidate,
    NoPlace,
    Outbox,
    Source,
)
from shiftora.games.sudoku.grid import UNITS

_UNITS_OF = tuple(
    tuple(address for address, unit in zip(UNIT_ADDRESSES, UNITS, strict=True) if cell in unit)
    for cell in range(81)
)
_OTHER_CELLS = tuple({cell: tuple(c for c in unit if c != cell) for cell in unit} for unit in UNITS)
_CELL_MASKS = tuple(sum(1 << cell for cell in unit) for unit in UNITS)


class Cell:
    __slots__ = ("candidates", "digit", "index", "source")

    def __init__(self, index: int) -> None:
        self.index = index
        self.digit = 0
        self.source: Source | None = None
        self.candidates = ALL_DIGITS
        """A filled cell has none."""

    def receive(self, body: Body, outbox: Outbox) -> None:
        if isinstance(body, Filled):
            if self.candidates >> body.digit & 1:
                self._drop(body.digit, outbox)
        elif isinstance(body, Fill):
            self._fill(body.digit, body.source, outbox)

    def _fill(self, digit: int, source: Source, outbox: Outbox) -> None:
        others = self.candidates & ~(1 << digit)
        self.digit, self.source, self.candidates = digit, source, 0
        outbox.send(_UNITS_OF[self.index], Filled(self.index, digit))
        if others:
            outbox.send(_UNITS_OF[self.index], CandidatesLost(self.index, others))

    def _drop(self, digit: int, outbox: Outbox) -> None:
        self.candidates ^= 1 << digit
        left = DIGITS_IN[self.candidates]
        if not left:
            outbox.contradictions.add(NoCandidate(self.index))
        elif len(left) == 1:
            outbox.deductions.add(Fill(self.index, left[0], Source.DEDUCTION))
        outbox.send(_UNITS_OF[self.index], CandidatesLost(self.index, 1 << digit))


class Unit:
    __slots__ = ("index", "places")

    def __init__(self, index: int) -> None:
        self.index = index
        self.places = [_CELL_MASKS[index]] * 10
        """By digit, a mask of the cells that hold it or still could."""

    def receive(self, body: Body, outbox: Outbox) -> None:
        if isinstance(body, CandidatesLost):
            for digit in DIGITS_IN[body.digits]:
                left = self.places[digit] = self.places[digit] & ~(1 << body.cell)
                if not left:
                    outbox.contradictions.add(NoPlace(self.index, digit))
                elif left.bit_count() == 1:
                    outbox.deductions.add(Fill(left.bit_length() - 1, digit, Source.DEDUCTION))
        else:
            outbox.send(_OTHER_CELLS[self.index][body.cell], body)
