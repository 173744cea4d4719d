"""A Sudoku as text."""

from collections.abc import Sequence

from rich.text import Text

from shiftora.games.drawing import cell_text


def sudoku_board(
    board: Sequence[int], givens: Sequence[int] | None = None, before: Sequence[int] | None = None
) -> Text:
    """Givens are bold, and what differs from `before` is marked."""
    rule = "  +" + "---------+" * 3
    text = Text("    1  2  3   4  5  6   7  8  9\n")
    for cell, digit in enumerate(board):
        text.append(f"{rule}\n" if cell % 27 == 0 else "")
        text.append(f"{cell // 9 + 1} |" if cell % 9 == 0 else "")
        changed = before is not None and digit != before[cell]
        text.append(cell_text(digit, changed, bold=bool(givens and givens[cell])))
        text.append("|" if cell % 3 == 2 else "")
        text.append("\n" if cell % 9 == 8 else "")
    return text.append(rule)
