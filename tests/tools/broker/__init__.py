"""Throwaway brokers on loopback: `python -m tests.tools.broker [rabbitmq|kafka] [--port N]`.

A broker's files live in a temporary folder, which goes when it stops.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shiftora import loopback
from tests.tools.broker.kafka import KafkaBroker
from tests.tools.broker.process import BrokerProcess
from tests.tools.broker.rabbitmq import RabbitMQBroker

BROKERS: dict[str, type[BrokerProcess]] = {"rabbitmq": RabbitMQBroker, "kafka": KafkaBroker}
"""By the name of the transport that uses each."""


@contextmanager
def throwaway_broker(name: str, port: int = 0) -> Iterator[BrokerProcess]:
    """A running broker; port 0 picks a free one."""
    with tempfile.TemporaryDirectory(prefix="shiftora-broker-") as folder:
        broker = BROKERS[name](Path(folder), port or loopback.reserved(0))
        try:
            broker.start()
            yield broker
        finally:
            broker.kill()
