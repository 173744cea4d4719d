"""Changing each field of a document in turn, to see which changes `verify --strict` lets pass."""

import json
import random
import re
from functools import reduce
from operator import getitem
from pathlib import Path

from tests.support.cli import shiftora
from tests.support.forging import changed, leaves, sealed
from tests.support.programs import ROOT

SEED = 11


def unattested(kind):
    """The fields that the manual says no chain can attest."""
    manual = (ROOT / "docs/verifying.md").read_text().partition("### What no chain can attest")[2]
    rows = re.findall(rf"^\| (?:A|Its) {kind}\b.*?\|(.*?)\|", manual, re.MULTILINE)
    return set(re.findall(r"`([\w.]+)`", "".join(rows)))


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
        paths[str(forgery)] = _with_its_mark(fields, path)
    # Past the proxy, which would take most of the time.
    node = "--rpc", net.proxy.upstream
    deployment = ("--deployment", net.manifest) if net.manifest.exists() else ()
    results = shiftora("verify", *paths, *node, *deployment, "--strict", "--json").json["results"]
    assert len(results) == len(paths) > 8
    return [paths[each["file"]] for each in results if each["exit_status"] == 0]


def _with_its_mark(fields, path):
    """An amount that is marked as approximate counts as that mark."""
    *owner, key = path
    marked = key in ("after", "wei") and reduce(getitem, owner, fields).get("approximate")
    return (*owner, "approximate", key) if marked else path


def unexcused(paths, *kinds):
    """`block` and `nonce` are excused in a review, and not in a header or a transaction.

    `storage.before` excuses `before` only inside `storage`.
    """
    excused = [set(name.split(".")) for name in set().union(*map(unattested, kinds))]
    assert 0 < len(excused) < 30
    evidence = ("transaction", "receipt", "header", "proofs", "observed")
    return [
        path
        for path in paths
        if path[0] in evidence or not any(names <= set(path) for names in excused)
    ]
