import pytest

from shiftora.devnode.embedded.rpc import EmbeddedChain
from tests.devnode.traffic import Client


@pytest.fixture
def chain():
    return EmbeddedChain()


@pytest.fixture
def node(chain):
    return Client(chain.handle)
