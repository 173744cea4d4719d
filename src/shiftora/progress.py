"""How far a long scan or replay has got. Whoever waits for the command listens."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Listener = Callable[[int, int, str], None]
"""Told how much is done, the most that there can be, and of what. It may raise, to end the work."""

_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def watching(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(done: int, total: int, work: str = "Scanning blocks") -> None:
    if listener := _listener.get():
        listener(done, total, work)
