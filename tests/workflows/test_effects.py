"""What a transaction does to storage and ether is predicted, rechecked, and held to the plan."""

import json
import re
import shutil
from contextlib import closing

import pytest
from eth_account import Account

from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import GWEI, OTHER, WALLET, edit
from tests.support.programs import ROOT
from tests.support.protocol import calldata
from tests.support.proxy import error
from tests.support.safe import Safe
from tests.support.shared_node import SharedNode

THIEF = "0x" + "77" * 20
ACCOMPLICE = Account.from_key(b"\x53" * 32)
ETHER = 10**18


def _open_purse(net):
    shutil.copytree(ROOT / "tests/fixtures/effects", net.folder / "contracts")
    Previewed(net, "Purse").deployed()
    net.fund(net.at("Purse"), ETHER)


@pytest.fixture(scope="session")
def purse_node():
    with closing(SharedNode(_open_purse)) as shared:
        yield shared


@pytest.fixture
def purse(purse_node, tmp_path):
    with purse_node.network(tmp_path) as net:
        yield net


@pytest.fixture(params=["trace", "replay on a fork", "replay in py-evm"])
def any_node(request, purse):
    request.getfixturevalue("with_anvil" if "fork" in request.param else "without_anvil")
    if request.param != "trace":
        without_traces(purse)
    return purse


def without_traces(net):
    net.proxy.on("debug_traceTransaction", lambda *_: error("no such method", -32601))


def without_old_state(net):
    net.proxy.on("eth_getBalance", lambda *_: error("historical state is not available"))


def by_another(net, signature, *args, tip=5, account=OTHER):
    fees = {"maxFeePerGas": 10 * tip * GWEI, "maxPriorityFeePerGas": tip * GWEI}
    return net.send(account, to=net.at("Purse"), data=calldata(signature, *args), **fees)


def sandwiched(net, review, before, after=None):
    """Send the reviewed call from another client, with others' calls around it in its block."""
    (step,) = json.loads(review.read_text())["steps"]
    net.stop_mining()
    by_another(net, *before, tip=9)
    hash_ = net.send(to=step["to"], data=step["data"])
    if after:
        net.fund(ACCOMPLICE.address, ETHER)  # anvil keeps one account's transactions together
        by_another(net, *after, tip=1, account=ACCOMPLICE)
    net.resume_mining()
    receipt = net.rpc("eth_getTransactionReceipt", hash_)
    assert (receipt["status"], receipt["transactionIndex"]) == ("0x1", "0x1")
    return net.run("verify", hash_, "--against", review, "--out", "record.json")


def shown_review(net, *call):
    arguments = "send", "Purse", *call, "--sender", WALLET.address, "--out", "review.json"
    return " ".join(shiftora(*net.arguments(*arguments)).out.split())


def test_a_call_with_no_event_shows_whom_it_makes_a_minter(purse):
    assert f"sets Purse.minters[{THIEF}] false -> true" in shown_review(purse, "set_minter", THIEF)


def test_another_payee_is_refused_before_signing(purse):
    assert f"pays Purse -> {WALLET.address} 1 ETH" in shown_review(purse, "sweep")
    review = purse.folder / "review.json"
    by_another(purse, "set_payee(address)", THIEF)
    run = purse.write("submit", review)
    assert (run.status, purse.broadcasts) == (1, [])
    assert f"the ether of {THIEF} is not as predicted: no change predicted, +1 ETH" in run.err


ATTACKS = {
    "ether": ("sweep", f"the ether of {THIEF} is not as predicted"),
    "storage": ("make_the_payee_a_minter", "Purse.payee is not as predicted"),
    "init code": ("clone_the_payee", "is created by other init code"),
}


@pytest.mark.parametrize("attack", ATTACKS)
def test_a_change_that_is_undone_in_the_same_block_is_caught(any_node, attack):
    function, reason = ATTACKS[attack]
    review = any_node.review("send", "Purse", function)
    there, back = (("set_payee(address)", each) for each in (THIEF, WALLET.address))
    run = sandwiched(any_node, review, there, back)
    assert (run.status, run.json["verdict"]) == (1, "diverged")
    assert reason in run.json["reason"]
    assert run.json["checks"]["effects"] == "failed"
    assert shiftora("verify", "record.json", "--json").json["verdict"] == "diverged"


def test_a_safe_is_held_to_its_payee_too(any_node):
    safe = Safe(any_node)
    arguments = "send", "Purse", "sweep", "--sender", safe.address, "--out", "review.json"
    assert any_node.run(*arguments).status == 0
    batch = shiftora("export", "review.json", "--format", "safe").json
    by_another(any_node, "set_payee(address)", THIEF)
    run = any_node.run(
        "verify", safe.send(safe.signed(safe.action(batch))), "--against", "review.json"
    )
    assert (run.json["verdict"], THIEF in run.json["reason"]) == ("diverged", True)


