"""Trying again: after an error, or until an answer is settled."""

import math
import time
from collections.abc import Callable, Iterable
from itertools import chain, count, repeat
from typing import TypeVar

T = TypeVar("T")


def retry(attempt: Callable[[], T], pause_after: Callable[[Exception, int], float | None]) -> T:
    """`pause_after` gets each error and the retries so far. It gives seconds, or None to raise."""
    retries = count()
    while True:
        try:
            return attempt()
        except Exception as error:
            if (pause := pause_after(error, next(retries))) is None:
                raise
        time.sleep(pause)


def poll(
    look: Callable[[], T],
    is_pending: Callable[[T], bool],
    timeout: float = math.inf,
    pauses: Iterable[float] | None = None,
) -> T:
    """Look at least once, and until the answer is settled or the time or the pauses run out."""
    deadline, found = time.monotonic() + timeout, look()
    for pause in chain((0.05, 0.1, 0.2, 0.4), repeat(1)) if pauses is None else pauses:
        if not is_pending(found) or (left := deadline - time.monotonic()) <= 0:
            break
        time.sleep(min(pause, left))
        found = look()
    return found
