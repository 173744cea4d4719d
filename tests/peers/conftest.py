import shutil
from collections import defaultdict
from itertools import cycle

import pytest

from shiftora.rpc import snapshot
from tests.support.geth import geth_network
from tests.support.kinds import KINDS, SENT_BY_OTHERS
from tests.support.project import open_shop


def pytest_collection_modifyitems(config, items):
    """Each test starts a geth, so unless --every-kind is given the kinds take turns.

    Every guarantee still runs with each way of mining, and every kind still meets several.
    """
    every_kind = config.getoption("every_kind")
    turns, spared = defaultdict(cycle(KINDS).__next__), []
    for item in items:
        params = dict(item.callspec.params) if hasattr(item, "callspec") else {}
        # A Safe's batch needs MultiSend at its own address, where only a cheat code can put it.
        if "period" in params and params.get("sender") == "safe":
            spared.append(item)
        elif {"kind", "period"} <= params.keys():
            kind = params.pop("kind")
            case = item.originalname, *params.values()
            if kind in SENT_BY_OTHERS or not (every_kind or kind == turns[case]):
                spared.append(item)
    config.hook.pytest_deselected(items=spared)
    items[:] = [item for item in items if item not in spared]


@pytest.fixture(autouse=True)
def _in_its_own_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(snapshot, "CATCH_UP_PAUSES", (0.001,) * len(snapshot.CATCH_UP_PAUSES))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shop_folder(tmp_path_factory):
    """geth has no snapshots, so each test starts one on a copy of this chain and these files."""
    folder = tmp_path_factory.mktemp("shop")
    with pytest.MonkeyPatch.context() as patch, geth_network(folder) as net:
        patch.setenv("SHIFTORA_HOME", str(folder / "home"))
        patch.chdir(folder)
        open_shop(net)
        net.geth.stop()
    return folder


@pytest.fixture
def period():
    return 0


@pytest.fixture
def shop(shop_folder, tmp_path, period):
    shutil.copytree(shop_folder, tmp_path, dirs_exist_ok=True)
    with geth_network(tmp_path, period) as net:
        yield net
