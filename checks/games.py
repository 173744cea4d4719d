"""Both games, as the contracts in this checkout play them."""

from shiftora.games.registry import current_game

TILES, SUDOKU = current_game("tiles"), current_game("sudoku")
