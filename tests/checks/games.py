"""Both games, as the contracts in this checkout play them, and Sudoku's first build."""

from shiftora.builds.registry import packaged
from shiftora.games.registry import current_game
from shiftora.games.sudoku.game import SudokuGame

TILES, SUDOKU = current_game("tiles"), current_game("sudoku")
FIRST_SUDOKU = SudokuGame(next(build for build in packaged() if build.name == SUDOKU.contract))
