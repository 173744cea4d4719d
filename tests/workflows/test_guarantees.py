"""What holds for every transaction. Each guarantee is written once, and run on each kind."""

import copy
import json

import pytest
from eth_account import Account

from shiftora.evidence.facts import NOBODY
from shiftora.workflows.send import journal, runner
from shiftora.workflows.store import documents
from tests.support.cli import shiftora
from tests.support.deploying import journal_entries
from tests.support.kinds import (
    KINDS,
    SENT_BY_OTHERS,
    SETTLING,
    BySafe,
    Creation,
    Killed,
    Replaced,
    ScriptStep,
)
from tests.support.network import GWEI, OTHER, until
from tests.support.protocol import calldata
from tests.support.proxy import error
from tests.support.tampering import survivors, unexcused


@pytest.fixture(params=KINDS)
def kind(request, shop):
    chosen = copy.copy((KINDS | SENT_BY_OTHERS)[request.param])
    chosen.prepare(shop)
    return chosen


whoever_sends_it = pytest.mark.parametrize("kind", KINDS | SENT_BY_OTHERS, indirect=True)


@whoever_sends_it
def test_it_is_sent_once_and_leaves_a_record_that_passes_every_check(shop, kind, home):
    nonce, run = shop.nonce() + (not isinstance(kind, BySafe)), kind.run(shop)
    assert (run.status, shop.nonce(), journal_entries(home)) == (0, nonce, []), run.err
    checked = shop.run("verify", kind.record(shop, run), "--strict").json
    assert (checked["verdict"], checked["inclusion"]) == ("matched", "proven"), checked
    assert set(checked["checks"].values()) == {"passed"}
    assert checked["transaction_hash"] == kind.hash_in(run)
    assert shiftora("verify", kind.record(shop, run), "--json").json["verdict"] == "matched"


@whoever_sends_it
def test_no_field_of_its_record_can_be_edited_unless_the_manual_says_why(shop, kind):
    record = kind.record(shop, kind.run(shop))
    assert unexcused(survivors(shop, record), *kind.documents) == []


STAGES = {
    "signed": (journal.Journal, "add", "before"),
    "in the journal": (runner, "send", "before"),
    "sent": (runner, "send", "after"),
    "mined": (runner, "follow_to_outcome", "after"),
    "recorded": (documents, "save", "after the record"),
    "reported": (journal.Journal, "remove", "before"),
}


@pytest.mark.parametrize("stage", STAGES)
def test_killed_at_any_stage_it_resumes_and_is_made_once(shop, kind, stage, monkeypatch):
    owner, name, when = STAGES[stage]
    real, nonce = getattr(owner, name), shop.nonce()

    def dying(*args, **options):
        if when == "before":
            raise Killed
        answer = real(*args, **options)
        if when == "after" or args[0].kind == "record":
            raise Killed
        return answer

    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(owner, name, dying)
        kind.run(shop)
    shop.resume_mining()
    run = kind.run(shop, "--timeout", 60)
    assert (run.status, shop.nonce()) == (0, nonce + 1), run.err
    assert shop.run("verify", kind.record(shop, run), "--strict").status == 0


def sped_up(net):
    net.proxy.on("eth_sendRawTransaction", lambda _, go: (go(), net.resume_mining())[0], times=1)
    run = net.write("speed-up")
    assert (run.json["verdict"], run.json["sent"], run.json["resumed"]) == ("matched", True, False)
    assert set(run.json["checks"].values()) == {"passed"}


def mined(net):
    net.resume_mining()


def another_write(net):
    mined(net)
    assert [net.write("sudoku", "start", net.puzzle).status for _ in range(2)] == [0, 0]


def another_clients_transaction(net):
    mined(net)
    net.send(to=OTHER.address)


def cancelled_too_late(net):
    net.proxy.on("eth_sendRawTransaction", lambda _, go: (mined(net), go())[1], times=1)
    assert net.write("cancel").json["verdict"] == "matched"


@pytest.mark.parametrize(
    "meanwhile", [mined, sped_up, another_write, another_clients_transaction, cancelled_too_late]
)
def test_rerun_gives_the_verdict_whatever_the_wallet_did_meanwhile(shop, kind, meanwhile):
    shop.stop_mining()
    pending = kind.run(shop, "--timeout", 0)
    assert (pending.status, pending.json["sent"], pending.json["resumed"]) == (3, True, False)
    meanwhile(shop)
    nonce, run = shop.nonce(), kind.run(shop)
    assert (run.status, shop.nonce()) == (0, nonce), run.err
    assert shop.run("verify", kind.record(shop, run), "--strict").status == 0
    again = kind.run(shop)
    if isinstance(kind, Creation):  # a preview is deployed once
        assert (again.json, shop.nonce()) == (run.json, nonce)
    else:
        assert (run.json["sent"], run.json["resumed"]) == (True, True)
        assert (again.json["resumed"], shop.nonce()) == (False, nonce + 1)


