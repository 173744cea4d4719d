"""Each of the 27 units is a RabbitMQ stream, shared between games and between processes.

All that a cell says goes out on its units' streams. The cells themselves live in this process,
so what is addressed to one needs no broker.
"""

import asyncio
import secrets
import struct
import time

from rstream.exceptions import AccessRefused, AuthenticationFailure, VirtualHostAccessFailure

from shiftora.errors import BadInput, NotKnownYet
from shiftora.games.sudoku.grid import unit_name
from shiftora.practice.messages import UNIT_ADDRESSES, CandidatesLost, Filled, Message
from shiftora.practice.transports import Receiver
from shiftora.practice.transports.streams import Broker, Connection

STREAMS = [f"shiftora.{unit_name(unit).replace(' ', '-')}" for unit in range(27)]

_CONNECT_SECONDS = 30
_RECOVERY_SECONDS = 3
"""A broker that has just started listens before its streams are back. One that was killed just
after creating a stream may never bring it back; no stream holds anything worth keeping, so after
this long a dead one is replaced."""

_WIRE = struct.Struct(">8sQHBBBH")
"""Sender, wave, serial, address, index into `_EVENTS`, cell, and its digit or digits."""
_EVENTS = (Filled, CandidatesLost)


class StreamTransport:
    """Connects when a wave needs it, so the first wave after an outage connects again."""

    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._broker = Broker.from_environment()
        self._sender = secrets.token_bytes(8)
        self._connection: Connection | None = None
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
        if self._connection is not None:
            await self._connection.close()

    def _receive(self, data: bytes) -> None:
        if data.startswith(self._sender):
            _, wave, serial, address, kind, cell, value = _WIRE.unpack(data)
            self._receiver.deliver(Message(wave, serial, address, _EVENTS[kind](cell, value)))

    def _lost(self) -> None:
        self._receiver.fail(f"the connection to {self._broker} was lost")

    async def _connect(self) -> None:
        began = time.monotonic()
        while True:
            connection = Connection(self._broker, STREAMS, self._receive, self._lost)
            waited, logged_in = time.monotonic() - began, False
            try:
                async with asyncio.timeout(_CONNECT_SECONDS - waited):
                    await connection.log_in()
                    logged_in = True
                    await connection.join(replace_dead=waited > _RECOVERY_SECONDS)
                self._connection = connection
                return
            except (AccessRefused, AuthenticationFailure, VirtualHostAccessFailure):
                raise BadInput(f"{self._broker} refused the login in SHIFTORA_BROKER") from None
            except Exception as error:  # rstream's errors share no base class
                if not logged_in or time.monotonic() - began > _CONNECT_SECONDS - 1:
                    raise NotKnownYet(
                        f"cannot use {self._broker} ({type(error).__name__}); "
                        "start it, or name another in SHIFTORA_BROKER"
                    ) from None
            finally:
                if self._connection is not connection:
                    await connection.close()
