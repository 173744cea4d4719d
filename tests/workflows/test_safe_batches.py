"""A Safe's steps are predicted as the one transaction that they will be."""

import json
from pathlib import Path

import pytest
from eth_utils import keccak

from shiftora.evidence.plan import Step
from tests.support.network import OTHER
from tests.support.programs import ROOT
from tests.support.safe import NOBODY, Safe
from tests.support.simulating import call, creation, workshop

BATCHES = ROOT / "tests/fixtures/batches"


@pytest.fixture
def safe(bare):
    return Safe(bare, l2=True)


def deployed(net, step):
    hash_ = net.send(OTHER, data=step.data, gas=3_000_000)
    return net.rpc("eth_getTransactionReceipt", hash_)["contractAddress"]


def contract(net, name):
    return deployed(net, creation(BATCHES / f"{name}.vy"))


def preview(safe, *steps):
    listed = [{"to": to, "value": str(wei), "data": f"0x{data.hex()}"} for to, wei, data in steps]
    Path("batch.json").write_text(json.dumps({"meta": {}, "transactions": listed}))
    sender = "--sender", safe.address
    return safe.net.run("preview", "--transactions", "batch.json", *sender, "--out", "p.json")


def export(safe):
    return safe.net.run("export", "p.json", "--format", "safe")


def verify(safe, *hashes):
    return safe.net.run("verify", *hashes, "--against", "p.json", "--out", safe.net.manifest)


@pytest.mark.parametrize("simulator", ["with_anvil", "without_anvil"])
def test_steps_share_transient_storage_and_each_has_its_own_effects(bare, safe, simulator, request):
    request.getfixturevalue(simulator)
    latch, shop = contract(bare, "Latch"), deployed(bare, workshop())
    run = preview(
        safe,
        call(latch, "unlock()"),
        call(latch, "use()"),
        call(shop, "note(uint256,uint256)", 1, 7, value=6),
        call(shop, "note(uint256,uint256)", 1, 0),
        call(safe.address, "changeThreshold(uint256)", 3),
    )
    assert run.status == 0, run.err
    unlock, use, note, undo, raise_ = json.loads(Path("p.json").read_text())["steps"]
    assert (unlock["events"], unlock["storage"], len(use["events"])) == ([], [], 1)

    def writes(step):
        return [(int(str(it["before"]), 0), int(str(it["after"]), 0)) for it in step["storage"]]

    assert ((0, 7) in writes(note), (7, 0) in writes(undo)) == (True, True)
    assert (writes(raise_), len(note["payments"]), undo["payments"]) == ([(2, 3)], 1, [])
    checked = verify(safe, safe.execute(export(safe).json))
    assert checked.status == 0, checked.out + checked.err


def test_step_that_fails_only_in_the_batch_is_where_to_split_it(bare, safe, with_anvil):
    tick = call(contract(bare, "Meter"), "tick()")
    run = preview(safe, tick, tick)
    assert (run.status, run.json["reason"]) == (1, "once a block")
    assert "split the batch before step 2" in run.err
    locked = preview(safe, tick, call(contract(bare, "Latch"), "use()"))
    assert (locked.json["reason"], "split" in locked.err) == ("locked", False)


def test_batch_has_one_gas_limit(bare, safe, with_anvil):
    burner = "0x" + "b0" * 20
    bare.set_code(burner, "0x" + "6000622400005200")  # it pays about 10.8M for its memory
    run = preview(safe, *[Step(burner, 0, b"")] * 4)
    assert run.status == 1
    assert "more than the 30,000,000 gas that a block of this chain holds" in run.err
    assert "split the batch before step 3" in run.err


def test_export_of_a_preview_that_would_now_fail_prints_no_hash(bare, safe, with_anvil):
    payment, gate = Step(OTHER.address, 1, b""), "0x" + "b1" * 20
    assert preview(safe, payment, Step(gate, 0, b"")).status == 0
    assert "transaction hash" in export(safe).err
    bare.set_code(gate, "0x600080fd")
    bare.mine()
    run = export(safe)
    assert (run.status, "transaction hash" in run.err) == (1, False)
    assert "call 2" in run.err
    assert "would revert" in run.err


