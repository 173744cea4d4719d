"""What cells and units say to each other, and where they say it.

An address is a cell, 0-80, or a unit, 81-107. A set of digits is a mask with bit `d` for digit `d`.
"""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, Protocol

from shiftora.games.sudoku.grid import cell_name, unit_name

CELL_ADDRESSES = range(81)
UNIT_ADDRESSES = range(81, 108)
ADDRESSES = range(108)

ALL_DIGITS = 0b11_1111_1110
DIGITS_IN = tuple(tuple(d for d in range(1, 10) if mask >> d & 1) for mask in range(1 << 10))
"""The digits of each mask, in order."""


class Source(StrEnum):
    GIVEN = "Given"
    MOVE = "Move"
    DEDUCTION = "Deduction"


class Fill(NamedTuple):
    """The command to a cell: place a given, a move or a deduction."""

    cell: int
    digit: int
    source: Source


class Filled(NamedTuple):
    """The event that a cell tells its units, and that they forward to their other cells."""

    cell: int
    digit: int


class CandidatesLost(NamedTuple):
    """The event that tells a cell's units which digits it can no longer hold."""

    cell: int
    digits: int


Body = Fill | Filled | CandidatesLost


class Message(NamedTuple):
    """A body on its way to one address. `wave` and `serial` together are the message's id."""

    wave: int
    serial: int
    address: int
    body: Body


class NoCandidate(NamedTuple):
    cell: int

    def __str__(self) -> str:
        return f"{cell_name(self.cell)} has no candidate left"


class NoPlace(NamedTuple):
    unit: int
    digit: int

    def __str__(self) -> str:
        return f"{self.digit} has no place left in {unit_name(self.unit)}"


Contradiction = NoCandidate | NoPlace


class Outbox(Protocol):
    """All that a cell or a unit can do to the world."""

    deductions: set[Fill]
    """Held at the barrier until the wave has settled."""

    contradictions: set[Contradiction]

    def send(self, addresses: Iterable[int], body: Body) -> None: ...
