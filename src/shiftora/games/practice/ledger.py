"""Deciding that a wave has settled: shared by every transport and every game.

A message's id is entered before it is sent and struck off when it is first delivered. What its
handler sends is entered before the wave is looked at again, so an empty ledger means that nothing
is left to happen. A second copy finds its id gone, and so does a message from an earlier wave,
such as one from before an undo: both are ignored.
"""

import asyncio
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Self

from shiftora.errors import NotKnownYet
from shiftora.games.practice.actors import Cell, Unit
from shiftora.games.practice.messages import Body, Contradiction, Fill, Message
from shiftora.games.practice.transports import Receiver, Transport

PATIENCE = 10.0
"""Seconds that a wave may take. Running out is an error, never a settled wave."""


class Wave:
    """The messages that follow from one batch of placements, and what they found."""

    def __init__(self, number: int, actors: Sequence[Cell | Unit], transport: Transport) -> None:
        self.number = number
        self.actors = actors
        self.deductions: set[Fill] = set()
        self.contradictions: set[Contradiction] = set()
        self.in_flight: set[int] = set()
        self.ended: asyncio.Future[str | None] | None = None
        """Set while the wave is awaited; its result is why it failed, or None once settled."""
        self._serials = itertools.count()
        self._transport = transport

    def send(self, addresses: Iterable[int], body: Body) -> None:
        for address in addresses:
            serial = next(self._serials)
            self.in_flight.add(serial)
            self._transport.send(Message(self.number, serial, address, body))

    def end(self, failure: str | None) -> None:
        if self.ended is not None and not self.ended.done():
            self.ended.set_result(failure)


class Ledger:
    """Runs waves over one transport. Use it as `async with Ledger(...)`."""

    def __init__(
        self, transport: Callable[[Receiver], Transport], patience: float = PATIENCE
    ) -> None:
        self._waves: dict[int, Wave] = {}
        self._numbers = itertools.count()
        self._patience = patience
        self._transport = transport(self)

    async def __aenter__(self) -> Self:
        await self._transport.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._transport.close()

    async def settle(self, actors: Sequence[Cell | Unit], placements: Iterable[Fill]) -> Wave:
        """Send the placements to their cells, and return once every message has been handled."""
        await self._transport.open()
        wave = Wave(next(self._numbers), actors, self._transport)
        self._waves[wave.number] = wave
        try:
            for placement in placements:
                wave.send((placement.cell,), placement)
            if wave.in_flight:
                await self._wait_for(wave)
        finally:
            del self._waves[wave.number]
        return wave

    async def _wait_for(self, wave: Wave) -> None:
        loop = asyncio.get_running_loop()
        wave.ended = loop.create_future()
        late = f"the cascade did not settle in {self._patience:g} seconds"
        alarm = loop.call_later(self._patience, wave.end, late)
        try:
            failure = await wave.ended
        finally:
            alarm.cancel()
        if failure is not None:
            raise NotKnownYet(f"{failure}; nothing was recorded, so try again")

    def deliver(self, message: Message) -> None:
        number, serial, address, body = message
        wave = self._waves.get(number)
        if wave is not None and serial in wave.in_flight:
            wave.in_flight.remove(serial)
            wave.actors[address].receive(body, wave)
            if not wave.in_flight:
                wave.end(None)

    def fail(self, reason: str) -> None:
        for wave in self._waves.values():
            wave.end(reason)
