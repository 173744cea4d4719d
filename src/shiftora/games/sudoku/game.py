"""Sudoku, as the workflows see it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from rich.text import Text

from shiftora.errors import BadInput
from shiftora.games.game import Action, Cue, Game, GameState, Slots
from shiftora.games.sudoku.codec import pack_board, unpack_board
from shiftora.games.sudoku.drawing import sudoku_board
from shiftora.games.sudoku.flaws import flaw
from shiftora.games.sudoku.grid import PEERS, Grid, cell_name, line
from shiftora.games.sudoku.intents import Commit, Goto, Place, Redo, Start, Undo
from shiftora.games.sudoku.rules import Sudoku
from shiftora.games.sudoku.solver import solutions
from shiftora.games.sudoku.storage import pack_slots, second_counter_after, second_counter_in
from shiftora.games.sudoku.timeline import timeline_of
from shiftora.text import plural

_JUMPS = ("replay", "set_board")
_PUZZLE = "408079300050062109296031000070000040300050071001723800500087600000006008009015400"


class SudokuGame(Game[Sudoku]):
    name = "sudoku"
    contract = "Sudoku"
    intents = (Start, Place, Undo, Redo, Goto)
    rules = {1: Sudoku}

    def state_of(self, *fields: Any) -> Sudoku:
        round_, moves, board, _active = fields
        return self.state_class(round_, moves, *unpack_board(board))

    def slots_of(self, state: Sudoku) -> Slots:
        return pack_slots(state)

    def slots_around(
        self, action: Action, before: Sudoku, after: Sudoku, held: Mapping[int, int]
    ) -> tuple[Slots, Slots]:
        old = second_counter_in(held, before)
        new = second_counter_after(self.build.number, old, action, before, after)
        return pack_slots(before, old), pack_slots(after, new)

    def store_state(self, state: Sudoku) -> GameState:
        return super().store_state(state).model_copy(update={"givens": line(state.givens)})

    def load_state(self, stored: GameState) -> Sudoku | None:
        givens, board = (tuple(map(int, digits or "")) for digits in (stored.givens, stored.board))
        shaped = len(givens) == len(board) == 81
        return self.state_class(stored.round, stored.moves, givens, board) if shaped else None

    def action_of(self, event: str, fields: Mapping[str, Any]) -> Action:
        if event == "Reset":
            givens, _ = unpack_board(fields["board"])
            return Action("reset", (givens,))
        round_, moves = fields["round"], fields["moves"]
        if event == "Placed":
            placement = fields["row"], fields["col"], fields["digit"]
            return Action("place", (*placement, round_, moves - 1))
        if event == "BoardSet":
            return Action("set_board", (fields["board"], fields["position"], round_, moves - 1))
        placements = fields["placements"]
        if event == "PlacedMany":
            return Action("place_many", (placements, round_, moves - len(placements) // 2))
        return Action("replay", (placements, round_, moves - 1))

    def event_of(self, action: Action, after: Sudoku) -> tuple[str, dict[str, Any]]:
        board = pack_board(after.givens, after.board)
        fields: dict[str, Any] = {"round": after.round, "board": board}
        if action.function in ("start", "init_game", "reset"):
            return "Reset", fields
        fields |= {"moves": after.moves, "solved": after.solved}
        if action.function in ("submit_value", "place"):
            row, col, digit = action.args[:3]
            return "Placed", fields | {"row": row, "col": col, "digit": digit}
        if action.function == "set_board":
            return "BoardSet", fields | {"position": action.args[1]}
        name = "PlacedMany" if action.function == "place_many" else "Replayed"
        return name, fields | {"placements": action.args[0]}

    def describe(self, action: Action) -> str:
        match action:
            case ("init_game" | "reset", (puzzle,)):
                return f"start a Sudoku with {plural(sum(map(bool, puzzle)), 'given')}"
            case ("start", (board,)):
                return self.describe(Action("reset", unpack_board(board)[:1]))
            case ("set_board", (board, position, *_)):
                givens, digits = unpack_board(board)
                count = plural(givens.count(0) - digits.count(0), "placed digit")
                return f"set the board to position {position:,}, with {count}"
            case ("place_many", (placements, *_)):
                return f"place {plural(len(placements) // 2, 'digit')} in one batch"
            case ("replay", (placements, *_)):
                count = plural(len(placements) // 2, "placement")
                return f"go back to the givens and replay {count}"
        row, col, digit = action.args[:3]
        where = cell_name(9 * row + col) if row < 9 and col < 9 else "a cell off the board"
        return f"place {digit} at {where}"

    def title(self, action: Action, before: Sudoku, after: Sudoku) -> str:
        if action.function in _JUMPS:
            return _difference(before.board, after.board)
        return self.describe(action)

    def warnings(self, action: Action, before: Sudoku, after: Sudoku) -> list[str]:
        if after.round != before.round:
            digits = plural(before.givens.count(0) - before.board.count(0), "placed digit")
            ended = (
                f"this replaces the Sudoku in play, with its {digits}; undo cannot bring it back"
            )
            return [ended] if before.active and after.board != before.board else []
        if after.board == before.board:
            return [] if action.function in _JUMPS else ["this changes nothing on the board"]
        placed = any(
            new not in (0, old) for old, new in zip(before.board, after.board, strict=True)
        )
        if not placed or solutions(after.board, limit=1):
            return []
        if solutions(before.board, limit=1):
            return ["this leaves the board with no solution"]
        return ["the board has no solution, before this or after it"]

    def draw(self, state: Sudoku, before: Sudoku | None = None) -> Text:
        return sudoku_board(state.board, state.givens, before.board if before else None)

    def position(self, actions: Iterable[Action]) -> tuple[int, int]:
        timeline = timeline_of(self, actions)
        return timeline.position, len(timeline.placements)

    def rehearsal(self) -> list[Cue]:
        return rehearsal_of(tuple(map(int, _PUZZLE)))


def _difference(before: Grid, after: Grid) -> str:
    """What a jump does to a board. The boards alone tell, so a saved review can say it too."""
    changes = [(cell, old, after[cell]) for cell, old in enumerate(before) if old != after[cell]]
    match changes:
        case []:
            return "move through the history, to a board that is the same"
        case [(cell, old, 0)]:
            return f"undo {old} at {cell_name(cell)}"
        case [(cell, 0, new)]:
            return f"redo {new} at {cell_name(cell)}"
        case [(cell, old, new)]:
            return f"change {old} to {new} at {cell_name(cell)}"
    verbs = Counter("place" if not old else "change" if new else "undo" for _, old, new in changes)
    if set(verbs) == {"place"}:
        return f"place {plural(len(changes), 'digit')} in one batch"
    return ", ".join(
        f"{verb} {plural(verbs[verb], 'digit')}"
        for verb in ("undo", "change", "place")
        if verbs[verb]
    )


def rehearsal_of(puzzle: Grid) -> list[Cue]:
    found = solutions(puzzle, limit=1) if 0 in puzzle else []
    if not found:
        raise BadInput(f"the puzzle cannot be played: {flaw(puzzle)}")
    cell = puzzle.index(0)
    row, column = cell // 9 + 1, cell % 9 + 1
    cues = [Cue(Start(givens=line(puzzle), force=True), label="sudoku start")]
    if taken := max(puzzle[peer] for peer in PEERS[cell]):
        cues.append(Cue(Place(row=row, column=column, digit=taken), "wrong"))
    cues.append(Cue(Place(row=row, column=column, digit=found[0][cell])))
    if puzzle.count(0) > 1:  # else that solved it, and solved is final
        finish = Commit(givens=line(puzzle), grid=line(found[0]))
        cues += [Cue(Undo()), Cue(Redo()), Cue(finish, label="sudoku finish")]
    return cues


GAME = SudokuGame
