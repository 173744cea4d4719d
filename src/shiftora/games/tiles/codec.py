"""The tiles' board on the wire: one integer, in which cell `i` is the nibble at bit `4i`."""

from shiftora.games.tiles.rules import Board


def pack_board(board: Board) -> int:
    return sum(tile << 4 * cell for cell, tile in enumerate(board))


def unpack_board(packed: int) -> Board:
    return tuple(packed >> 4 * cell & 0xF for cell in range(9))
