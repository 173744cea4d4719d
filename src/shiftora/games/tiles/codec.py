"""ShiftoraTiles on the wire. A board is one integer: cell `i` is the nibble at bit `4i`."""

from typing import ClassVar

from shiftora.evidence.review import GameState
from shiftora.games import words
from shiftora.games.game import Action, Game
from shiftora.games.tiles.rules import Board, Tiles


def pack_board(board: Board) -> int:
    return sum(tile << 4 * cell for cell, tile in enumerate(board))


def unpack_board(packed: int) -> Board:
    return tuple(packed >> 4 * cell & 0xF for cell in range(9))


class TilesGame(Game[Tiles]):
    name = "tiles"
    contract = "ShiftoraTiles"
    writes: ClassVar = {"reset": (), "slide": ("uint8", "uint64", "uint32")}
    events: ClassVar = {
        "Reset": {"round": "uint64", "board": "uint64"},
        "Slid": {
            "round": "uint64",
            "cell": "uint8",
            "board": "uint64",
            "moves": "uint32",
            "solved": "bool",
        },
    }
    unstarted = Tiles()

    def decode_state(self, returned: bytes) -> Tiles:
        round_, moves, board = (words.integer(returned, index) for index in range(3))
        return Tiles(round_, moves, unpack_board(board))

    def encode_state(self, state: Tiles) -> bytes:
        board = pack_board(state.board)
        return words.encode(state.round, state.moves, board, state.empty, state.active)

    def store_state(self, state: Tiles) -> GameState:
        board = "".join(map(str, state.board))
        return GameState(round=state.round, moves=state.moves, board=board)

    def load_state(self, stored: GameState) -> Tiles | None:
        state = Tiles(stored.round, stored.moves, tuple(map(int, stored.board)))
        return state if state == self.unstarted or sorted(state.board) == [*range(9)] else None

    def action_of(self, event: str, data: bytes) -> Action:
        if event == "Reset":
            return Action("reset")
        round_, cell, moves = (words.integer(data, index) for index in (0, 1, 3))
        return Action("slide", (cell, round_, moves - 1))

    def describe(self, action: Action) -> str:
        if action.function == "reset":
            return "reset the tiles"
        return f"slide the tile in cell {action.args[0]}"

    def _event(self, action: Action, after: Tiles) -> tuple[str, bytes]:
        board = pack_board(after.board)
        if action.function == "reset":
            return "Reset", words.encode(after.round, board)
        return "Slid", words.encode(after.round, action.args[0], board, after.moves, after.solved)


TILES = TilesGame()
