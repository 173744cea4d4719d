"""A wallet's two slots.

Its moves are the sum of the two counters, and no view shows how they are split.

bit    255   225     180               0
slot 0 | moves |      cells 0-44       |
slot 1 | moves | round |  cells 45-80  |
"""

from collections.abc import Mapping

from shiftora.games.game import Action, Slots
from shiftora.games.sudoku.codec import pack_board
from shiftora.games.sudoku.rules import Sudoku

_MOVES_AT, _ROUND_AT = 225, 180
_FIRST_SLOTS_ROWS = 5


def pack_slots(state: Sudoku, second_counter: int = 0) -> Slots:
    low, high = pack_board(state.givens, state.board)
    return (
        state.moves - second_counter << _MOVES_AT | low,
        second_counter << _MOVES_AT | state.round << _ROUND_AT | high,
    )


def second_counter_in(held: Mapping[int, int], state: Sudoku) -> int:
    """Either slot tells. A count that the state cannot have gives the nearest that it can."""
    count = held[1] >> _MOVES_AT if 1 in held else state.moves - (held.get(0, 0) >> _MOVES_AT)
    return min(max(count, 0), state.moves)


def second_counter_after(
    build: int, counter: int, action: Action, before: Sudoku, after: Sudoku
) -> int:
    if after.round != before.round:
        return 0
    if build > 1:  # it counts in slot 1, unless slot 0 changes anyway
        cells = slice(9 * _FIRST_SLOTS_ROWS)
        in_second = after.board[cells] == before.board[cells]
    elif action.function in ("place", "submit_value"):  # in the slot of the cell
        in_second = action.args[0] >= _FIRST_SLOTS_ROWS
    else:  # the first build's batches gather all the moves in slot 0
        return 0
    return counter + (after.moves - before.moves) * in_second
