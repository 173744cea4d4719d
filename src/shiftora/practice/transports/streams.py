"""One connection to a RabbitMQ node, which publishes to a list of streams and reads them back.

This uses rstream's protocol client. Its Producer and Consumer add recovery that runs even when
turned off, follow the address that a node advertises, and hand every chunk to every subscriber.
"""

import asyncio
import itertools
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from rstream import OffsetType, schema
from rstream.client import Client
from rstream.exceptions import StreamAlreadyExists, StreamNotAvailable

from shiftora.errors import BadInput

DEFAULT_BROKER = "rabbitmq-stream://127.0.0.1:5552"
# The broker discards whole segments, so they must be well under the limit.
RETENTION = {"max-length-bytes": 4_000_000, "stream-max-segment-size-bytes": 500_000}

_BATCH = 1000
"""Messages in one frame; far under the broker's limit on its size."""


class Broker(NamedTuple):
    host: str
    port: int
    login: dict[str, str]

    def __repr__(self) -> str:
        return f"the broker at {self.host}:{self.port}"

    @classmethod
    def from_environment(cls) -> "Broker":
        """Not from a flag, where other users of the machine could read the password."""
        with suppress(ValueError):  # whose text may quote the password
            url = urlsplit(os.environ.get("SHIFTORA_BROKER") or DEFAULT_BROKER)
            # An unescaped "/", "?" or "#" in a password would pass its start off as the address.
            misread = "@" in url.path + url.query + url.fragment
            if url.scheme == "rabbitmq-stream" and url.hostname and not misread:
                login = {
                    "username": unquote(url.username or "guest"),
                    "password": unquote(url.password or "guest"),
                    "vhost": unquote(url.path[1:]) or "/",
                }
                return cls(url.hostname, url.port or 5552, login)
        raise BadInput(
            "SHIFTORA_BROKER must be rabbitmq-stream://[USER:PASSWORD@]HOST[:PORT][/VHOST], "
            "with any punctuation in the password percent-encoded"
        )


class Connection:
    """Good until its first fault, when it calls `lost` and closes itself."""

    def __init__(
        self,
        broker: Broker,
        streams: Sequence[str],
        receive: Callable[[bytes], None],
        lost: Callable[[], None],
    ) -> None:
        # At debug level rstream logs its login frame, password included.
        logging.getLogger("rstream").setLevel(logging.CRITICAL)
        self._broker = broker
        self._streams = streams
        self._receive = receive
        self._lost = lost
        self._client = Client(
            broker.host,
            broker.port,
            frame_max=2**20,
            heartbeat=60,
            connection_name="shiftora",
            connection_closed_handler=self._break,
        )
        self._unsent: defaultdict[int, list[schema.Message]] = defaultdict(list)
        self._ids = itertools.count()
        self._wake = asyncio.Event()
        self.broken = False
        self._pump = asyncio.create_task(self._publish_until_broken())

    async def log_in(self) -> None:
        await self._client.start()
        await self._client.authenticate(**self._broker.login)

    async def join(self, replace_dead: bool) -> None:
        """Create each stream if it is missing, and read it from now on."""
        client, from_now = self._client, schema.OffsetSpec(OffsetType.NEXT)
        client.add_handler(schema.Deliver, self._on_chunk, name="0")
        await client.run_queue_listener_task(0, self._on_chunk)
        changes: list[object] = []
        client.add_handler(schema.MetadataUpdate, changes.append, name="changes")
        for number, stream in enumerate(self._streams):
            try:
                await self._declare(number, stream)
            except StreamNotAvailable:
                if not replace_dead:
                    raise
                await client.delete_stream(stream)
                await self._declare(number, stream)
            await client.subscribe(stream, number, from_now)
            client.add_stream(stream)
        if changes:  # a stream went down after it was joined
            raise StreamNotAvailable
        client.add_handler(schema.MetadataUpdate, self._break, name="changes")
        client.add_handler(schema.PublishError, self._break)

    def publish(self, stream: int, data: bytes) -> None:
        """Queue data for a stream, by its index. What gathers in one turn goes as one frame."""
        message = schema.Message(publishing_id=next(self._ids), filter_value=None, data=data)
        self._unsent[stream].append(message)
        self._wake.set()

    async def close(self) -> None:
        self._break()
        await self._pump

    async def _declare(self, number: int, stream: str) -> None:
        with suppress(StreamAlreadyExists):
            await self._client.create_stream(stream, RETENTION)
        await self._client.declare_publisher(stream, None, number)

    async def _on_chunk(self, chunk: schema.Deliver) -> None:
        await self._client.credit(chunk.subscription_id, 1)
        for data in chunk.get_messages():
            self._receive(data)

    def _break(self, *_: object) -> None:
        if not self.broken:
            self.broken = True
            self._wake.set()
            self._lost()

    async def _publish_until_broken(self) -> None:
        while await self._wake.wait() and not self.broken:
            self._wake.clear()
            unsent, self._unsent = self._unsent, defaultdict(list)
            for stream, messages in unsent.items():
                for start in range(0, len(messages), _BATCH):
                    frame = schema.Publish(stream, messages[start : start + _BATCH])
                    await self._client.send_publish_frame(frame)
            if not self._client.is_connection_alive():  # rstream swallows a failed write
                self._break()
        with suppress(OSError):
            await self._client.close()
