"""Practice Sudoku: games that are played for free, kept in a log, and committed in one batch.

No code searches the grid. A cell that places a digit tells its three units, each of which tells
its other cells, which drop that candidate and tell their own units. A cell with one candidate
left, or a unit with one place for a digit, issues a deduction.

Deductions wait at a barrier until every message of the wave is handled. The barrier sorts them,
and drops one that clashes with an earlier one. A cascade stops at the first wave that holds a
contradiction, and reports the first, cells before units. So the same moves give the same grid on
every transport, and no grid shows a digit twice in a unit.
"""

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
