"""The rabbitmq transport when its broker is shared, absent, frozen or killed."""

import asyncio
import logging
import signal
import socket
import sys
import traceback

import pytest
from rstream import Consumer, ConsumerOffsetSpecification, OffsetType, Producer

from shiftora.errors import BadInput, NotKnownYet
from shiftora.games.sudoku.grid import line
from shiftora.practice import open_practice
from shiftora.practice.board import Board
from shiftora.practice.ledger import Ledger
from shiftora.practice.messages import Fill, Source
from shiftora.practice.transports.rabbitmq import STREAMS, StreamTransport
from shiftora.practice.transports.streams import RETENTION
from tests.support.cli import shiftora
from tests.web.api.serving import EASY, SOLUTION

pytestmark = [pytest.mark.anyio, pytest.mark.xdist_group("broker")]

GUEST = {"username": "guest", "password": "guest"}


@pytest.fixture
def closed_port():
    """Reserved, so that nothing else can be listening there."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


async def test_a_broker_killed_mid_cascade_leaves_the_move_unrecorded(broker, monkeypatch, caplog):
    send = StreamTransport.send

    def kill_at_the_deduction(transport, message):
        if message.body == Fill(8, 9, Source.DEDUCTION):
            broker.kill()
        send(transport, message)

    async with open_practice(transport="rabbitmq") as practice:
        game_id = (await practice.create()).saved.id
        for cell in range(7):
            before, _ = await practice.move(game_id, cell, cell + 1)

        with monkeypatch.context() as patch:
            patch.setattr(StreamTransport, "send", kill_at_the_deduction)
            with pytest.raises(NotKnownYet, match="was lost; nothing was recorded"):
                await practice.move(game_id, 7, 8)
        with pytest.raises(NotKnownYet, match=r"cannot use the broker at 127\.0\.0\.1"):
            await practice.move(game_id, 7, 8)
        assert await practice.game(game_id) == before
        assert (await practice.summaries())[0].move_count == 7

        await asyncio.to_thread(broker.start)
        after, accepted = await practice.move(game_id, 7, 9)  # not the move that failed

    assert accepted
    assert line(after.latest.grid) == "123456798" + "0" * 72
    assert [record for record in caplog.records if record.levelno >= logging.WARNING] == []


async def test_a_frozen_broker_is_a_time_out_and_its_late_messages_are_ignored(broker):
    async with Ledger(StreamTransport, patience=3) as ledger:
        broker.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(NotKnownYet, match="did not settle"):
                await Board(ledger).move(0, 5)
        finally:
            broker.send_signal(signal.SIGCONT)
        cascade = await Board(ledger).move(40, 7)

    assert cascade.candidates(1) == (1, 2, 3, 4, 5, 6, 7, 8, 9)


async def test_a_stream_deleted_under_a_server_is_created_again(broker):
    async with Ledger(StreamTransport) as ledger:
        async with Consumer("127.0.0.1", broker.port, **GUEST) as operator:
            await operator.delete_stream(STREAMS[0])
        cascade = await Board(ledger).move(0, 5)

    assert 5 not in cascade.candidates(8)


async def test_two_servers_share_the_streams_without_hearing_each_other(broker):
    easy = tuple(map(int, EASY))
    async with Ledger(StreamTransport) as one, Ledger(StreamTransport) as other:
        first, second = await asyncio.gather(Board(one).start(easy), Board(other).start(easy[::-1]))

    assert (line(first.grid), line(second.grid)) == (SOLUTION, SOLUTION[::-1])


async def test_a_stream_discards_its_oldest_messages(broker):
    stream, filler = STREAMS[0], bytes(100_000)
    written = 2 * RETENTION["max-length-bytes"] // len(filler)
    kept = asyncio.Queue()
    async with Ledger(StreamTransport), Producer("127.0.0.1", broker.port, **GUEST) as producer:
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

    with pytest.raises(BadInput, match="refused the login") as refusal:
        await Ledger(StreamTransport).__aenter__()

    assert "hunter2" not in "".join([*traceback.format_exception(refusal.value), caplog.text])


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("rabbitmq-stream://me:hunter2@127.0.0.1:{port}", 3),
        ("amqp://me:hunter2@127.0.0.1:{port}", 2),
        ("rabbitmq-stream://me:hunter2", 2),
        ("rabbitmq-stream://127.0.0.1:{port}/hunter2@127.0.0.1", 2),
        ("rabbitmq-stream://me:[hunter2]@127.0.0.1:x", 2),
    ],
)
def test_an_unusable_address_is_reported_without_its_password(
    monkeypatch, closed_port, url, status
):
    monkeypatch.setenv("SHIFTORA_BROKER", url.format(port=closed_port))

    run = shiftora("serve", "--port", 0, "--transport", "rabbitmq")

    assert run.status == status
    assert "SHIFTORA_BROKER" in run.err
    assert "hunter2" not in run.out + run.err


def test_a_missing_extra_is_named(monkeypatch, closed_port):
    monkeypatch.setenv("SHIFTORA_BROKER", f"rabbitmq-stream://127.0.0.1:{closed_port}")
    monkeypatch.delitem(sys.modules, "shiftora.practice.transports.rabbitmq")
    monkeypatch.setitem(sys.modules, "rstream.exceptions", None)

    run = shiftora("sudoku", "practice", "--transport", "rabbitmq")

    assert run.status == 2
    assert "shiftora[rabbitmq]" in run.err
