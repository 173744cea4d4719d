"""Each game as the chain sees it: state to decode, actions to encode and logs to predict."""

from typing import Any

from shiftora.games.game import Game
from shiftora.games.sudoku.codec import SUDOKU
from shiftora.games.tiles.codec import TILES

__all__ = ["GAMES", "SUDOKU", "TILES"]

GAMES: dict[str, Game[Any]] = {game.name: game for game in (TILES, SUDOKU)}
