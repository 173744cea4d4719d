"""Real RabbitMQ and Kafka brokers, from the launcher that users run."""

from contextlib import contextmanager

import pytest

from tests.support.programs import unavailable
from tests.tools.broker import BROKERS, throwaway_broker
from tests.tools.broker.process import NotInstalled

_MARKS = {
    "rabbitmq": [pytest.mark.xdist_group("rabbitmq")],
    "kafka": [pytest.mark.xdist_group("kafka"), pytest.mark.peers],
}
"""Tests of one transport share one broker, so they run on one worker."""


def with_marks(*transports):
    return [pytest.param(name, marks=_MARKS.get(name, ())) for name in transports]


def on(*transports):
    """Run a test on only these transports, each with its broker."""
    return pytest.mark.parametrize("transport", with_marks(*transports), indirect=True)


@contextmanager
def running_broker(name):
    try:
        BROKERS[name].install()
    except NotInstalled as error:
        unavailable(error.message)
    with throwaway_broker(name) as broker:
        yield broker
