"""Change any one field of any kind of document, seal it again, and `verify --strict` fails."""

import json
import random
import re
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

from shiftora.evidence.review import NODES_WORD
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.forging import batch, changed, delegate, leaves, sealed, write
from tests.support.network import PUZZLE
from tests.support.programs import ROOT
from tests.support.project import CONTRACTS

SEED = 11
COUNTER = (CONTRACTS / "Counter.vy", "--args", '{"Counter": [5]}', "--salt", "0x01")


def unattested(kind):
    """The fields that the manual says no chain can attest."""
    manual = (ROOT / "docs/verifying.md").read_text().partition("### What no chain can attest")[2]
    rows = re.findall(rf"^\| (?:A|Its) {kind}\b.*?\|(.*?)\|", manual, re.MULTILINE)
    return set(re.findall(r"`(\w+)`", "".join(rows)))


def other_than(value, chance):
    """Another value of the same shape, so that it gets past the parser."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + chance.choice([1, -1, 40] if value else [1, 40])
    if value is None or isinstance(value, list | dict):
        return {list: ["0x00"], dict: {"a": 1}}.get(type(value), "0x" + chance.randbytes(32).hex())
    if not re.fullmatch(r"0x[0-9a-fA-F]+|\d+", value):
        return value + "00" if value == "0x" else value + "x"
    at = chance.randrange(2 * value.startswith("0x"), len(value))
    return value[:at] + chance.choice("1234".replace(value[at], "")) + value[at + 1 :]


def forged_at(fields, path, chance):
    return sealed(changed(fields, path, other_than(reduce(getitem, path, fields), chance)))


def survivors(net, file):
    """The paths of the changes that pass. They are verified as one folder, beside any builds."""
    assert net.run("verify", file, "--strict").status == 0
    fields, chance = json.loads(Path(file).read_text()), random.Random(SEED)
    paths = {}
    for number, path in enumerate(path for path in leaves(fields) if path[-1] != "digest"):
        forgery = net.folder / f"forgery-{number}.json"
        forgery.write_text(json.dumps(forged_at(fields, path, chance)))
        paths[str(forgery)] = path
    # Past the proxy, which would take most of the time.
    node = "--rpc", net.proxy.upstream
    deployment = ("--deployment", net.manifest) if net.manifest.exists() else ()
    results = shiftora("verify", *paths, *node, *deployment, "--strict", "--json").json["results"]
    assert len(results) == len(paths) > 8
    return [paths[each["file"]] for each in results if each["exit_status"] == 0]


def unexcused(paths, *kinds):
    """`block` and `nonce` are excused in a review, and not in a header or a transaction."""
    excused = set().union(*map(unattested, kinds))
    assert 0 < len(excused) < 16
    evidence = ("transaction", "receipt", "header", "proofs")
    return [path for path in paths if path[0] in evidence or not excused & set(path)]


def test_record_of_a_review(playing):
    record = playing.write("tiles", "reset").json["record"]
    assert unexcused(survivors(playing, record), "record", "review") == []


def test_record_of_another_clients_write(net):
    net.call("sudoku", "reset", list(map(int, PUZZLE)))
    net.run("verify", net.call("sudoku", "submit_value", 0, 1, 1), "--out", "record.json")
    assert unexcused(survivors(net, "record.json"), "record") == []


def test_record_of_a_batch(playing):
    delegate(playing)
    calls = write(playing, "tiles", "reset"), write(playing, "tiles", "slide", 7, 2, 0)
    playing.run("verify", batch(playing, *calls, calls[0]), "--out", "record.json")
    assert unexcused(survivors(playing, "record.json"), "record") == []


def test_record_of_a_simulation(bare):
    Previewed(bare, *COUNTER).deployed()
    record = bare.write("send", "Counter", "add", 2).json["record"]
    assert NODES_WORD in Path(record).read_text()
    assert unexcused(survivors(bare, record), "record", "review") == []


@pytest.mark.parametrize("contracts", [(), COUNTER], ids=["games", "own"])
def test_manifest(bare, contracts):
    Previewed(bare, *contracts).deployed()
    assert unexcused(survivors(bare, bare.manifest), "manifest") == []


@pytest.mark.parametrize("contracts", [(), COUNTER], ids=["games", "own"])
def test_preview(bare, contracts):
    kinds = ["preview", "salted preview"] if contracts else ["preview"]
    assert unexcused(survivors(bare, Previewed(bare, *contracts).path), *kinds) == []


def test_record_without_proofs_is_held_to_the_node_field_by_field(playing):
    """`--strict` fails all of these for want of proofs, so here it is left out."""
    fields = json.loads(Path(playing.write("tiles", "slide", 7).json["record"]).read_text())
    fields, chance = fields | {"proofs": None}, random.Random(SEED)
    folder = playing.folder / "forgeries"
    folder.mkdir()
    (folder / "honest.json").write_text(json.dumps(sealed(fields)))
    for part in ("transaction", "receipt", "header"):
        for path in leaves(fields[part], (part,)):
            forged = forged_at(fields, path, chance)
            (folder / f"{'-'.join(map(str, path))}.json").write_text(json.dumps(forged))
    results = shiftora("verify", folder, "--rpc", playing.proxy.upstream, "--json").json["results"]
    assert [Path(each["file"]).stem for each in results if each["exit_status"] != 1] == ["honest"]
    assert "reorged" not in [each["verdict"] for each in results]
