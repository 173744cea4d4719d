"""What a player can ask for. An intent becomes an action once the wallet's game has been read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic

from shiftora.errors import Refused
from shiftora.games import SUDOKU, TILES
from shiftora.games.game import Action, Game, S, State
from shiftora.games.sudoku.grid import Grid, line
from shiftora.games.sudoku.puzzles import flaw
from shiftora.games.sudoku.rules import Sudoku, pack_placements
from shiftora.games.sudoku.timeline import Timeline
from shiftora.games.tiles.rules import Tiles
from shiftora.workflows.deployment import Reading
from shiftora.workflows.history.history import timeline


@dataclass(frozen=True)
class Intent(Generic[S]):
    game: Game[S]
    name: str
    """The same request has the same name, which is how a rerun finds its transaction."""
    choose: Callable[[Reading[S]], Action]


class AlreadyThere(Refused):
    """The board is as the player wants it, so there is nothing to pay for."""


class FlawedPuzzle(Refused):
    """The contract would take the puzzle, but it lacks exactly one solution."""


def reset() -> Intent[Tiles]:
    return Intent(TILES, "tiles reset", lambda _: Action("reset"))


def slide(cell: int) -> Intent[Tiles]:
    return Intent(TILES, f"tiles slide {cell}", lambda at: _guarded(at.state, "slide", cell))


def start(puzzle: Grid, force: bool = False) -> Intent[Sudoku]:
    """Unless forced, only a puzzle with exactly one solution. The contract does not check that."""
    Sudoku().reset(puzzle)
    if not force and (problem := flaw(puzzle)):
        raise FlawedPuzzle(f"the puzzle is not worth its gas: {problem}")
    return Intent(SUDOKU, f"sudoku start {line(puzzle)}", lambda at: _start(at.state, puzzle))


def place(row: int, column: int, digit: int) -> Intent[Sudoku]:
    """Rows and columns count from 1."""
    return Intent(
        SUDOKU,
        f"sudoku place {row} {column} {digit}",
        lambda at: _guarded(at.state, "place", row - 1, column - 1, digit),
    )


def undo() -> Intent[Sudoku]:
    return _jump("undo", lambda line: line.position - 1, "there is nothing to undo")


def redo() -> Intent[Sudoku]:
    return _jump("redo", lambda line: line.position + 1, "there is nothing to redo")


def goto(position: int) -> Intent[Sudoku]:
    return _jump(f"goto {position}", lambda _: position, f"there is no position {position}")


def commit(givens: Grid, grid: Grid) -> Intent[Sudoku]:
    """The next write towards a grid: a start if its puzzle is not in play, and then one batch."""

    def choose(at: Reading[Sudoku]) -> Action:
        state = at.state
        if state.round and (state.givens, state.board) == (givens, grid):
            raise AlreadyThere("the board on chain already shows this grid")
        if not state.active or state.givens != givens:
            return _start(state, givens)
        only_adds = all(old in (0, new) for old, new in zip(state.board, grid, strict=True))
        function, base = ("place_many", state.board) if only_adds else ("replay", givens)
        missing = ((cell, digit) for cell, digit in enumerate(grid) if digit != base[cell])
        return _guarded(state, function, pack_placements(missing))

    return Intent(SUDOKU, f"sudoku commit {line(givens)} {line(grid)}", choose)


def _jump(name: str, target: Callable[[Timeline], int], impossible: str) -> Intent[Sudoku]:
    def choose(at: Reading[Sudoku]) -> Action:
        at.state.replay(b"", at.state.round, at.state.moves)  # refuses a round that is not in play
        line = timeline(at)
        position = target(line)
        if not 0 <= position <= len(line.placements):
            raise Refused(
                f"{impossible}: the board is at position {line.position} of {len(line.placements)}"
            )
        if position == line.position:
            raise AlreadyThere(f"the board is already at position {position}")
        return _guarded(at.state, "replay", pack_placements(line.batch_for(position)))

    return Intent(SUDOKU, f"sudoku {name}", choose)


def _start(state: Sudoku, puzzle: Grid) -> Action:
    return Action("reset" if state.round else "init_game", (puzzle,))


def _guarded(state: State, function: str, *args: object) -> Action:
    return Action(function, (*args, state.round, state.moves))
