"""The storage layouts of the contracts, to start from states that play cannot reach soon."""

from functools import cache

from eth_utils.crypto import keccak

from shiftora.games.sudoku import codec as sudoku
from shiftora.games.sudoku.rules import Sudoku
from shiftora.games.tiles import codec as tiles
from shiftora.games.tiles.rules import Tiles
from tests.checks import words


@cache
def first_slot(account: str) -> int:
    """Where a wallet's state starts. Each contract has one variable, a map at slot 0."""
    return int.from_bytes(keccak(bytes(words.WORD) + words.account_topic(account)))


def slots(account: str, state: Tiles | Sudoku, second_counter: int = 0) -> dict[int, int]:
    """The storage that holds a state. `second_counter` of a Sudoku's moves go in its slot 1."""
    slot = first_slot(account)
    if isinstance(state, Tiles):
        counters = state.round << 192 | state.moves << 160
        return {
            slot: counters | state.active << 72 | state.empty << 64 | tiles.pack_board(state.board)
        }
    low, high = sudoku.pack_board(state.givens, state.board)
    return {
        slot: state.moves - second_counter << 225 | low,
        slot + 1: second_counter << 225 | state.round << 180 | high,
    }
