"""What only RabbitMQ has: streams, and logins."""

import asyncio
import logging
import traceback
from contextlib import asynccontextmanager, closing

import pytest
from rstream import Consumer, ConsumerOffsetSpecification, OffsetType, Producer

from shiftora.errors import BadInput
from shiftora.games.practice.board import Board
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.transports.connection import RETAINED_BYTES, TOPICS
from shiftora.games.practice.transports.rabbitmq import RabbitMQTransport
from tests.support.broker import on

pytestmark = [pytest.mark.anyio, on("rabbitmq")]

GUEST = {"username": "guest", "password": "guest"}


async def test_a_stream_deleted_under_a_server_is_created_again(broker):
    async with Ledger(RabbitMQTransport) as ledger:
        async with Consumer("127.0.0.1", broker.port, **GUEST) as operator:
            await operator.delete_stream(TOPICS[0])
        cascade = await Board(ledger).move(0, 5)

    assert 5 not in cascade.candidates(8)


async def test_a_stream_discards_its_oldest_messages(broker):
    stream, filler = TOPICS[0], bytes(100_000)
    written = 2 * RETAINED_BYTES // len(filler)
    kept = asyncio.Queue()
    async with Ledger(RabbitMQTransport), Producer("127.0.0.1", broker.port, **GUEST) as producer:
        for _ in range(written):
            await producer.send_wait(stream, filler, timeout=30)
    async with Consumer("127.0.0.1", broker.port, **GUEST) as consumer:
        await consumer.subscribe(
            stream,
            lambda _, context: kept.put_nowait(context.offset),
            offset_specification=ConsumerOffsetSpecification(OffsetType.FIRST, None),
        )
        assert await kept.get() > written // 4


async def test_a_refused_password_reaches_no_error_or_log(broker, monkeypatch, caplog):
    monkeypatch.setenv("SHIFTORA_BROKER", broker.url.replace("//", "//guest:hunter2@"))
    caplog.set_level(logging.DEBUG)

    with pytest.raises(BadInput, match=r"refused the login.*the password is wrong") as refusal:
        await Ledger(RabbitMQTransport).__aenter__()

    assert "hunter2" not in "".join([*traceback.format_exception(refusal.value), caplog.text])


async def test_a_missing_virtual_host_is_named(broker, monkeypatch):
    monkeypatch.setenv("SHIFTORA_BROKER", f"{broker.url}/nowhere")

    with pytest.raises(BadInput, match="the virtual host is missing"):
        await Ledger(RabbitMQTransport).__aenter__()


@asynccontextmanager
async def relay(broker, rewrite):
    """The URL of a relay to the broker, which passes each of its answers through `rewrite`."""

    async def forward(reader, writer, change):
        with closing(writer):
            while size := await reader.read(4):
                frame = await reader.readexactly(int.from_bytes(size))
                writer.write(size + change(frame))

    async def serve(from_client, to_client):
        from_broker, to_broker = await asyncio.open_connection("127.0.0.1", broker.port)
        await asyncio.gather(
            forward(from_client, to_broker, bytes),
            forward(from_broker, to_client, rewrite),
            return_exceptions=True,
        )

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"rabbitmq-stream://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def answering(command, code):
    """An answer starts with its command, with the top bit set. Its code is at byte 8."""
    key = (0x8000 | command).to_bytes(2)
    return lambda frame: frame[:8] + code.to_bytes(2) + frame[10:] if frame[:2] == key else frame


AUTHENTICATE, CREATE_STREAM = 19, 13


@pytest.mark.parametrize(
    ("rewrite", "cause"),
    [
        (answering(AUTHENTICATE, 11), "may connect only from the broker's own machine"),
        (answering(AUTHENTICATE, 9), "could not read the user and password"),
        (answering(AUTHENTICATE, 7), "does not take a plain password"),
        (lambda frame: frame.replace(b"PLAIN", b"OTHER"), "does not take a plain password"),
        (answering(CREATE_STREAM, 16), "may not create, write and read"),
    ],
    ids=["guest from afar", "unreadable", "unsupported", "not offered", "no permission"],
)
async def test_a_refusal_is_not_reported_as_an_outage(broker, monkeypatch, rewrite, cause):
    async with relay(broker, rewrite) as url:
        monkeypatch.setenv("SHIFTORA_BROKER", url)
        with pytest.raises(BadInput, match=cause):
            await Ledger(RabbitMQTransport).__aenter__()
