"""Sudoku on the wire.

A board is two integers, for cells 0-44 and 45-80. A cell is five bits, lowest first: four for the
digit, then one that is set for a given.
"""

from typing import ClassVar

from shiftora.evidence.review import GameState
from shiftora.games import words
from shiftora.games.game import Action, Game
from shiftora.games.sudoku.grid import Grid, cell_name, line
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


_GUARDS = ("uint64", "uint32")
_OUTCOME = {"board": "uint256[2]", "moves": "uint32", "solved": "bool"}


class SudokuGame(Game[Sudoku]):
    name = "sudoku"
    contract = "Sudoku"
    writes: ClassVar = {
        "init_game": ("uint8[]",),
        "reset": ("uint8[]",),
        "submit_value": ("uint8", "uint8", "uint8"),
        "place": ("uint8", "uint8", "uint8", *_GUARDS),
        "place_many": ("bytes", *_GUARDS),
        "replay": ("bytes", *_GUARDS),
    }
    events: ClassVar = {
        "Reset": {"round": "uint64", "board": "uint256[2]"},
        "Placed": {"round": "uint64", "row": "uint8", "col": "uint8", "digit": "uint8", **_OUTCOME},
        "PlacedMany": {"round": "uint64", "placements": "bytes", **_OUTCOME},
        "Replayed": {"round": "uint64", "placements": "bytes", **_OUTCOME},
    }
    unstarted = Sudoku()

    def decode_state(self, returned: bytes) -> Sudoku:
        round_, moves, low, high = (words.integer(returned, index) for index in range(4))
        return Sudoku(round_, moves, *unpack_board(low, high))

    def encode_state(self, state: Sudoku) -> bytes:
        return words.encode(state.round, state.moves, *pack_board(state), state.active)

    def store_state(self, state: Sudoku) -> GameState:
        board, givens = line(state.board), line(state.givens)
        return GameState(round=state.round, moves=state.moves, board=board, givens=givens)

    def load_state(self, stored: GameState) -> Sudoku | None:
        givens, board = (tuple(map(int, digits or "")) for digits in (stored.givens, stored.board))
        shaped = len(givens) == len(board) == 81
        return Sudoku(stored.round, stored.moves, givens, board) if shaped else None

    def action_of(self, event: str, data: bytes) -> Action:
        round_ = words.integer(data, 0)
        if event == "Reset":
            givens, _ = unpack_board(words.integer(data, 1), words.integer(data, 2))
            return Action("reset", (givens,))
        if event == "Placed":
            row, col, digit, moves = (words.integer(data, index) for index in (1, 2, 3, 6))
            return Action("place", (row, col, digit, round_, moves - 1))
        placements, moves = words.byte_string(data, 1), words.integer(data, 4)
        if event == "PlacedMany":
            return Action("place_many", (placements, round_, moves - len(placements) // 2))
        return Action("replay", (placements, round_, moves - 1))

    def describe(self, action: Action) -> str:
        match action:
            case ("init_game" | "reset", (puzzle,)):
                return f"start a Sudoku with {_some(sum(map(bool, puzzle)), 'given')}"
            case ("place_many", (placements, *_)):
                return f"place {_some(len(placements) // 2, 'digit')} in one batch"
            case ("replay", (placements, *_)):
                return (
                    f"go back to the givens and replay {_some(len(placements) // 2, 'placement')}"
                )
        row, col, digit = action.args[:3]
        where = cell_name(9 * row + col) if row < 9 and col < 9 else "a cell off the board"
        return f"place {digit} at {where}"

    def _event(self, action: Action, after: Sudoku) -> tuple[str, bytes]:
        board = pack_board(after)
        if action.function in ("init_game", "reset"):
            return "Reset", words.encode(after.round, *board)
        outcome = (*board, after.moves, after.solved)
        if action.function in ("submit_value", "place"):
            return "Placed", words.encode(after.round, *action.args[:3], *outcome)
        name = "PlacedMany" if action.function == "place_many" else "Replayed"
        return name, words.encode(after.round, action.args[0], *outcome)


def _some(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


SUDOKU = SudokuGame()
