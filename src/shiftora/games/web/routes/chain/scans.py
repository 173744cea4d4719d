"""The progress of a request's log scans, which the page asks for while it waits for the answer."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Annotated

from fastapi import Query

from shiftora.errors import Refused
from shiftora.progress import watching

ABANDONED_SECONDS = 120
"""A browser may let a hidden tab ask only once a minute."""


@dataclass
class _Scan:
    asked: float
    blocks: tuple[int, int] | None = None


class Scans:
    """The scans under way, by the names that their requests gave them."""

    def __init__(self) -> None:
        self._running: dict[str, _Scan] = {}

    def progress(self, name: str) -> tuple[int, int] | None:
        """The blocks scanned, and of how many."""
        scan = self._running.get(name)
        if scan is None:
            return None
        scan.asked = time.monotonic()
        return scan.blocks

    @contextmanager
    def named(self, name: str | None) -> Iterator[None]:
        """A named scan stops once nobody asks after it, as it may be using up a node's quota."""
        if name is None:
            yield
            return
        scan = self._running[name] = _Scan(time.monotonic())

        def reached(done: int, total: int, _work: str) -> None:
            scan.blocks = done, total
            if done < total and time.monotonic() - scan.asked > ABANDONED_SECONDS:
                raise Refused("the scan was stopped, as nobody was waiting for it")

        try:
            with watching(reached):
                yield
        finally:
            self._running.pop(name, None)


ScanName = Annotated[
    str | None, Query(max_length=64, description="A name for GET /chain/scans/{name}.")
]
