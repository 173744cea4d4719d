"""The tiles as text."""

from collections.abc import Sequence

from rich.text import Text

from shiftora.games.drawing import cell_text


def tiles_board(board: Sequence[int], before: Sequence[int] | None = None) -> Text:
    """What differs from `before` is marked."""
    text = Text("+---------+\n")
    for cell, tile in enumerate(board):
        text.append("|" if cell % 3 == 0 else "")
        text.append(cell_text(tile, changed=before is not None and tile not in (0, before[cell])))
        text.append("|\n" if cell % 3 == 2 else "")
    return text.append("+---------+")
