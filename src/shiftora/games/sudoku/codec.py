"""A Sudoku board on the wire.

A board is two integers, for cells 0-44 and 45-80. A cell is five bits, lowest first: four for the
digit, then one that is set for a given.
"""

from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.rules import Sudoku

_LOW_CELLS = 45
_GIVEN = 0x10
_BASE_32 = bytes.maketrans(bytes(range(32)), b"0123456789abcdefghijklmnopqrstuv")
_GIVEN_FLAGS = bytes.maketrans(bytes(range(1, 16)), bytes([_GIVEN] * 15))


def pack_board(state: Sudoku) -> tuple[int, int]:
    digits = _five_bit_fields(bytes(state.board))
    flags = _five_bit_fields(bytes(state.givens).translate(_GIVEN_FLAGS))
    high, low = divmod(digits | flags, 1 << 5 * _LOW_CELLS)
    return low, high


def _five_bit_fields(cells: bytes) -> int:
    """Five bits a cell is a number in base 32, which `int` reads far faster than a loop."""
    return int(cells.translate(_BASE_32)[::-1], 32)


def unpack_board(low: int, high: int) -> tuple[Grid, Grid]:
    """The givens and the board."""
    packed = low | high << 5 * _LOW_CELLS
    cells = [packed >> 5 * cell & 0x1F for cell in range(81)]
    givens = tuple(cell & 0xF if cell & _GIVEN else 0 for cell in cells)
    return givens, tuple(cell & 0xF for cell in cells)
