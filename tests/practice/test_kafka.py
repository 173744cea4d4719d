"""What only Kafka has: topics, access rules, and records from other clients."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import create_conn
from aiokafka.protocol.admin import CreateAclsRequest, DeleteAclsRequest

from shiftora import loopback
from shiftora.errors import BadInput, NotKnownYet
from shiftora.games.practice.board import Board
from shiftora.games.practice.ledger import Ledger
from shiftora.games.practice.transports.connection import RETAINED_BYTES, TOPICS
from shiftora.games.practice.transports.kafka import KafkaConnection, KafkaTransport
from shiftora.games.sudoku.grid import line
from tests.support.broker import on, running_broker
from tests.tools.broker.kafka import KafkaBroker
from tests.web.api.serving import EASY, SOLUTION

pytestmark = [pytest.mark.anyio, on("kafka")]

ROW_1 = TopicPartition(TOPICS[0], 0)


@pytest.fixture
def at_broker(broker):
    return {"bootstrap_servers": f"127.0.0.1:{broker.port}"}


async def eventually(check):
    """Kafka answers an operator before the change has reached every part of the broker."""
    async with asyncio.timeout(60):
        while not (value := await check()):
            await asyncio.sleep(0.1)
    return value


async def test_an_ordinary_consumer_reads_a_move_from_its_units_topic(at_broker):
    async with Ledger(KafkaTransport) as ledger, AIOKafkaConsumer(**at_broker) as consumer:
        consumer.assign([ROW_1])
        await consumer.position(ROW_1)
        await Board(ledger).move(3, 5)
        record = await consumer.getone()

    assert record.topic == "shiftora.row-1"
    assert record.value.endswith(bytes([3, 0, 5]))  # the cell, and its digit in two bytes


@pytest.mark.parametrize("compression", [None, "gzip"])
async def test_records_from_other_programs_are_passed_over(at_broker, compression):
    async with (
        Ledger(KafkaTransport) as ledger,
        AIOKafkaProducer(**at_broker, compression_type=compression) as producer,
    ):
        connection = ledger._transport._connection
        for value in (None, b"", b"hello" * 100):
            await producer.send_and_wait(ROW_1.topic, value, key=b"theirs")
        cascade = await Board(ledger).move(0, 5)

        assert not connection.broken
    assert 5 not in cascade.candidates(8)


async def test_a_topic_deleted_under_a_server_is_created_again(at_broker):
    operator = AIOKafkaAdminClient(**at_broker)
    await operator.start()
    async with Ledger(KafkaTransport) as ledger:
        connection = ledger._transport._connection

        async def noticed():
            return connection.broken

        await operator.delete_topics([ROW_1.topic])
        await operator.close()
        await eventually(noticed)
        cascade = await Board(ledger).move(0, 5)

    assert 5 not in cascade.candidates(8)


async def test_a_topic_discards_its_oldest_messages(at_broker):
    filler = bytes(100_000)
    written = 2 * RETAINED_BYTES // len(filler)
    async with Ledger(KafkaTransport), AIOKafkaProducer(**at_broker) as producer:
        sent = [await producer.send_and_wait(ROW_1.topic, filler) for _ in range(written)]
    async with AIOKafkaConsumer(**at_broker) as consumer:

        async def a_quarter_is_gone():
            return (await consumer.beginning_offsets([ROW_1]))[ROW_1] > sent[written // 4].offset

        assert await eventually(a_quarter_is_gone)


async def test_topics_spread_over_a_cluster_are_followed_to_their_leaders(
    transport, tmp_path, monkeypatch
):
    class SecondNode(KafkaBroker):
        def _settings(self):
            joining = {"controller.quorum.voters": first._settings()["controller.quorum.voters"]}
            listener = {"listeners": f"PLAINTEXT://127.0.0.1:{self.port}"}
            return (
                super()._settings() | {"process.roles": "broker", "node.id": 2} | joining | listener
            )

    with running_broker(transport) as first:
        second = SecondNode(tmp_path, loopback.reserved(0))
        try:
            second.start()
            monkeypatch.setenv("SHIFTORA_BROKER", second.url)
            async with Ledger(KafkaTransport) as ledger:
                cascade = await Board(ledger).start(tuple(map(int, EASY)))
                leaders = ledger._transport._connection._leaders
        finally:
            second.kill()

    assert line(cascade.grid) == SOLUTION
    assert {leader.producing.port for leader in leaders} == {first.port, second.port}


async def test_an_advertised_address_that_is_closed_is_named(transport, closed_port, monkeypatch):
    async def misdirected(*_):
        return {("127.0.0.1", closed_port): TOPICS}

    monkeypatch.setattr(KafkaConnection, "_find_leaders", misdirected)

    with pytest.raises(NotKnownYet, match=f"sends its clients to 127.0.0.1:{closed_port}"):
        await Ledger(KafkaTransport).__aenter__()


TOPIC, LITERAL, ALLOW = 2, 3, 3
READ, WRITE = 3, 4


@asynccontextmanager
async def allowing_only(broker, operation, user="*"):
    """While a topic has an access rule, whatever no rule allows is denied."""
    rule = (TOPIC, ROW_1.topic, LITERAL, f"User:{user}", "*", operation, ALLOW)
    operator = await create_conn("127.0.0.1", broker.port)
    try:
        await operator.send(CreateAclsRequest(*rule))
        yield
    finally:
        await operator.send(DeleteAclsRequest(*rule))
        await operator.close()


async def refusal_of_a_move():
    try:
        async with Ledger(KafkaTransport) as ledger:
            await Board(ledger).move(0, 5)
    except (BadInput, NotKnownYet) as error:
        return error
    return None


@pytest.mark.parametrize(
    ("allowed", "kind"),
    [((READ, "someone-else"), BadInput), ((READ,), NotKnownYet), ((WRITE,), NotKnownYet)],
    ids=["nothing", "only reading", "only writing"],
)
async def test_an_access_rule_is_named_as_the_cause(broker, allowed, kind):
    async def moves_work():
        return await refusal_of_a_move() is None

    await eventually(moves_work)
    async with allowing_only(broker, *allowed):
        refusal = await eventually(refusal_of_a_move)
    await eventually(moves_work)

    assert type(refusal) is kind
    assert "does not let the shiftora.* topics be created, written and read" in str(refusal)
