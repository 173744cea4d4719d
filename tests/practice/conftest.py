import socket
from contextlib import ExitStack
from functools import cache

import pytest

from shiftora.games.practice.transports import TRANSPORTS
from tests.support.broker import running_broker, with_marks
from tests.tools.broker import BROKERS


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def closed_port():
    """Reserved, so that nothing else can be listening there."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture(scope="session")
def shared_broker():
    """A function from a transport's name to its one broker, which starts at first use."""
    with ExitStack() as stack:
        yield cache(lambda name: stack.enter_context(running_broker(name)))


@pytest.fixture(params=with_marks(*TRANSPORTS))
def transport(request, shared_broker, monkeypatch):
    """The name of each transport in turn. Its broker is running even if the last test killed it."""
    if request.param in BROKERS:
        broker = shared_broker(request.param)
        if not broker.running:
            broker.start()
        monkeypatch.setenv("SHIFTORA_BROKER", broker.url)
    return request.param


@pytest.fixture
def broker(transport, shared_broker):
    return shared_broker(transport)
