"""A RabbitMQ stream for each unit, on one node.

This uses rstream's protocol client. Its Producer and Consumer add recovery that runs even when
turned off, follow the address that a node advertises, and hand every chunk to every subscriber.
"""

import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rstream import OffsetType, exceptions, schema
from rstream.client import Client

from shiftora.errors import BadInput
from shiftora.games.practice.transports.address import BrokerAddress, UrlFormat
from shiftora.games.practice.transports.broker import BrokerTransport
from shiftora.games.practice.transports.connection import RETAINED_BYTES, TOPICS, BrokerConnection

_RETENTION = {"max-length-bytes": RETAINED_BYTES, "stream-max-segment-size-bytes": 500_000}

_RECOVERY_SECONDS = 3
"""A broker that has just started listens before its streams are back. One that was killed just
after creating a stream may never bring it back; no stream holds anything worth keeping, so after
this long a dead one is replaced."""

_NO_PASSWORDS = "it does not take a plain password"
_REFUSALS = {
    exceptions.AuthenticationFailure: "the user or the password is wrong",
    exceptions.SASLAuthenticationFailureLoopback: (
        "that user, like guest by default, may connect only from the broker's own machine"
    ),
    exceptions.SASLError: "it could not read the user and password",
    exceptions.SASLChallenge: _NO_PASSWORDS,
    exceptions.SASLMechanismNotSupported: _NO_PASSWORDS,
    exceptions.VirtualHostAccessFailure: "the virtual host is missing, or closed to that user",
    exceptions.AccessRefused: "that user may not create, write and read the shiftora.* streams",
}
"""The answers that trying again cannot change."""


class RabbitMQConnection(BrokerConnection):
    url_format = UrlFormat("rabbitmq-stream", 5552, takes_login=True)

    def __init__(
        self, broker: BrokerAddress, receive: Callable[[bytes], None], lost: Callable[[str], None]
    ) -> None:
        super().__init__(broker, receive, lost)
        # At debug level rstream logs its login frame, password included.
        logging.getLogger("rstream").setLevel(logging.CRITICAL)
        self._client = Client(
            broker.host,
            broker.port,
            frame_max=2**20,
            heartbeat=60,
            connection_name="shiftora",
            connection_closed_handler=self._break,
        )
        self._ids = itertools.count()

    async def connect(self) -> None:
        broker = self._broker
        await self._client.start()
        with self._explaining_refusals():
            try:
                await self._client.authenticate(
                    broker.vhost or "/", broker.username or "guest", broker.password or "guest"
                )
            except AssertionError:  # how rstream says that PLAIN is not among those offered
                raise exceptions.SASLMechanismNotSupported from None

    async def subscribe(self, waited: float) -> None:
        client, from_now = self._client, schema.OffsetSpec(OffsetType.NEXT)
        client.add_handler(schema.Deliver, self._on_chunk, name="0")
        await client.run_queue_listener_task(0, self._on_chunk)
        changes: list[object] = []
        client.add_handler(schema.MetadataUpdate, changes.append, name="changes")
        with self._explaining_refusals():
            for unit, stream in enumerate(TOPICS):
                try:
                    await self._declare(unit, stream)
                except exceptions.StreamNotAvailable:
                    if waited <= _RECOVERY_SECONDS:
                        raise
                    await client.delete_stream(stream)
                    await self._declare(unit, stream)
                await client.subscribe(stream, unit, from_now)
                client.add_stream(stream)
        if changes:  # a stream went down after it was subscribed to
            raise exceptions.StreamNotAvailable
        client.add_handler(schema.MetadataUpdate, self._break, name="changes")
        client.add_handler(schema.PublishError, self._break)

    async def _send(self, batches: dict[int, list[bytes]]) -> None:
        for unit, batch in batches.items():
            messages = [
                schema.Message(publishing_id=next(self._ids), filter_value=None, data=data)
                for data in batch
            ]
            await self._client.send_publish_frame(schema.Publish(unit, messages))
        if not self._client.is_connection_alive():  # rstream swallows a failed write
            raise ConnectionError

    async def _disconnect(self) -> None:
        with suppress(OSError):
            await self._client.close()

    async def _declare(self, unit: int, stream: str) -> None:
        with suppress(exceptions.StreamAlreadyExists):
            await self._client.create_stream(stream, _RETENTION)
        await self._client.declare_publisher(stream, None, unit)

    async def _on_chunk(self, chunk: schema.Deliver) -> None:
        await self._client.credit(chunk.subscription_id, 1)
        for data in chunk.get_messages():
            self._receive(data)

    @contextmanager
    def _explaining_refusals(self) -> Iterator[None]:
        try:
            yield
        except tuple(_REFUSALS) as error:
            cause = _REFUSALS[type(error)]
            raise BadInput(
                f"{self._broker} refused the login in SHIFTORA_BROKER: {cause}"
            ) from None


class RabbitMQTransport(BrokerTransport):
    connection_type = RabbitMQConnection
