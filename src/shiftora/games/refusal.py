"""What every game shares: the refusal, and the checks on their counters."""

from shiftora.errors import Refused


class Refusal(Refused):
    """A write that the rules turn down. `reason` is the contract's exact revert string."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason, reason=reason)
        self.reason = reason


class OutOfTurn(Refusal):
    """The write does not follow the wallet's last one. In a history, that means a missing event."""


def require_fresh(game: str, actual: tuple[int, int], expected: tuple[int, int]) -> None:
    """Refuse a move that was chosen for another (round, moves) than the board is at."""
    if actual != expected:
        raise OutOfTurn(
            f"{game}: stale state",
            "the move expects round {}, move {}; the board is at round {}, move {}".format(
                *expected, *actual
            ),
        )


def counted(game: str, value: int, limit: int) -> int:
    """Return a counter's next value, if its field can hold it."""
    if value > limit:
        raise Refusal(f"{game}: counter overflow")
    return value
