"""How every benchmark ends."""

import sys


def exit_on(misses: list[str]) -> None:
    """Exit 1, naming each missed budget, if there is any."""
    if misses:
        sys.exit("\n".join(f"Missed: {miss}" for miss in misses))
