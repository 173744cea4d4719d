"""How every benchmark ends."""

import sys


def exit_on(misses: list[str]) -> None:
    """Exit 1, naming each missed budget, if there is any."""
    if misses:
        sys.exit("\n".join(f"Missed: {miss}" for miss in misses))


def judge(*results: tuple[str, float, float]) -> None:
    """Print what was measured, its figure and the most that it may be; exit 1 if any is over."""
    misses = []
    for what, measured, budget in results:
        print(line := f"{what}: {measured:.3g} (budget: at most {budget:.4g})")
        if measured > budget:
            misses.append(line)
    exit_on(misses)
