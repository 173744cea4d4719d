"""ShiftoraTiles, as the workflows see it."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.text import Text

from shiftora.games.game import Action, Cue, Game, GameState, Slots
from shiftora.games.tiles.codec import pack_board, unpack_board
from shiftora.games.tiles.drawing import tiles_board
from shiftora.games.tiles.intents import Reset, Slide
from shiftora.games.tiles.rules import NEIGHBOURS, Tiles
from shiftora.games.tiles.solver import shortest_solution


class TilesGame(Game[Tiles]):
    name = "tiles"
    contract = "ShiftoraTiles"
    intents = (Reset, Slide)
    rules = {1: Tiles}

    def state_of(self, *fields: Any) -> Tiles:
        round_, moves, board, _empty, _active = fields
        return self.state_class(round_, moves, unpack_board(board))

    def slots_of(self, state: Tiles) -> Slots:
        counters = state.round << 192 | state.moves << 160
        return (counters | state.active << 72 | state.empty << 64 | pack_board(state.board),)

    def load_state(self, stored: GameState) -> Tiles | None:
        state = self.state_class(stored.round, stored.moves, tuple(map(int, stored.board)))
        return state if state == self.unstarted or sorted(state.board) == [*range(9)] else None

    def action_of(self, event: str, fields: Mapping[str, Any]) -> Action:
        if event == "Reset":
            return Action("reset")
        return Action("slide", (fields["cell"], fields["round"], fields["moves"] - 1))

    def event_of(self, action: Action, after: Tiles) -> tuple[str, dict[str, Any]]:
        fields = {"round": after.round, "board": pack_board(after.board)}
        if action.function == "reset":
            return "Reset", fields
        return "Slid", {
            **fields,
            "cell": action.args[0],
            "moves": after.moves,
            "solved": after.solved,
        }

    def describe(self, action: Action) -> str:
        if action.function == "reset":
            return "reset the tiles"
        return f"slide the tile in cell {action.args[0]}"

    def title(self, action: Action, before: Tiles, after: Tiles) -> str:
        """On the page a player picks a tile, and in the terminal a cell, so a slide names both."""
        if action.function == "slide" and action.args[0] < len(before.board):
            return f"slide tile {before.board[action.args[0]]}, in cell {action.args[0]}"
        return self.describe(action)

    def draw(self, state: Tiles, before: Tiles | None = None) -> Text:
        return tiles_board(state.board, before.board if before else None)

    def rehearsal(self) -> Iterator[Cue]:
        start = self.unstarted.reset()
        solution, movable = shortest_solution(start.board), NEIGHBOURS[start.empty]
        yield Cue(Reset())
        yield Cue(Slide(cell=min(set(range(9)) - set(movable))), "wrong")
        yield Cue(Slide(cell=min(set(movable) - {solution[0]})), "stale")
        yield from (Cue(Slide(cell=cell)) for cell in solution)


GAME = TilesGame
