"""A Sudoku board on the wire.

A board is two integers, for cells 0-44 and 45-80. A cell is five bits, lowest first: four for the
digit, then one that is set for a given.
"""

from collections.abc import Sequence

from shiftora.games.sudoku.grid import Grid

GIVEN = 0x10
_WORD_CELLS = (45, 36)
_BASE_32 = bytes.maketrans(bytes(range(32)), b"0123456789abcdefghijklmnopqrstuv")
_GIVEN_FLAGS = bytes.maketrans(bytes(range(1, 16)), bytes([GIVEN] * 15))


def pack_board(givens: Grid, board: Grid) -> tuple[int, int]:
    digits = _five_bit_fields(bytes(board))
    flags = _five_bit_fields(bytes(givens).translate(_GIVEN_FLAGS))
    high, low = divmod(digits | flags, 1 << 5 * _WORD_CELLS[0])
    return low, high


def _five_bit_fields(cells: bytes) -> int:
    """Five bits a cell is a number in base 32, which `int` reads far faster than a loop."""
    return int(cells.translate(_BASE_32)[::-1], 32)


def unpack_board(words: Sequence[int]) -> tuple[Grid, Grid]:
    """The givens and the board."""
    cells = unpack_cells(words)
    givens = tuple(cell & 0xF if cell & GIVEN else 0 for cell in cells)
    return givens, tuple(cell & 0xF for cell in cells)


def unpack_cells(words: Sequence[int]) -> list[int]:
    """Each cell's five bits. Any bits outside the cells are left out."""
    sizes = zip(words, _WORD_CELLS, strict=True)
    return [word >> 5 * index & 0x1F for word, size in sizes for index in range(size)]
