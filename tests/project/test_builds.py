"""Contracts change. The how-tos of docs/contracts.md are followed in a copy of the checkout."""

import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from eth_utils import keccak

from shiftora.builds.registry import packaged
from shiftora.workflows.local_chain import serving
from tests.support.cli import Run, shiftora
from tests.support.programs import ROOT

RELEASED = {
    ("ShiftoraTiles", 1): "0x5bc6662441ff6194942020cc865b434c6c4e640958ca70a68d0161aa519d6ada",
    ("Sudoku", 1): "0xc9ca639361aab9dad6e3cce609b9c9ac213f8861465c7c27362d6ee31c9c8c7c",
    ("Sudoku", 2): "0x0616d6ffd8ec9f0e67a054039714c3eb2c4c08d03c9b456e05fb01fda54d9e89",
}
"""Each released build's init code hash. Add a line with each new build; never remove one."""


def test_released_builds_are_all_in_the_package_and_unchanged():
    builds = {(build.name, build.number): build for build in packaged()}
    assert {key: "0x" + keccak(build.init_code).hex() for key, build in builds.items()} == RELEASED
    for build in builds.values():
        assert build.runtime_code in build.init_code
        assert build.runtime_hash == "0x" + keccak(build.runtime_code).hex()


class Checkout:
    def __init__(self, root):
        self.root = root
        for folder in ("src", "contracts", "tests/checks"):
            shutil.copytree(ROOT / folder, root / folder)
        (root / "tests/__init__.py").touch()

    def edit(self, path, old, new):
        text = (self.root / path).read_text()
        assert old in text
        (self.root / path).write_text(text.replace(old, new))

    def python(self, *args):
        env = os.environ | {"PYTHONPATH": str(self.root / "src")}
        command = [sys.executable, *map(str, args)]
        done = subprocess.run(command, cwd=self.root, env=env, capture_output=True, text=True)
        return Run(done.returncode, done.stdout, done.stderr)

    def succeeds(self, *args):
        run = self.python("-m", "shiftora", *args, "--json")
        assert run.status == 0, run.out + run.err
        return run.json

    def make_artifacts(self):
        run = self.python("-m", "tests.checks.artifacts")
        assert run.status == 0, run.err
        return run.out


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "checkout")


NEW_RULES = """

class LaterTiles(Tiles):
    def reset(self):
        return replace(super().reset(), board=(1, 2, 3, 4, 0, 5, 7, 8, 6))
"""


def test_rule_change_is_a_new_build_and_the_old_one_works_by_its_own_rules(checkout, tmp_path):
    record, preview = tmp_path / "record.json", tmp_path / "preview.json"
    with serving(0):
        assert shiftora("tiles", "reset", "--yes", "--out", record).status == 0
        digest = shiftora("preview", "--sender", "dev1", "--out", preview, "--json").json["digest"]
        deploy = ("deploy", preview, "--authorize", digest, "--out", tmp_path / "old.json")

        checkout.edit("contracts/ShiftoraTiles.vy", "35825664801", str(0x687504321))
        for command in (("preview",), deploy):
            stale = checkout.python("-m", "shiftora", *command)
            assert (stale.status, "run `make artifacts`" in stale.err) == (1, True)

        assert checkout.make_artifacts() == "Added build 2 of ShiftoraTiles\n"
        with (checkout.root / "src/shiftora/games/tiles/rules.py").open("a") as rules:
            rules.write(NEW_RULES)
        checkout.edit(
            "src/shiftora/games/tiles/rules.py", "import dataclass", "import dataclass, replace"
        )
        checkout.edit(
            "src/shiftora/games/tiles/game.py", "NEIGHBOURS, Tiles", "NEIGHBOURS, LaterTiles, Tiles"
        )
        checkout.edit("src/shiftora/games/tiles/game.py", "{1: Tiles}", "{1: Tiles, 2: LaterTiles}")

        assert checkout.succeeds("verify", record)["checks"]["rules"] == "passed"
        old = checkout.succeeds("tiles", "reset", "--yes")
        assert old["actual_events"][0]["fields"]["board"] == "0x857604321"
        assert len(checkout.succeeds("history", "dev0")["events"]) == 2
        checkout.succeeds(*deploy)
        checkout.succeeds("verify", tmp_path / "old.json", "--strict")

    new = checkout.succeeds("rehearse")["writes"]
    assert [write["action"][-1] for write in new[1:3]] == ["5", "8"]
    foreign = shiftora("verify", checkout.root / new[0]["record"], "--json").json["checks"]
    assert (foreign["inclusion"], foreign["rules"]) == ("passed", "not checked")


def test_new_game_is_its_contract_one_package_and_one_line(checkout):
    example = ROOT / "tests/fixtures/new_game"
    shutil.copy(example / "Lamps.vy", checkout.root / "contracts")
    shutil.copytree(example / "lamps", checkout.root / "src/shiftora/games/lamps")
    checkout.edit("src/shiftora/games/__init__.py", "}", '    "lamps": "Light three lamps.",\n}')
    assert checkout.make_artifacts() == "Added build 1 of Lamps\n"

    assert checkout.succeeds("rehearse")["writes"][-1]["action"] == "flip lamp 2"
    with serving(0):
        assert checkout.succeeds("tiles", "reset", "--yes")["verdict"] == "matched"
        assert "no Lamps contract" in checkout.python("-m", "shiftora", "lamps", "show").err
        digest = checkout.succeeds("preview", "Lamps", "--out", "preview.json")["digest"]
        checkout.succeeds("deploy", "preview.json", "--authorize", digest, "--out", "lamps.json")
        lamps = ("--deployment", checkout.root / "lamps.json")
        checkout.succeeds("lamps", "darken", "--yes", *lamps)
        checkout.succeeds("lamps", "flip", 1, "--yes", *lamps)
        assert checkout.succeeds("lamps", "show", *lamps)["board"] == "010"
        assert len(checkout.succeeds("history", "dev0", *lamps)["events"]) == 2
        assert "Lamps" in shiftora("history", "dev0", *lamps).err


def test_no_two_classes_share_a_name():
    sources = (path.read_text() for path in (ROOT / "src").rglob("*.py"))
    names = Counter(name for text in sources for name in re.findall(r"(?m)^class (\w+)", text))
    assert [name for name, count in names.items() if count > 1] == []
