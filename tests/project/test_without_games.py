"""The games lie above the core, which works with their folder deleted."""

import json
import os
import re
import shutil
import subprocess
import sys

from tests.support.anvil import anvil
from tests.support.programs import ROOT
from tests.support.project import CONTRACTS

PACKAGE = ROOT / "src/shiftora"


def test_at_most_three_files_outside_the_games_name_one():
    files = (path for path in PACKAGE.rglob("*.*") if "__pycache__" not in path.parts)
    core = [path for path in files if not path.is_relative_to(PACKAGE / "games")]
    naming = [path for path in core if re.search(rb"(?i)tiles|sudoku", path.read_bytes())]
    assert core
    assert len(naming) <= 3, naming


def test_own_contract_is_previewed_deployed_written_to_and_verified_with_no_games(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "src/shiftora")
    shutil.rmtree(tmp_path / "src/shiftora/games")
    shutil.copytree(CONTRACTS, tmp_path / "contracts")
    env = os.environ | {"PYTHONPATH": str(tmp_path / "src")}

    def python(*args):
        command = [sys.executable, *args]
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def shiftora(*args):
        return json.loads(python("-m", "shiftora", *args, "--json"))

    listed = re.findall(r"(?m)^  ([a-z-]+)  ", python("-m", "shiftora", "--help"))
    assert ("send" in listed, {"rehearse", "serve", "tiles"} & {*listed}) == (True, set())
    names = "import shiftora as s; print(s.assert_receipt.__name__, hasattr(s, 'predict'))"
    assert python("-c", names) == "assert_receipt False\n"

    with anvil() as url:
        env["SHIFTORA_RPC"] = url
        arguments = "--args", '{"Counter": [5]}'
        digest = shiftora("preview", "Counter", *arguments, "--out", "preview.json")["digest"]
        shiftora("deploy", "preview.json", "--authorize", digest, "--out", "manifest.json")
        env["SHIFTORA_DEPLOYMENT"] = "manifest.json"
        sent = shiftora("send", "Counter", "add", "2", "--yes", "--out", "record.json")
        verified = shiftora("verify", "manifest.json", "record.json", "--strict")

    assert (sent["verdict"], sent["actual_events"][0]["fields"]["count"]) == ("matched", 7)
    assert [result["verdict"] for result in verified["results"]] == ["matched"] * 2
