"""Lists of transactions that other programs wrote."""

import json
from pathlib import Path

import pytest
from eth_abi import encode
from eth_utils import keccak

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.errors import BadInput, Refused
from shiftora.evidence.creation import created_address
from shiftora.evidence.plan import Step
from shiftora.workflows.predict.listed import Listed, steps_from_file
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import OTHER, WALLET
from tests.support.programs import ROOT

LISTED = ROOT / "tests/fixtures/listed"
ME = DEVELOPMENT_ACCOUNTS[0].address
BOX = created_address(ME, 0)


def read(text):
    Path("list.json").write_text(text)
    return steps_from_file(Path("list.json"))


@pytest.mark.parametrize("key", ["input", "data"])  # older releases of forge write `data`
def test_forges_dry_run(key):
    steps = [Step(None, 0, bytes.fromhex("60013df3")), Step(BOX, 10**18, keccak(b"open()")[:4])]
    text = (LISTED / "forge.json").read_text().replace('"input"', f'"{key}"')
    listed = read(text)
    assert listed == Listed(steps, ME, 31337, 4, listed.labels)
    assert [each["name"] for each in listed.labels[BOX].abi] == ["open"]
    assert read(text.replace("open()", "close()")).labels == {}


def test_safe_batch_with_a_call_from_the_form():
    types = ["address[]", "string", "bool", "(uint256,string)"]
    selector = keccak(text=f"configure({','.join(types)})")[:4]
    data = selector + encode(types, [[ME, BOX], '"café"', True, (10**21 + 1, "a, b")])
    steps = [Step(BOX, 0, data), Step(BOX, 15 * 10**17, b"")]
    listed = steps_from_file(LISTED / "safe.json")
    assert listed == Listed(steps, ME, 10, labels=listed.labels)
    (function,) = listed.labels[BOX].abi
    assert [each["name"] for each in function["inputs"]] == ["keepers", "note", "", "limit"]


@pytest.mark.parametrize(
    ("type_", "plain", "misread"),
    [
        ("uint256", "100", "1e2"),
        ("uint256", " 0x64", "1ether"),
        ("uint256", "5", 5),
        ("uint256[]", '[1, "2"]', "[1, 2e1]"),
        ("bool[]", "[true]", "(true)"),
        ("bool", "false", False),
        ("bytes", "0x12", "12"),
        ("string[]", '["a"]', "[a]"),
        ("tuple", "[1, false]", '[1, "false"]'),
        ("tuple", '["9007199254740993", true]', "[9007199254740993, true]"),
        ("tuple", '{"n": 1, "on": true}', "(1,true)"),
    ],
)
def test_value_that_the_builder_reads_otherwise_is_refused(type_, plain, misread):
    def batch(typed):
        parameter = {"name": "x", "type": type_}
        if type_ == "tuple":
            parameter["components"] = [
                {"name": "n", "type": "uint256"},
                {"name": "on", "type": "bool"},
            ]
        method = {"name": "f", "inputs": [parameter]}
        entry = {"to": BOX, "contractMethod": method, "contractInputsValues": {"x": typed}}
        return read(json.dumps({"meta": {}, "transactions": [entry]}))

    assert batch(plain).steps[0].data
    with pytest.raises(BadInput, match="Builder would read the argument x otherwise"):
        batch(misread)


@pytest.mark.parametrize("flags", [[], ["--format", "safe"]])
def test_our_own_export(bare, flags):
    previewed = Previewed(bare, "--salt", "0x" + "01" * 32)
    assert shiftora("export", previewed.path, *flags, "--out", "list.json").status == 0
    listed = steps_from_file(Path("list.json"))
    assert listed.steps == [each.step for each in previewed.transactions.values()]
    assert (listed.sender, listed.chain_id) == (WALLET.address, 31337)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"to": None}, 'transaction 1: it has no "to"'),
        ({"to": BOX.replace("F", "f", 1)}, '"to": it fails its checksum'),
        ({"value": "1.5"}, '"value": it takes a whole number'),
        ({"value": 1e30}, '"value": it takes a whole number'),
        ({"data": "0x123"}, '"data": it takes 0x and two hex digits'),
        ({"data": "0x12"}, "two ways, which disagree"),
        ({"contractMethod": None, "input": "0x12"}, 'Builder ignores "input"'),
        ({"transaction": {"to": ME}}, 'Builder ignores "transaction"'),
        ({"value": "1e2"}, 'Builder would read "value" otherwise'),
        ({"operation": 1}, "delegate call"),
        ({"contractInputsValues": {"note": ""}}, "no value for keepers"),
        ({"contractMethod": {"name": "f", "inputs": 3}}, "does not describe a function"),
        ({"from": OTHER.address}, "a release has one sender"),
        ({"chainId": "0x1"}, "a release has one chain"),
    ],
)
def test_faulty_entry_is_named(changes, words):
    batch = json.loads((LISTED / "safe.json").read_text())
    batch["transactions"][0] |= changes
    with pytest.raises((BadInput, Refused), match=f"list.json: .*{words}"):
        read(json.dumps(batch))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({}, 'no list of "transactions"'),
        ({"transactions": ["0x12"]}, 'no list of "transactions"'),
        ({"transactions": []}, "lists no transaction"),
        ({"transactions": [{"to": BOX}] * 2_001}, "more than 2,000"),
        ({"deployments": []}, "several chains"),
    ],
)
def test_file_that_is_no_usable_list_is_refused(fields, words):
    with pytest.raises((BadInput, Refused), match=words):
        read(json.dumps(fields))
