"""What a Sudoku player can ask for."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from shiftora.errors import Refused
from shiftora.evidence.document import Count
from shiftora.games.game import Action, AlreadyThere, GameState, Intent, Standing
from shiftora.games.sudoku.codec import pack_board
from shiftora.games.sudoku.flaws import flaw
from shiftora.games.sudoku.grid import Grid
from shiftora.games.sudoku.rules import Sudoku, pack_placements
from shiftora.games.sudoku.timeline import Timeline, timeline_of

Line = Annotated[str, Field(pattern="^[0-9]{81}$", description="Row by row; 0 is an empty cell.")]
OneToNine = Annotated[int, Field(ge=1, le=9)]

LONGEST_CHEAP_BATCH = 3
"""A batch pays for each placement. With more than this, `set_board` costs less gas."""


class FlawedPuzzle(Refused):
    """The contract would take the puzzle, but it lacks exactly one solution."""


class SudokuIntent(Intent):
    GAME = "sudoku"


class Start(SudokuIntent):
    """Start a round on chain."""

    kind: Literal["start"] = "start"
    givens: Line
    force: bool = Field(False, exclude=True, description="Even without exactly one solution.")

    def require_playable(self) -> None:
        """The contract does not count solutions, so that is done here."""
        Sudoku().reset(_grid(self.givens))
        if not self.force and (problem := flaw(_grid(self.givens))):
            raise FlawedPuzzle(f"the puzzle is not worth its gas: {problem}")

    def choose(self, at: Standing[Sudoku]) -> Action:
        self.require_playable()
        return _start(at, _grid(self.givens))


class Place(SudokuIntent):
    """Place DIGIT on chain. Rows and columns count from 1."""

    kind: Literal["place"] = "place"
    row: OneToNine
    column: OneToNine
    digit: OneToNine

    def choose(self, at: Standing[Sudoku]) -> Action:
        return at.guarded("place", self.row - 1, self.column - 1, self.digit)


class Undo(SudokuIntent):
    """Take back a placement on chain."""

    kind: Literal["undo"] = "undo"

    def choose(self, at: Standing[Sudoku]) -> Action:
        return _jump(at, lambda position: position - 1, "there is nothing to undo")


class Redo(SudokuIntent):
    """Make an undone placement again."""

    kind: Literal["redo"] = "redo"

    def choose(self, at: Standing[Sudoku]) -> Action:
        return _jump(at, lambda position: position + 1, "there is nothing to redo")


class Goto(SudokuIntent):
    """Jump to the board after POSITION placements of this round; 0 is the givens."""

    kind: Literal["goto"] = "goto"
    position: Count

    def choose(self, at: Standing[Sudoku]) -> Action:
        return _jump(at, lambda _: self.position, f"there is no position {self.position}")


class Commit(SudokuIntent):
    """Bring the board to a grid: a start if its puzzle is not in play, and then one move."""

    kind: Literal["commit"] = "commit"
    givens: Line
    grid: Line

    def choose(self, at: Standing[Sudoku]) -> Action:
        state, givens, grid = at.state, _grid(self.givens), _grid(self.grid)
        if state.round and (state.givens, state.board) == (givens, grid):
            raise AlreadyThere("the board on chain already shows this grid")
        if not state.active or state.givens != givens:
            return _start(at, givens)
        only_adds = all(old in (0, new) for old, new in zip(state.board, grid, strict=True))
        function, base = ("place_many", state.board) if only_adds else ("replay", givens)
        missing = [(cell, digit) for cell, digit in enumerate(grid) if digit != base[cell]]
        if _sets_board(at, len(missing)):
            # One placement a digit. If the history has that, this is a jump and redo survives it.
            position = givens.count(0) - grid.count(0)
            return at.guarded("set_board", pack_board(givens, grid), max(position, 0))
        return at.guarded(function, pack_placements(missing))

    def fulfilled_by(self, after: GameState) -> bool:
        return after.board == self.grid


def timeline(at: Standing[Sudoku]) -> Timeline:
    """The current round's placements. This scans the node's logs."""
    return timeline_of(at.game, at.actions())


def positions(at: Standing[Sudoku]) -> list[Grid]:
    """The board at each position of the current round, up to the present one."""
    if not at.state.round:
        raise Refused("this wallet has not started a Sudoku")
    return list(timeline(at).grids(at.state.givens))


def _jump(at: Standing[Sudoku], target: Callable[[int], int], impossible: str) -> Action:
    at.state.replay(b"", at.state.round, at.state.moves)  # refuses a round that is not in play
    line = timeline(at)
    position = target(line.position)
    if not 0 <= position <= len(line.placements):
        raise Refused(
            f"{impossible}: the board is at position {line.position} of {len(line.placements)}"
        )
    if position == line.position:
        raise AlreadyThere(f"the board is already at position {position}")
    if _sets_board(at, position):
        givens = at.state.givens
        board = tuple(map(max, givens, line.digits_at(position)))
        return at.guarded("set_board", pack_board(givens, board), position)
    return at.guarded("replay", pack_placements(line.batch_for(position)))


def _sets_board(at: Standing[Sudoku], placements: int) -> bool:
    """Whether `set_board` is there, and costs less than a batch of so many placements."""
    return "set_board" in at.game.writes and placements > LONGEST_CHEAP_BATCH


def _start(at: Standing[Sudoku], puzzle: Grid) -> Action:
    if "start" in at.game.writes:
        return Action("start", (pack_board(puzzle, puzzle),))
    return Action("reset" if at.state.round else "init_game", (puzzle,))


def _grid(line: str) -> Grid:
    return tuple(map(int, line))
