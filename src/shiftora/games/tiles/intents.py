"""What a player of the tiles can ask for."""

from typing import Literal

from pydantic import Field

from shiftora.games.game import Action, Intent, Standing
from shiftora.games.tiles.rules import Tiles


class Reset(Intent):
    """Start a round on chain, two moves from the goal."""

    GAME = "tiles"
    kind: Literal["reset"] = "reset"

    def choose(self, at: Standing[Tiles]) -> Action:
        return Action("reset")


class Slide(Intent):
    """Slide the tile in CELL into the space. Cells run from 0 to 8, row by row."""

    GAME = "tiles"
    kind: Literal["slide"] = "slide"
    cell: int = Field(ge=0, le=8)

    def choose(self, at: Standing[Tiles]) -> Action:
        return at.guarded("slide", self.cell)