def test_cancelled_it_is_never_matched(shop, kind):
    shop.stop_mining()
    kind.run(shop, "--timeout", 0)
    assert shop.write("cancel", "--timeout", 0).status == 3
    shop.resume_mining()
    run = kind.run(shop, "--timeout", 60)
    assert (run.status, run.json["verdict"]) == (1, "replaced")


@whoever_sends_it
def test_transaction_older_than_its_approval_is_not_what_was_approved(shop, kind):
    old = kind.hash_in(kind.run(shop))
    approval = kind.approval(shop)
    if json.loads(approval.read_text())["salt"]:
        # The preview sees that the contract is there, and so approves no transaction at all.
        assert "nothing to sign" in shiftora("export", approval).err
        return
    out = shop.manifest if isinstance(kind, ScriptStep) else "old.json"
    run = shop.run("verify", old, "--against", approval, "--out", out)
    assert (run.status, run.json["verdict"]) == (1, "diverged"), run.out
    assert "before the review was made" in run.out
    if not isinstance(kind, Creation):
        assert shop.run("verify", "old.json", "--strict").json["verdict"] == "diverged"


@whoever_sends_it
def test_other_code_at_the_address_is_never_matched(shop, kind):
    if isinstance(kind, Replaced):
        kind = KINDS["simulation"]
    run = kind.run(shop)
    record = kind.record(shop, run)
    shop.set_code(shop.run("verify", record).json["contract"], "0x00")
    checked = shop.run("verify", record).json
    assert (checked["verdict"], checked["checks"]["code"]) == ("diverged", "failed")


EARLIER, LATER = (Account.from_key(byte * 32) for byte in (b"\x53", b"\x54"))


def among_others(net, sender, first, last=None):
    """The run that gives the verdict, with another account's call before it in its block."""
    kind, shop = copy.copy(SETTLING[sender]), net.at("Shop")
    kind.prepare(net)
    for account in (EARLIER, LATER):
        net.send(OTHER, to=account.address, value=10**18)
    if sender == "safe":  # its node has no trace, so the block is replayed
        net.proxy.on("debug_traceTransaction", lambda *_: error("no such method", -32601))
    net.stop_mining()
    kind.broadcast(net)
    others = [net.send(EARLIER, to=shop, gasPrice=90 * GWEI, **first)]
    if last:
        base_fee = int(net.rpc("eth_getBlockByNumber", "latest", False)["baseFeePerGas"], 16)
        fees = {"maxFeePerGas": base_fee * 9 // 8 + 1, "maxPriorityFeePerGas": 1}
        others.append(net.send(LATER, to=shop, **fees, **last))
    until(lambda: int(net.rpc("txpool_status")["pending"], 16) == len(others) + 1)
    net.resume_mining()
    block = net.rpc("eth_getTransactionReceipt", others[0])["blockNumber"]
    mined = net.rpc("eth_getBlockByNumber", block, False)["transactions"]
    assert (mined[::2], len(mined)) == (others, len(others) + 1)
    return kind.conclude(net)


@pytest.mark.parametrize("sender", ["key", "safe"])
def test_it_matches_although_another_moved_its_counter_balance_and_interest(shop, sender):
    run = among_others(shop, sender, {"data": calldata("settle()"), "value": 900})
    assert (run.status, run.json["checks"]["effects"]) == (0, "passed"), run.out
    assert "began elsewhere, and moved by the predicted amount" in run.json["reason"]
    assert len(run.json["varied"]) == 2  # the interest, and the entry of the block's time


@pytest.mark.parametrize("sender", SETTLING)
def test_change_that_is_made_before_it_and_undone_after_it_is_caught(shop, sender):
    there, back = ({"data": calldata("set_payee(address)", it)} for it in (OTHER.address, NOBODY))
    run = among_others(shop, sender, there, back)
    assert (run.status, run.json["verdict"]) == (1, "diverged"), run.out
    assert f"the ether of {OTHER.address} is not as predicted" in run.out
