"""A Kafka topic for each unit, with one partition.

This uses aiokafka's connections and requests. Its producer and consumer retry in silence when a
broker dies, so a move could only time out. No consumer group is needed, as each process reads
every topic from its end. Nothing lingers: a wave waits for its own messages.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.conn import AIOKafkaConnection, create_conn
from aiokafka.protocol.admin import CreateTopicsRequest
from aiokafka.protocol.fetch import FetchRequest
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.protocol.offset import OffsetRequest, OffsetResetStrategy
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords

from shiftora.errors import BadInput, NotKnownYet
from shiftora.games.practice.transports.address import BrokerAddress, UrlFormat
from shiftora.games.practice.transports.broker import BrokerTransport
from shiftora.games.practice.transports.connection import RETAINED_BYTES, TOPICS, BrokerConnection

_TOPIC_SETTINGS = {
    "cleanup.policy": "delete",
    "compression.type": "producer",
    "retention.bytes": str(RETAINED_BYTES),
    "segment.bytes": str(2**20),  # the least that Kafka allows
}
_PARTITION = 0
_MAX_BYTES = 2**20
_BROKER_WAIT_MS = 10_000
"""How long a broker may hold a request. It answers a fetch as soon as it has one message."""

_REFUSALS = (
    errors.ClusterAuthorizationFailedError,
    errors.TopicAuthorizationFailedError,
    errors.InvalidConfigurationError,
    errors.PolicyViolationError,
)
"""The answers that trying again cannot change."""


class _Leader(NamedTuple):
    """A node that leads some topics. It answers a socket's requests in order, so a fetch that is
    waiting for messages needs a socket of its own."""

    topics: list[str]
    producing: AIOKafkaConnection
    fetching: AIOKafkaConnection


class KafkaConnection(BrokerConnection):
    url_format = UrlFormat("kafka", 9092, takes_login=False)

    def __init__(
        self, broker: BrokerAddress, receive: Callable[[bytes], None], lost: Callable[[str], None]
    ) -> None:
        super().__init__(broker, receive, lost)
        self._sockets: list[AIOKafkaConnection] = []
        self._leaders: list[_Leader] = []

    async def connect(self) -> None:
        await self._open_socket(self._broker.host, self._broker.port)

    async def subscribe(self, waited: float) -> None:
        for (host, port), topics in (await self._find_leaders(self._sockets[0])).items():
            try:
                sockets = [await self._open_socket(host, port) for _ in range(2)]
            except OSError:
                raise NotKnownYet(
                    f"{self._broker} sends its clients to {host}:{port}, which does not answer; "
                    "start that node, or correct its advertised.listeners"
                ) from None
            self._leaders.append(_Leader(topics, *sockets))
        ends = [await self._end_offsets(leader) for leader in self._leaders]
        for leader, offsets in zip(self._leaders, ends, strict=True):
            self._run(self._fetch_forever(leader, offsets))

    async def _send(self, batches: dict[int, list[bytes]]) -> None:
        records = {TOPICS[unit]: _record_batch(batch) for unit, batch in batches.items()}
        for leader in self._leaders:
            topics = [(t, [(_PARTITION, records[t])]) for t in leader.topics if t in records]
            if topics:
                request = ProduceRequest(
                    transactional_id=None, required_acks=1, timeout=_BROKER_WAIT_MS, topics=topics
                )
                self._partitions(await leader.producing.send(request))

    async def _disconnect(self) -> None:
        for socket in self._sockets:
            socket.close()

    async def _open_socket(self, host: str, port: int) -> AIOKafkaConnection:
        socket = await create_conn(host, port, client_id="shiftora")
        self._sockets.append(socket)
        return socket

    async def _find_leaders(self, node: AIOKafkaConnection) -> dict[tuple[str, int], list[str]]:
        """Each leader's host and port, with its topics. A missing topic is created first."""
        lookup = MetadataRequest(TOPICS, allow_auto_topic_creation=False)
        metadata = await node.send(lookup)
        unknown = errors.UnknownTopicOrPartitionError.errno
        if missing := [topic for code, topic, *_ in metadata.topics if code == unknown]:
            await self._create(node, missing)
            metadata = await node.send(lookup)
        addresses = {node_id: (host, port) for node_id, host, port, *_ in metadata.brokers}
        leaders = defaultdict(list)
        for code, topic, _, partitions in metadata.topics:
            self._check(code)
            leader = next(leader for _, number, leader, *_ in partitions if number == _PARTITION)
            if leader not in addresses:
                raise errors.LeaderNotAvailableError
            leaders[addresses[leader]].append(topic)
        return leaders

    async def _create(self, node: AIOKafkaConnection, topics: list[str]) -> None:
        # One partition with one replica, on any node: the topics hold nothing worth keeping.
        wanted = [(topic, 1, 1, (), list(_TOPIC_SETTINGS.items())) for topic in topics]
        answer = await node.send(CreateTopicsRequest(wanted, _BROKER_WAIT_MS, validate_only=False))
        for _, code, *_ in answer.topic_errors:
            if code != errors.TopicAlreadyExistsError.errno:  # another server was quicker
                self._check(code)

    async def _end_offsets(self, leader: _Leader) -> dict[str, int]:
        topics = [(topic, [(_PARTITION, OffsetResetStrategy.LATEST)]) for topic in leader.topics]
        request = OffsetRequest(replica_id=-1, isolation_level=0, topics=topics)
        partitions = self._partitions(await leader.fetching.send(request))
        return {topic: offset for topic, (_, _, _, offset, *_) in partitions.items()}

    async def _fetch_forever(self, leader: _Leader, offsets: dict[str, int]) -> None:
        while True:
            topics = [(topic, [(_PARTITION, at, _MAX_BYTES)]) for topic, at in offsets.items()]
            request = FetchRequest(
                _BROKER_WAIT_MS, min_bytes=1, max_bytes=_MAX_BYTES, isolation_level=0, topics=topics
            )
            partitions = self._partitions(await leader.fetching.send(request))
            for topic, (*_, data) in partitions.items():
                records = MemoryRecords(data)
                while batch := records.next_batch():
                    offsets[topic] = batch.next_offset
                    for record in batch:
                        self._receive(record.value or b"")

    def _partitions(self, answer: Any) -> dict[str, tuple[Any, ...]]:
        """What an answer says of each topic's partition, which starts with its number and code."""
        partitions = {topic: partition for topic, (partition,) in answer.topics}
        for _, code, *_ in partitions.values():
            self._check(code)
        return partitions

    def _check(self, code: int) -> None:
        if code:
            error = errors.for_code(code)
            if error in _REFUSALS:
                raise BadInput(
                    f"{self._broker} does not let the shiftora.* topics be created, written and "
                    f"read ({error.message})"
                )
            raise error


def _record_batch(messages: list[bytes]) -> bytes:
    builder = DefaultRecordBatchBuilder(
        magic=2,
        compression_type=0,
        is_transactional=False,
        producer_id=-1,
        producer_epoch=-1,
        base_sequence=-1,
        batch_size=_MAX_BYTES,
    )
    for offset, message in enumerate(messages):
        builder.append(offset, timestamp=None, key=None, value=message, headers=[])
    return bytes(builder.build())


class KafkaTransport(BrokerTransport):
    connection_type = KafkaConnection
