import pytest

from shiftora.practice.transports import TRANSPORTS
from tests.support.broker import rabbitmq


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def shared_broker():
    with rabbitmq() as broker:
        yield broker


@pytest.fixture
def broker(shared_broker, monkeypatch):
    """The one broker, running even if the last test killed it."""
    if not shared_broker.running:
        shared_broker.start()
    monkeypatch.setenv("SHIFTORA_BROKER", shared_broker.url)
    return shared_broker


@pytest.fixture(
    params=[
        pytest.param(name, marks=[pytest.mark.xdist_group("broker")] if name == "rabbitmq" else [])
        for name in TRANSPORTS
    ]
)
def transport(request):
    """The name of each transport in turn."""
    if request.param == "rabbitmq":
        request.getfixturevalue("broker")
    return request.param
