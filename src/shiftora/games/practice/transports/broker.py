"""What the transports that use a message broker have in common.

Each of the 27 units is a topic on the broker (in RabbitMQ, a stream), shared between games and
between processes. All that a cell says goes out on its units' topics. The cells themselves live
in this process, so what is addressed to one needs no broker.
"""

import asyncio
import secrets
import struct
import time
from typing import ClassVar

from shiftora.errors import NotKnownYet, ShiftoraError
from shiftora.games.practice.messages import UNIT_ADDRESSES, CandidatesLost, Filled, Message
from shiftora.games.practice.transports import Receiver
from shiftora.games.practice.transports.connection import BrokerConnection

_CONNECT_SECONDS = 30
_RETRY_SECONDS = 0.1

_WIRE = struct.Struct(">8sQHBBBH")
"""Sender, wave, serial, address, index into `_EVENTS`, cell, and its digit or digits."""
_EVENTS = (Filled, CandidatesLost)


class BrokerTransport:
    """Connects when a wave needs it, so the first wave after an outage connects again."""

    connection_type: ClassVar[type[BrokerConnection]]

    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._broker = self.connection_type.url_format.from_environment()
        self._sender = secrets.token_bytes(8)
        self._connection: BrokerConnection | None = None
        self._connecting: asyncio.Task[None] | None = None

    async def open(self) -> None:
        while self._connection is None or self._connection.broken:
            if self._connecting is None or self._connecting.done():
                self._connecting = asyncio.create_task(self._connect())
            await asyncio.shield(self._connecting)  # every waiting game shares one attempt

    def send(self, message: Message) -> None:
        wave, serial, address, body = message
        if address not in UNIT_ADDRESSES:
            self._receiver.deliver(message)
        elif self._connection is not None:
            data = _WIRE.pack(self._sender, wave, serial, address, _EVENTS.index(type(body)), *body)
            self._connection.publish(UNIT_ADDRESSES.index(address), data)

    async def close(self) -> None:
        if self._connecting is not None:
            self._connecting.cancel()
            await asyncio.gather(self._connecting, return_exceptions=True)
        if self._connection is not None:
            await self._connection.close()

    def _receive(self, data: bytes) -> None:
        if data.startswith(self._sender) and len(data) == _WIRE.size:
            _, wave, serial, address, kind, cell, value = _WIRE.unpack(data)
            self._receiver.deliver(Message(wave, serial, address, _EVENTS[kind](cell, value)))

    async def _connect(self) -> None:
        """Fail at once if no broker answers. One that does may still be starting: wait for it."""
        began = time.monotonic()
        while True:
            connection = self.connection_type(self._broker, self._receive, self._receiver.fail)
            waited, answered = time.monotonic() - began, False
            try:
                async with asyncio.timeout(_CONNECT_SECONDS - waited):
                    await connection.connect()
                    answered = True
                    await connection.subscribe(waited)
                self._connection = connection
                return
            except ShiftoraError:
                raise
            except Exception as error:  # the clients' errors share no base class
                if not answered or time.monotonic() - began > _CONNECT_SECONDS - 1:
                    raise NotKnownYet(
                        f"cannot use {self._broker} ({type(error).__name__}); "
                        "start it, or name another in SHIFTORA_BROKER"
                    ) from None
            finally:
                if self._connection is not connection:
                    await connection.close()
            await asyncio.sleep(_RETRY_SECONDS)