HONEST = {
    "a counter": (("raise_fee", 5), ("raise_fee(uint256)", 900), "began elsewhere"),
    "a balance": (("mint", THIEF, 5), ("mint(address,uint256)", THIEF, 9), "began elsewhere"),
    "a value that was set already": (("set_fee", 5), ("set_fee(uint256)", 5), "as predicted"),
    "interest": (("accrue",), ("accrue()",), "leaving out"),
    "a map keyed by the time": (("visit",), ("set_minter(address)", THIEF), "leaving out"),
}


@pytest.mark.parametrize("case", HONEST)
def test_an_honest_call_matches_although_another_came_first(any_node, case):
    call, first, reason = HONEST[case]
    review = any_node.review("send", "Purse", *call)
    any_node.rpc("evm_increaseTime", 7_200)
    run = sandwiched(any_node, review, first)
    assert (run.status, run.json["checks"]["effects"]) == (0, "passed"), run.out
    assert reason in run.json["reason"]
    assert bool(run.json["varied"]) == (reason == "leaving out")


def test_a_key_that_moves_does_not_excuse_a_write_to_another_map(purse):
    review = purse.review("send", "Purse", "visit")
    run = sandwiched(purse, review, ("set_fee(uint256)", 1), ("set_fee(uint256)", 0))
    assert run.json["verdict"] == "diverged"
    assert re.match(r"Purse.visits\[\d+\] is not as predicted: .* no write", run.json["reason"])


def test_a_write_that_nobody_predicted_is_a_difference(purse):
    review = purse.review("send", "Purse", "set_fee", 0)
    run = sandwiched(purse, review, ("set_fee(uint256)", 900))
    assert "900 -> 0, which was not predicted" in run.json["reason"]


def test_an_amount_of_ether_that_moves_needs_vary_and_keeps_its_payee(purse):
    assert "pass --vary ether" in purse.write("send", "Purse", "drip").err
    run = purse.write("send", "Purse", "drip", "--vary", "ether")
    assert (run.status, run.json["varied"]) == (0, ["ether"])
    review = purse.review("send", "Purse", "drip", "--vary", "ether")
    assert THIEF in sandwiched(purse, review, ("set_payee(address)", THIEF)).json["reason"]


def test_with_neither_a_trace_nor_old_state_it_is_not_checked(purse):
    review = purse.review("send", "Purse", "raise_fee", 5)
    hash_ = purse.send(to=purse.at("Purse"), data=calldata("raise_fee(uint256)", 5))
    without_traces(purse)
    without_old_state(purse)
    run = purse.run("verify", hash_, "--against", review)
    assert (run.status, run.json["verdict"]) == (3, "not checked")
    assert "neither debug_traceTransaction nor the state before block" in run.json["reason"]


def test_a_kept_observation_is_the_records_word_and_a_node_can_belie_it(purse):
    path = purse.folder / "record.json"
    assert purse.write("send", "Purse", "raise_fee", 5, "--out", path).status == 0
    observed = json.loads(path.read_text())["observed"]
    observed["storage"][0] |= {"before": "0x1", "after": "0x6"}
    edit(path, observed=observed)
    assert "observation is not what the chain shows" in purse.run("verify", path).json["reason"]
    without_traces(purse)
    without_old_state(purse)
    run = purse.run("verify", path)
    assert (run.status, "which is its own word" in run.json["reason"]) == (0, True)


def test_a_replay_counts_only_if_it_gives_the_receipt(purse, without_anvil):
    review = purse.review("send", "Purse", "raise_fee", 5)
    hash_ = purse.send(to=purse.at("Purse"), data=calldata("raise_fee(uint256)", 5))
    without_traces(purse)
    purse.proxy.on("eth_getStorageAt", lambda *_: {"result": "0x" + "ff" * 32})  # so it overflows
    run = purse.run("verify", hash_, "--against", review)
    assert run.json["verdict"] == "not checked"
    assert f"a replay does not give the receipt of {hash_}" in run.json["reason"]


def test_recheck_reads_the_predicted_slots_in_batches(purse, with_anvil):
    review, purse.proxy.round_trips = purse.review("send", "Purse", "fill", 200), 0
    assert purse.write("submit", review).status == 0
    assert purse.proxy.round_trips < 50


def test_700_slots_are_predicted_with_their_keys_and_verified(purse, with_anvil):
    run = purse.write("send", "Purse", "fill", 700, "--out", "record.json")
    assert run.status == 0, run.err
    assert [each["variable"] for each in run.json["storage"]] == [f"cells[{n}]" for n in range(700)]
    (step,) = json.loads((purse.folder / "record.json").read_text())["plan"]["steps"]
    assert sorted(int(each["path"][0]["key"], 16) for each in step["storage"]) == [*range(700)]
