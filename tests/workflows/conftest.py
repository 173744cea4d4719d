import pytest

from shiftora.rpc import node, snapshot
from tests.support.network import network


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch, tmp_path):
    monkeypatch.setattr(node, "PAUSES", (0.001,) * len(node.PAUSES))
    monkeypatch.setattr(snapshot, "CATCH_UP_PAUSES", (0.001,) * len(snapshot.CATCH_UP_PAUSES))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def bare(tmp_path):
    """An anvil with nothing deployed."""
    with network(tmp_path) as net:
        yield net


@pytest.fixture
def net(bare):
    bare.deploy()
    return bare


@pytest.fixture
def playing(net):
    """A deployment on which the wallet has started the tiles."""
    net.call("tiles", "reset")
    return net
