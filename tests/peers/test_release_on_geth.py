"""The example release on geth: its Ape script runs on a fork, and its steps on the chain."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.geth import geth_network
from tests.support.protocol import EXAMPLE, NEW_OWNER

pytestmark = pytest.mark.peers


@pytest.mark.parametrize("period", [0, 1], ids=["instant", "a block a second"])
def test_example_release_is_previewed_deployed_and_audited(period, with_anvil, monkeypatch):
    folder = Path.cwd()
    shutil.copytree(EXAMPLE, folder, ignore=shutil.ignore_patterns("local"), dirs_exist_ok=True)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("SAFE", NEW_OWNER)

    with geth_network(folder, period) as net:
        preview = Previewed(net, "--run", "ape run release --network ethereum:local:foundry")
        assert (len(preview.fields["steps"]), net.nonce()) == (10, 0)
        assert list(preview.deployed()["contracts"]) == list(preview.fields["contracts"])
        assert net.run("call", "Vault", "owner").json["result"] == NEW_OWNER

        def audit():
            watched = "--watch", "Vault.owner", "--watch", "CapSet"
            run = shiftora("audit", net.manifest, *watched, "--rpc", net.proxy.url, "--json")
            assert not any(run.json[key] for key in ("missing", "sources", "unrecorded", "drift"))
            checks = (item for each in run.json["results"] for item in each["checks"].items())
            return run.status, {name: status for name, status in checks if status != "passed"}

        # A replay shows the init code of the pools, which a factory created.
        assert audit() == (0, {})
        net.geth.apis += ("debug",)
        net.restart()
        assert audit() == (0, {})
