"""Practice Sudoku: games that are played for free, kept in a log, and committed in one batch."""

import asyncio
from pathlib import Path

from shiftora.files import home
from shiftora.games.practice.game import PracticeGame
from shiftora.games.practice.games import Practice, open_practice
from shiftora.games.practice.store import FILE_NAME, UnknownGame
from shiftora.games.sudoku.grid import Grid

__all__ = ["Practice", "PracticeGame", "UnknownGame", "open_practice", "saved_grid"]


def saved_grid(game_id: str, data: Path | None = None) -> tuple[Grid, Grid]:
    """`PracticeGame.grids` of a saved game, for a caller with no event loop."""

    async def read() -> PracticeGame:
        async with open_practice(data) as practice:
            return await practice.game(game_id)

    if not ((data or home()) / FILE_NAME).exists():
        raise UnknownGame(game_id)
    return asyncio.run(read()).grids()
