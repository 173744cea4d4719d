"""`shiftora audit`, on the example protocol's release."""

import json
import shutil
from pathlib import Path

import pytest

from shiftora.builds.build import Build
from shiftora.evidence.document import digest_of
from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import OTHER
from tests.support.protocol import calldata
from tests.support.proxy import error

FINDINGS = ("missing", "unfinished", "sources", "storage", "unrecorded", "drift")


def audit(net, *flags):
    run = net.run("audit", net.manifest, *flags)
    return run.status, {key: run.json[key] for key in FINDINGS if run.json[key]}


def transactions(net):
    return json.loads(net.manifest.read_text())["releases"][0]["transactions"]


def create_pool(net):
    data = calldata("create_pool(address,uint256)", OTHER.address, 1)
    return net.send(OTHER, to=net.at("PoolFactory"), data=data)


def test_it_needs_only_a_clone_and_a_node(released, tmp_path, monkeypatch):
    for name in ("contracts", "home"):
        shutil.rmtree(name)
    monkeypatch.chdir("/")
    run = shiftora("audit", released.manifest, "--rpc", released.proxy.url, "--watch", "owner")
    assert (run.status, "11 matched" in run.out, run.out.splitlines()[-1][:7]) == (
        0,
        True,
        "passed:",
    )
    assert released.broadcasts == []


def test_record_that_is_gone_or_false_is_missing(released):
    gone, false, *_ = reversed(transactions(released))
    Path(f"manifest-records/{gone}.json").unlink()
    forge(Path(f"manifest-records/{false}.json"), header__timestamp="0x1")
    status, found = audit(released)
    assert (status, found["missing"]) == (1, [false, gone])


def test_step_that_is_struck_from_the_manifest_too_is_noticed(released):
    hashes = transactions(released)
    Path(f"manifest-records/{hashes.pop(6)}.json").unlink()
    forge(released.manifest, releases__0__transactions=hashes, releases__0__steps=9)
    status, found = audit(released)
    assert (status, len(found["unfinished"]), found["unrecorded"][0]["event"]) == (1, 1, "CapSet")


def test_last_step_that_is_struck_from_the_manifest_too_is_noticed_by_what_it_did(released):
    *hashes, last = transactions(released)
    for path in f"manifest-records/{last}.json", "preview.json":
        Path(path).unlink()
    forge(released.manifest, releases__0__transactions=hashes, releases__0__steps=9)
    status, found = audit(released)
    assert (status, found["unrecorded"][0]["transaction_hash"]) == (1, last)


def test_creations_of_a_plain_deployment_are_audited_too(net):
    assert audit(net) == (0, {})
    shutil.rmtree("manifest-records")
    status, found = audit(net)
    assert (status, len(found["missing"])) == (1, 2)


def test_explorer_file_that_compiles_to_other_code_is_listed(released):
    path = Path("manifest-sources/Vault.json")
    path.write_text(path.read_text().replace("86_400", "1"))
    status, found = audit(released)
    assert (status, [each["contract"] for each in found["sources"]]) == (1, ["Vault"])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("10_000", "1", "the deployed code"), ('"name": "fee"', '"name": "cap"', "the build's ABI")],
)
def test_kept_build_whose_source_is_not_its_code_is_listed_even_if_its_hash_is_right(
    released, old, new, named
):
    (path,) = Path("builds").glob("Pool-*.json")
    fields = Build.from_json(json.loads(path.read_text().replace(old, new))).as_json()
    digest = digest_of(fields)
    path.with_name(f"Pool-{digest[2:14]}.json").write_text(json.dumps(fields))
    forge(released.manifest, contracts__Pool__build_hash=digest)
    status, found = audit(released)
    assert (status, found["sources"]) == (
        1,
        [{"contract": "Pool", "reason": f"its kept source does not compile to {named}"}],
    )


@pytest.mark.parametrize(
    ("watch", "status"),
    [(None, 1), ("owner", 0), ("PoolCreated", 1), ("PoolFactory.PoolCreated", 1), ("count", 1)],
)
def test_change_outside_a_record_is_listed_and_fails_if_it_is_watched(released, watch, status):
    hash_ = create_pool(released)
    outcome, found = audit(released, *(("--watch", watch) if watch else ()))
    (event,), (view,) = found["unrecorded"], found["drift"]
    assert (outcome, event["event"], event["transaction_hash"]) == (status, "PoolCreated", hash_)
    assert (view["contract"], view["view"], view["before"], view["after"]) == (
        "PoolFactory",
        "count",
        2,
        3,
    )


def test_change_by_a_recorded_write_is_no_drift_but_does_not_cover_for_another(released):
    creating = "send", "PoolFactory", "create_pool", OTHER.address, 1
    assert released.write(*creating, "--out", "later/1.json").status == 0
    watching = "later", "--watch", "count", "--watch", "PoolCreated"
    assert audit(released, *watching) == (0, {})
    create_pool(released)
    released.write(*creating, "--out", "later/2.json")
    status, found = audit(released, *watching)
    assert (status, found["drift"][0]["before"], len(found["unrecorded"])) == (1, 3, 1)


def test_silent_change_of_a_watched_view_fails(released):
    released.rpc(
        "anvil_setStorageAt", released.at("Vault"), "0x0", "0x" + OTHER.address[2:].rjust(64, "0")
    )
    run = shiftora(*released.arguments("audit", released.manifest, "--watch", "Vault.owner"))
    assert (run.status, "drift: Vault.owner was left as" in run.out) == (1, True)


def test_mistyped_watch_is_refused(released):
    run = released.run("audit", released.manifest, "--watch", "Vault.ownr")
    assert (run.status, "--watch names Vault.ownr" in run.err) == (2, True)


def test_factorys_child_is_shown_by_a_replay_where_the_node_has_no_traces(released):
    released.proxy.on("debug_traceTransaction", lambda *_: error("no such method", -32601))
    shutil.rmtree("manifest-records")
    run = released.run("verify", released.manifest, "--strict")
    assert (run.status, run.json["check_reasons"]) == (0, {})


def test_logs_that_a_node_cannot_show_fail_and_are_named(released):
    released.proxy.on("eth_getLogs", lambda *_: error("method disabled"))
    run = released.run("audit", released.manifest)
    assert (run.status, "method disabled" in run.json["error"]) == (1, True)
