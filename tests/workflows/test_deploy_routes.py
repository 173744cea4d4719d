"""Named contracts, a file of transactions and a script are only sources of steps."""

import json
import os
import shutil
from pathlib import Path

from shiftora.evidence.creation import created_address
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import WALLET
from tests.support.programs import ROOT, foundry

PRESS = created_address(WALLET.address, 1)
CHILD = created_address(PRESS, 1)


def test_constructor_that_makes_a_child_has_one_preview_by_every_route(
    bare, with_anvil, monkeypatch
):
    shutil.copytree(ROOT / "tests/fixtures/press", "contracts")
    monkeypatch.setenv("PATH", str(foundry("cast").parent), prepend=os.pathsep)
    arguments = json.dumps({"Press": [created_address(WALLET.address, 0)]})
    named = Previewed(bare, "ShiftoraTiles", "Press", "--args", arguments)
    assert named.fields["contracts"]["ShiftoraTiles_proxy"]["address"] == CHILD

    assert shiftora("export", named.path, "--out", "list.json").status == 0
    sends = (f"cast send --unlocked --create {step['data']}" for step in named.fields["steps"])
    Path("release.sh").write_text("\n".join(sends))
    for route in (("--transactions", "list.json"), ("--run", "sh -e release.sh")):
        assert Previewed(bare, *route, name="again.json").fields == named.fields

    assert named.deployed()["contracts"]["ShiftoraTiles_proxy"]["address"] == CHILD