def test_batch_that_the_safe_has_made_is_not_exported_again(bare, safe, with_anvil):
    assert preview(safe, *(Step(OTHER.address, wei, b"") for wei in (5, 6))).status == 0
    batch = export(safe).json
    for made, each in enumerate(batch["transactions"], 1):
        safe.execute(batch | {"transactions": [each]})
        for again in export(safe), bare.run("verify", "p.json"):
            assert (again.status, f"has made {made} of these 2 steps" in again.err) == (1, True)


def test_safe_lacks_only_the_ether_that_it_sends_and_not_the_gas(safe, with_anvil):
    for wei, lacking in (10**18, "0"), (10**18 + 7, "7"):
        assert preview(safe, Step(OTHER.address, wei, b"")).json["shortfall"] == lacking


def test_one_preview_can_be_sent_as_several_batches(bare, safe, with_anvil):
    shop = deployed(bare, workshop())
    steps = [call(shop, "note(uint256,uint256)", 1, n) for n in (1, 2, 3)]
    assert "shiftora export p.json --format safe" in preview(safe, *steps).err
    assert verify(safe, safe.call(*((it.to, it.data) for it in steps[:2]))).status == 3
    assert verify(safe, safe.call((shop, steps[2].data))).status == 0


@pytest.mark.parametrize("given", [0, 1])
def test_chain_shows_the_batch_whose_hash_was_not_given(bare, safe, with_anvil, given):
    assert preview(safe, *(Step(OTHER.address, wei, b"") for wei in (5, 6))).status == 0
    batch = export(safe).json
    safe.call((OTHER.address, b"unrelated"))
    hashes = [safe.execute(batch | {"transactions": [each]}) for each in batch["transactions"]]
    run = verify(safe, hashes[given])
    assert run.status == 0, run.err
    assert json.loads(bare.manifest.read_text())["releases"][0]["transactions"] == hashes


def test_step_that_the_safe_made_out_of_order_is_never_asked_for_again(bare, safe, with_anvil):
    assert preview(safe, *(Step(OTHER.address, wei, b"") for wei in (5, 6))).status == 0
    batch = export(safe).json
    _, first = (safe.execute(batch | {"transactions": [it]}) for it in batch["transactions"][::-1])
    run = verify(safe, first)
    assert (run.status, "send the rest" in run.err, "not in order" in run.err) == (1, False, True)


def test_answer_is_about_the_batch_and_an_earlier_twin_is_not_taken_for_it(bare, safe, with_anvil):
    steps = [Step(OTHER.address, wei, b"") for wei in (5, 6)]
    assert preview(safe, *steps).status == 0
    batch = export(safe).json
    last_months = safe.execute(batch)
    assert preview(safe, *steps).status == 0
    refused = verify(safe, last_months)
    assert (refused.status, "is not of this release" in refused.err) == (1, True), refused.err
    hash_ = safe.execute(batch)
    for _ in range(2):
        answer = verify(safe, hash_).json
        assert answer["reason"] == "the batch of 2 steps did as previewed"
        assert (answer["transaction_hash"], answer["checks"]["effects"]) == (hash_, "passed")
        assert {"account": OTHER.address, "asset": "ether", "change": "11"} in answer["balances"]


def test_batch_that_diverged_tells_each_payment_once(bare, safe, with_anvil):
    shop = deployed(bare, workshop())
    steps = call(shop, "note(uint256,uint256)", 1, 7), Step(OTHER.address, 5, b"")
    assert preview(safe, *steps).status == 0
    batch = export(safe).json
    bare.set_code(shop, "0x00")
    run = verify(safe, safe.execute(batch))
    assert (run.status, run.err.count(f"from {safe.address} to {OTHER.address}")) == (1, 1)


def test_safes_guard_has_its_say(bare, safe, with_anvil):
    guard, slot = "0x" + "b2" * 20, keccak(b"guard_manager.guard.address")
    bare.set_code(guard, "0x600080fd")
    bare.rpc("anvil_setStorageAt", safe.address, f"0x{slot.hex()}", f"0x{guard[2:]:0>64}")
    bare.mine()
    run = preview(safe, Step(OTHER.address, 1, b""))
    assert (run.status, "would revert" in run.err) == (1, True), run.err


def test_zero_recipient_in_a_batch_is_refused(safe):
    run = preview(safe, Step(OTHER.address, 1, b""), Step(NOBODY, 0, b"\x01"))
    assert (run.status, "step 2 goes to the zero address" in run.err) == (1, True)
