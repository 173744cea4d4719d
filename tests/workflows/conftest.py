from contextlib import closing

import pytest

from shiftora.rpc import node, snapshot
from tests.support.network import Network
from tests.support.project import open_shop
from tests.support.protocol import Steps
from tests.support.shared_node import SharedNode


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch, tmp_path):
    monkeypatch.setattr(node, "PAUSES", (0.001,) * len(node.PAUSES))
    monkeypatch.setattr(snapshot, "CATCH_UP_PAUSES", (0.001,) * len(snapshot.CATCH_UP_PAUSES))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def bare_node():
    with closing(SharedNode()) as shared:
        yield shared


@pytest.fixture(scope="session")
def deployed_node():
    with closing(SharedNode(Network.deploy)) as shared:
        yield shared


@pytest.fixture(scope="session")
def shop_node():
    with closing(SharedNode(open_shop)) as shared:
        yield shared


@pytest.fixture
def shop(shop_node, tmp_path):
    """A third anvil, with the games and the contracts of tests/fixtures/cases."""
    with shop_node.network(tmp_path) as net:
        yield net


@pytest.fixture(scope="session")
def planned_node():
    with closing(SharedNode(lambda net: Steps(net).whole_protocol().previewed())) as shared:
        yield shared


@pytest.fixture
def planned(planned_node, tmp_path):
    """Nothing is deployed, and preview.json holds the example protocol's release."""
    with planned_node.network(tmp_path) as net:
        yield net


@pytest.fixture(scope="session")
def released_node():
    with closing(
        SharedNode(lambda net: Steps(net).whole_protocol().previewed().deployed())
    ) as shared:
        yield shared


@pytest.fixture
def released(released_node, tmp_path):
    """The example protocol is released."""
    with released_node.network(tmp_path) as net:
        yield net


@pytest.fixture
def bare(bare_node, tmp_path):
    """An anvil with nothing deployed."""
    with bare_node.network(tmp_path) as net:
        yield net


@pytest.fixture
def net(deployed_node, tmp_path):
    """Another anvil, on which the wallet has deployed the games."""
    with deployed_node.network(tmp_path) as net:
        yield net


@pytest.fixture
def playing(net):
    """A deployment on which the wallet has started the tiles."""
    net.call("tiles", "reset")
    return net
