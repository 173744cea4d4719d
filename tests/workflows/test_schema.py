"""`shiftora schema` describes every key that a file or an answer really has."""

import json
from pathlib import Path

import jsonschema_rs
import pytest

from shiftora.workflows.local_chain import serving
from tests.support.cli import shiftora

COUNTER = """
event Counted:
    count: uint256

count: public(uint256)

@external
@payable
def add(amount: uint256):
    self.count += amount
    log Counted(count=self.count)
"""


def require(name, document):
    jsonschema_rs.validate(json.loads(shiftora("schema", name).out), document)
    return document


def stored(path):
    return json.loads(Path(path).read_text())


def test_files_and_answers_have_only_the_described_keys(home):
    def run(*words):
        return shiftora(*words, "--rpc", f"http://127.0.0.1:{port}", "--json").json

    Path("Counter.vy").write_text(COUNTER)
    with serving(0) as (port, _):
        preview = require("preview-answer", run("preview", "Counter.vy", "--out", "plan.json"))
        run("deploy", "plan.json", "--authorize", preview["digest"], "--out", "manifest.json")
        add = "send", "Counter", "add", 2, "--value", 5, "--deployment", "manifest.json"
        saved = run(*add, "--sender", "dev0", "--out", "review.json")
        assert require("verdict-answer", saved)["review"]
        assert require("verdict-answer", run(*add, "--yes", "--out", "record.json"))["balances"]

        for name in "plan", "manifest", "record":
            require(name, stored(f"{name}.json"))
            require("verdict-answer", run("verify", f"{name}.json"))
        require("journal", stored(next(home.glob("journal/*.json"))))
        require("verdict-answer", run("verify", "no-such.json"))
        require("list-answer", run("verify", "manifest.json", "record.json"))
        require("call-answer", run("call", "Counter", "count", "--deployment", "manifest.json"))
        assert require("audit-answer", run("audit", "manifest.json"))["unrecorded"]
    with pytest.raises(jsonschema_rs.ValidationError, match="surprise"):
        require("record", stored("record.json") | {"surprise": 1})


def test_a_key_is_described_by_its_docstring():
    keys = json.loads(shiftora("schema", "plan").out)["properties"]
    assert keys["expires_at"]["description"] == "Unix time."
