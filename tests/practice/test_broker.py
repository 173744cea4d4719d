"""The transports that use a broker, when it is shared, absent, frozen or killed."""

import asyncio
import logging
import signal
import subprocess
import sys

import pytest

from shiftora.errors import NotKnownYet
from shiftora.games.practice import open_practice
from shiftora.games.practice.board import Board
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.messages import UNIT_ADDRESSES, Fill, Filled, Message, Source
from shiftora.games.practice.transports import transport_named
from shiftora.games.practice.transports.broker import BrokerTransport
from shiftora.games.sudoku.grid import line
from tests.support.broker import on
from tests.support.cli import shiftora
from tests.support.programs import ROOT
from tests.tools.broker import BROKERS
from tests.web.api.serving import EASY, SOLUTION

pytestmark = pytest.mark.anyio


@on(*BROKERS)
async def test_a_broker_killed_mid_cascade_leaves_the_move_unrecorded(
    transport, broker, monkeypatch, caplog
):
    send = BrokerTransport.send

    def kill_at_the_deduction(sender, message):
        if message.body == Fill(8, 9, Source.DEDUCTION):
            broker.kill()
        send(sender, message)

    async with open_practice(transport=transport) as practice:
        game_id = (await practice.create()).saved.id
        for cell in range(7):
            before, _ = await practice.move(game_id, cell, cell + 1)

        with monkeypatch.context() as patch:
            patch.setattr(BrokerTransport, "send", kill_at_the_deduction)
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


@on(*BROKERS)
async def test_a_frozen_broker_is_a_time_out_and_its_late_messages_are_ignored(transport, broker):
    async with Ledger(transport_named(transport), patience=3) as ledger:
        broker.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(NotKnownYet, match="did not settle"):
                await Board(ledger).move(0, 5)
        finally:
            broker.send_signal(signal.SIGCONT)
        cascade = await Board(ledger).move(40, 7)

    assert cascade.candidates(1) == (1, 2, 3, 4, 5, 6, 7, 8, 9)


@on(*BROKERS)
async def test_two_servers_share_a_broker_without_hearing_each_other(transport):
    easy, kind = tuple(map(int, EASY)), transport_named(transport)
    async with Ledger(kind) as one, Ledger(kind) as other:
        first, second = await asyncio.gather(Board(one).start(easy), Board(other).start(easy[::-1]))

    assert (line(first.grid), line(second.grid)) == (SOLUTION, SOLUTION[::-1])


@on(*BROKERS)
async def test_a_burst_larger_than_one_request_arrives_whole(transport):
    class Inbox(asyncio.Queue):
        deliver = fail = asyncio.Queue.put_nowait

    inbox = Inbox()
    burst = [Message(0, serial, UNIT_ADDRESSES[0], Filled(0, 1)) for serial in range(50_000)]
    sender = transport_named(transport)(inbox)
    await sender.open()
    try:
        for message in burst:
            sender.send(message)
        async with asyncio.timeout(60):
            for message in burst:
                assert await inbox.get() == message
    finally:
        await sender.close()


@on(*BROKERS)
def test_the_launcher_names_its_broker_and_stops_it_on_ctrl_c(transport, monkeypatch):
    command = [sys.executable, "-m", "tests.tools.broker", transport, "--port", "0"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as launcher:
        try:
            monkeypatch.setenv(*launcher.stdout.readline().strip().split("="))
            played = shiftora("sudoku", "practice", "--transport", transport, "--json", stdin="557")
        finally:
            launcher.send_signal(signal.SIGINT)
    after = shiftora("sudoku", "practice", "--transport", transport, stdin="557")

    assert (played.status, played.json["position"]) == (0, 1)
    assert (launcher.returncode, after.status) == (0, 3)


@pytest.mark.parametrize(
    ("name", "url", "status"),
    [
        ("rabbitmq", "rabbitmq-stream://me:hunter2@127.0.0.1:{port}", 3),
        ("rabbitmq", "amqp://me:hunter2@127.0.0.1:{port}", 2),
        ("rabbitmq", "kafka://127.0.0.1:{port}", 2),
        ("rabbitmq", "rabbitmq-stream://me:hunter2", 2),
        ("rabbitmq", "rabbitmq-stream://127.0.0.1:{port}/hunter2@127.0.0.1", 2),
        ("rabbitmq", "rabbitmq-stream://me:[hunter2]@127.0.0.1:x", 2),
        ("kafka", "kafka://127.0.0.1:{port}", 3),
        ("kafka", "kafka://127.0.0.1:{port}/", 3),
        ("kafka", "kafka://me:hunter2@127.0.0.1:{port}", 2),
        ("kafka", "kafka://127.0.0.1:{port}/hunter2", 2),
        ("kafka", "kafka://127.0.0.1:{port},127.0.0.1:{port}", 2),
        ("kafka", "127.0.0.1:{port}", 2),
        ("kafka", "rabbitmq-stream://me:hunter2@127.0.0.1:{port}", 2),
    ],
)
def test_an_unusable_address_is_reported_without_its_password(
    monkeypatch, closed_port, name, url, status
):
    monkeypatch.setenv("SHIFTORA_BROKER", url.format(port=closed_port))

    run = shiftora("serve", "--port", 0, "--transport", name)

    assert run.status == status
    assert "SHIFTORA_BROKER" in run.err
    assert "hunter2" not in run.out + run.err


@pytest.mark.parametrize(("name", "client"), [("rabbitmq", "rstream"), ("kafka", "aiokafka")])
def test_a_missing_extra_is_named(monkeypatch, closed_port, name, client):
    monkeypatch.setenv("SHIFTORA_BROKER", f"{BROKERS[name].scheme}://127.0.0.1:{closed_port}")
    monkeypatch.delitem(sys.modules, f"shiftora.games.practice.transports.{name}", raising=False)
    monkeypatch.setitem(sys.modules, client, None)

    run = shiftora("sudoku", "practice", "--transport", name)

    assert run.status == 2
    assert f"needs {client}: install the extra, shiftora[{name}]" in run.err
