"""Making a script's release under one digest, with any signer, and adding to it."""

import json
import re
import shutil
from pathlib import Path

import pytest

from shiftora.workflows.send import runner
from tests.support.cli import shiftora
from tests.support.deploying import Previewed, journal_entries
from tests.support.kinds import Killed
from tests.support.network import OTHER, WALLET
from tests.support.programs import ROOT
from tests.support.protocol import NEW_OWNER, Steps, calldata
from tests.support.safe import Safe


@pytest.fixture
def release(planned):
    return Previewed.at(planned)


def log_of(net):
    return json.loads(net.manifest.read_text())["releases"][-1]


def test_each_step_gets_a_record_and_each_contract_its_entry(released):
    manifest, log = json.loads(released.manifest.read_text()), log_of(released)
    assert (len(manifest["contracts"]), log["steps"], released.nonce()) == (6, 10, 10)
    assert {path.stem for path in Path("manifest-records").iterdir()} == set(log["transactions"])
    assert released.read("Vault", "owner") == int(NEW_OWNER, 16)
    assert released.run("verify", ".", "--strict").status == 0
    assert "already deployed" in released.run("verify", "preview.json").json["reason"]
    assert (
        released.write("send", "Token", "transfer", OTHER.address, 1).json["verdict"] == "matched"
    )


@pytest.mark.parametrize("lost", [(), ("home",), ("home", "manifest.json", "manifest-records")])
def test_killed_part_way_it_resumes_and_sends_nothing_twice(planned, release, lost, monkeypatch):
    real = runner.send

    def dying(*args, **options):
        real(*args, **options)
        if planned.nonce() == 6:
            raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(runner, "send", dying)
        release.deploy()
    for path in map(Path, lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert (release.deploy().status, planned.nonce(), planned.read("PoolFactory", "count")) == (
        0,
        10,
        2,
    )
    assert planned.run("audit", planned.manifest).status == 0


def test_it_stops_before_signing_the_first_step_that_differs(planned, release, home):
    def interfere(_, forward):
        answer = forward()
        if planned.nonce() == 4:
            factory = release.fields["contracts"]["PoolFactory"]["address"]
            planned.send(
                OTHER, to=factory, data=calldata("create_pool(address,uint256)", NEW_OWNER, 1)
            )
        return answer

    planned.proxy.on("eth_sendRawTransaction", interfere)
    run = release.deploy()
    assert (run.status, planned.nonce(), journal_entries(home)) == (1, 4, [])
    assert "PoolCreated.pool" in run.err
    assert "the first 4 steps of 10 are made" in run.err
    assert (run.json["sent"], len(log_of(planned)["transactions"])) == (True, 4)
    audit = planned.run("audit", planned.manifest)
    assert (audit.status, audit.json["unfinished"]) == (1, [release.fields["digest"]])


def test_nothing_is_sent_if_a_later_step_would_differ(shop):
    steps = Steps(shop)
    steps.send(OTHER.address, value=1)
    steps.call(shop.at("Shop"), "pay_quietly(uint256)", 5)
    previewed = steps.previewed()
    shop.send(OTHER, to=shop.at("Shop"), data=calldata("pay_quietly(uint256)", 1))
    assert "Shop.paid was to go from 0 to 5, and would now go from 1 to 6" in previewed.refused()
    varied = steps.previewed("--vary", "Shop.paid")
    shop.send(OTHER, to=shop.at("Shop"), data=calldata("pay_quietly(uint256)", 1))
    assert varied.deploy().status == 0


def test_moved_nonce_and_wrong_digest_send_nothing(planned, release):
    command = "deploy", release.path, "--authorize", "0x" + "0" * 64, *planned.signer
    assert "not this preview's digest" in planned.run(*command).err
    planned.send(to=OTHER.address)
    assert "nonce is 1, not the previewed 0" in release.refused()


def test_transactions_that_were_signed_elsewhere_are_sent_as_they_are(planned, release):
    requests = shiftora("export", release.path).json["transactions"]
    signed = ["0x" + WALLET.sign_transaction(each).raw_transaction.hex() for each in requests]
    Path("signed.txt").write_text("\n".join(signed))
    assert (release.deploy("--signed", "signed.txt").status, planned.broadcasts) == (0, signed)


def test_safe_makes_the_release_in_batches_and_the_audit_passes(planned):
    safe = Safe(planned)
    previewed = Steps(planned, safe.address, salted=True).whole_protocol().previewed()
    batch = shiftora("export", previewed.path, "--format", "safe").json
    first, rest = (
        batch | {"transactions": batch["transactions"][s]} for s in (slice(4), slice(4, None))
    )
    against = "--against", previewed.path, "--out", planned.manifest
    half = planned.run("verify", safe.execute(first), *against)
    assert (half.status, "4 of 10 steps are made" in half.err) == (3, True)
    assert planned.run("verify", safe.execute(rest), *against).status == 0
    assert json.loads(planned.manifest.read_text())["deployer"] == safe.address
    assert planned.run("audit", planned.manifest, previewed.path).status == 0


def test_safes_batch_with_another_argument_is_not_the_release(shop):
    safe = Safe(shop)
    steps = Steps(shop, safe.address)
    for amount in (5, 6):
        steps.call(shop.at("Shop"), "pay_quietly(uint256)", amount)
    previewed, before = steps.previewed(), shop.manifest.read_text()
    hash_ = safe.call(*((shop.at("Shop"), calldata("pay_quietly(uint256)", n)) for n in (5, 7)))
    run = shop.run("verify", hash_, "--against", previewed.path)
    assert (run.status, run.json["verdict"], shop.manifest.read_text()) == (1, "diverged", before)
    assert "pay_quietly.amount: 6 predicted, 7 actual" in run.err


def test_second_release_knows_the_first_and_adds_to_its_manifest_and_records(released):
    shutil.rmtree("contracts")
    steps = Steps(released)
    steps.call(
        released.at("PoolFactory"), "create_pool(address,uint256)", released.at("Token"), 100
    )
    assert re.search(r"PoolFactory\.count\b.*2 -> 3", steps.shown().out)
    second = steps.previewed(name="elsewhere/second.json")
    assert list(second.fields["contracts"]) == ["Pool_3"]
    command = "deploy", second.path, "--authorize", second.fields["digest"], *released.signer
    assert "adds to another manifest" in released.run(*command, "--out", "other.json").err
    manifest = released.run(*command).json
    assert (len(manifest["contracts"]), len(manifest["releases"])) == (7, 2)
    assert len(list(Path("manifest-records").iterdir())) == 11
    audit = released.run("audit", released.manifest, "--watch", "count", "--watch", "PoolCreated")
    assert (audit.status, audit.json["drift"], audit.json["unrecorded"]) == (0, [], [])


def test_stored_release_opens_from_its_kept_builds_alone():
    run = shiftora("verify", ROOT / "tests/fixtures/release-v3/preview.json", "--json")
    assert (run.status, run.json["checks"]["figures"], len(run.json["contracts"])) == (
        0,
        "passed",
        6,
    )
