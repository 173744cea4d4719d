"""A connection to a broker, which publishes to the units' topics and reads them back."""

import asyncio
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Coroutine
from typing import ClassVar

from shiftora.errors import BadInput
from shiftora.games.practice.transports.address import BrokerAddress, UrlFormat
from shiftora.games.sudoku.grid import unit_name

TOPICS = [f"shiftora.{unit_name(unit).replace(' ', '-')}" for unit in range(27)]
RETAINED_BYTES = 4_000_000
"""For each topic. Brokers discard whole segments, so a segment must be well under this."""

_BATCH = 1000
"""Messages for one topic in one request; far under either broker's limit on its size."""


class BrokerConnection(ABC):
    """Good until its first fault, when it tells `lost` why and closes itself."""

    url_format: ClassVar[UrlFormat]

    def __init__(
        self, broker: BrokerAddress, receive: Callable[[bytes], None], lost: Callable[[str], None]
    ) -> None:
        self.broken = False
        self._broker = broker
        self._receive = receive
        self._lost = lost
        self._unsent: defaultdict[int, list[bytes]] = defaultdict(list)
        self._wake = asyncio.Event()
        self._tasks: list[asyncio.Task[None]] = []
        self._run(self._publish_forever())

    @abstractmethod
    async def connect(self) -> None:
        """Reach the broker and log in. Here and in `subscribe`, a refusal is `BadInput`."""

    @abstractmethod
    async def subscribe(self, waited: float) -> None:
        """Create each topic if it is missing, and pass what it gets from now on to `receive`.

        Earlier attempts have taken `waited` seconds.
        """

    @abstractmethod
    async def _send(self, batches: dict[int, list[bytes]]) -> None:
        """Publish each unit's messages to its topic."""

    @abstractmethod
    async def _disconnect(self) -> None: ...

    def publish(self, unit: int, data: bytes) -> None:
        """Queue a message. What gathers in one turn of the event loop is sent together."""
        self._unsent[unit].append(data)
        self._wake.set()

    async def close(self) -> None:
        self._break()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _run(self, loop: Coroutine[None, None, None]) -> None:
        """Run an endless loop in the background. If it fails, the connection is broken."""
        task = asyncio.create_task(loop)
        task.add_done_callback(
            lambda _: self._break(None if task.cancelled() else task.exception())
        )
        self._tasks.append(task)

    def _break(self, cause: object = None) -> None:
        if not self.broken:
            self.broken = True
            for task in self._tasks:
                task.cancel()
            self._tasks.append(asyncio.create_task(self._disconnect()))
            refused = isinstance(cause, BadInput)
            self._lost(str(cause) if refused else f"the connection to {self._broker} was lost")

    async def _publish_forever(self) -> None:
        while await self._wake.wait():
            self._wake.clear()
            unsent = dict(self._unsent)
            self._unsent.clear()
            while unsent:
                await self._send({unit: queue[:_BATCH] for unit, queue in unsent.items()})
                unsent = {unit: queue[_BATCH:] for unit, queue in unsent.items() if queue[_BATCH:]}
