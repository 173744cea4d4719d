"""What the games' drawings share."""

from rich.text import Text


def cell_text(value: int, changed: bool, bold: bool = False) -> Text:
    symbol = str(value or ".")
    if changed:
        return Text(f"[{symbol}]", style="bold cyan")
    return Text(f" {symbol} ", style="bold" if bold else "")
