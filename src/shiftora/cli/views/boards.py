"""Boards drawn as text."""

from collections.abc import Sequence

from rich.table import Table
from rich.text import Text


def tiles_board(board: Sequence[int], before: Sequence[int] | None = None) -> Text:
    """A tiles board; what differs from `before` is marked."""
    text = Text("+---------+\n")
    for cell, tile in enumerate(board):
        text.append("|" if cell % 3 == 0 else "")
        text.append(_cell(tile, changed=before is not None and tile not in (0, before[cell])))
        text.append("|\n" if cell % 3 == 2 else "")
    return text.append("+---------+")


def sudoku_board(
    board: Sequence[int], givens: Sequence[int] | None = None, before: Sequence[int] | None = None
) -> Text:
    """A Sudoku board; givens are bold, and what differs from `before` is marked."""
    rule = "  +" + "---------+" * 3
    text = Text("    1  2  3   4  5  6   7  8  9\n")
    for cell, digit in enumerate(board):
        text.append(f"{rule}\n" if cell % 27 == 0 else "")
        text.append(f"{cell // 9 + 1} |" if cell % 9 == 0 else "")
        changed = before is not None and digit != before[cell]
        text.append(_cell(digit, changed, bold=bool(givens and givens[cell])))
        text.append("|" if cell % 3 == 2 else "")
        text.append("\n" if cell % 9 == 8 else "")
    return text.append(rule)


def side_by_side(*panes: tuple[str, Text]) -> Table:
    """Boards in a row, each under its title."""
    table = Table.grid(padding=(0, 4))
    table.add_row(*(Text(title, style="dim") for title, _ in panes))
    table.add_row(*(board for _, board in panes))
    return table


def _cell(value: int, changed: bool, bold: bool = False) -> Text:
    symbol = str(value or ".")
    if changed:
        return Text(f"[{symbol}]", style="bold cyan")
    return Text(f" {symbol} ", style="bold" if bold else "")
