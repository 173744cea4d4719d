"""Wherever a release stops, the chain says what is mined, and what is printed repeats nothing."""

import json
import shutil

import pytest
from eth_utils import keccak

from shiftora.evidence.creation import created_address
from shiftora.evidence.manifest import Manifest
from shiftora.workflows.store import documents
from shiftora.workflows.store.records import records_beside
from tests.support.cli import shiftora
from tests.support.deploying import Previewed
from tests.support.network import OTHER, WALLET
from tests.support.programs import ROOT
from tests.support.protocol import Steps, calldata
from tests.support.proxy import error, result
from tests.support.safe import Safe
from tests.support.stopping import (
    CONTRACTS,
    Fork,
    Tally,
    as_printed,
    at_broadcast,
    code_of,
    deploy_line,
    logs_of,
    printed_command,
)


@pytest.fixture
def tally(bare):
    bare.manifest = bare.folder / "deployments/31337.json"
    return Tally(bare)


def states(net):
    return [log.state for log in documents.load(Manifest, net.manifest).releases]


def audited(net):
    run = net.run("audit", net.manifest)
    return run.status == 0 or run.out


def finish_as_told(net, stopped):
    rest = as_printed(net, printed_command(stopped))
    assert rest.status == 0, rest.err
    deployed = as_printed(net, deploy_line(rest))
    assert deployed.status == 0, deployed.err
    return rest.json


def test_step_that_paid_and_diverged_is_told_and_is_never_in_the_rest(bare, tally):
    previewed = tally.steps.previewed()
    at_broadcast(bare, 2, before=lambda: tally.disturb(mood=7))
    stopped, again = previewed.deploy(), previewed.deploy()
    for run in (stopped, again):
        assert (run.status, run.json["verdict"], tally.runs) == (1, "diverged", [1, 1, 0])
        assert "the first 2 steps of 3 are made" in run.err
        assert "ran and diverged: it paid" in run.err
        assert "another transaction" not in run.err
    record = records_beside(bare.manifest) / f"{stopped.json['transaction_hash']}.json"
    assert (json.loads(record.read_text())["verdict"], states(bare)) == ("diverged", ["open"])
    assert len(finish_as_told(bare, stopped)["steps"]) == 1
    assert (tally.runs, states(bare)) == ([1, 1, 1], ["closed", "finished"])
    assert "no rest is left" in as_printed(bare, printed_command(stopped)).err
    closed = previewed.deploy()
    assert (closed.status, states(bare)) == (1, ["closed", "finished"])
    assert ("A later release has closed it" in closed.err, "To go on" in closed.err) == (
        True,
        False,
    )


def test_release_that_would_close_a_stopped_one_says_so_unless_it_is_its_rest(bare, tally):
    previewed = tally.steps.previewed()
    at_broadcast(bare, 2, before=lambda: tally.disturb(shut=True), after=tally.disturb)
    stopped, other = previewed.deploy(), Steps(bare)
    other.send(OTHER.address, value=1)
    (caution,) = other.previewed(name="other.json").run.json["cautions"]
    assert f"closes the stopped release {previewed.fields['digest']}, and 2 of its 3" in caution
    assert "closes" not in str(as_printed(bare, printed_command(stopped)).json["cautions"])


def test_first_step_that_reverts_is_in_the_rest_once(bare, tally):
    previewed = tally.steps.previewed()
    at_broadcast(bare, 1, before=lambda: tally.disturb(shut=True), after=tally.disturb)
    stopped = previewed.deploy()
    assert (stopped.json["verdict"], bare.manifest.exists()) == ("reverted", False)
    assert "no step has run" in stopped.err
    finish_as_told(bare, stopped)
    assert "no rest is left" in as_printed(bare, printed_command(stopped)).err
    assert tally.runs == [1, 1, 1]


def test_rest_follows_a_contract_that_a_lost_nonce_has_moved(bare, tally):
    steps = tally.steps
    steps.send(steps.create(code_of("Till")), value=9)
    previewed = steps.previewed()
    at_broadcast(bare, 3, after=lambda: bare.send(to=OTHER.address))
    finish_as_told(bare, previewed.deploy())
    tills = (created_address(WALLET.address, nonce) for nonce in (3, 4))
    balances = (bare.rpc("eth_getBalance", till, "latest") for till in tills)
    assert (list(balances), tally.runs) == (["0x0", "0x9"], [1, 1, 1])


def test_node_that_cannot_say_what_took_a_nonce_gets_no_advice_to_preview(bare, tally):
    previewed = tally.steps.previewed()
    bare.send(to=tally.address, data=calldata("count(uint256)", 1), value=1)
    bare.mine(9)
    head, gone = bare.rpc("eth_blockNumber"), error("historical state is not available")
    bare.proxy.on(
        "eth_getTransactionCount", lambda at, on: on() if at[1] in (head, "pending") else gone
    )
    assert "a new preview could repeat that step" in previewed.refused()
    assert bare.run("preview", "--transactions", previewed.path).status == 1


def test_safes_rest_leaves_out_a_batch_that_nobody_verified(bare, tally):
    safe = Safe(bare)
    steps = Steps(bare, safe.address)
    for number in tally.numbers:
        steps.call(tally.address, "count(uint256)", number)
    previewed = steps.previewed()
    safe.call((tally.address, calldata("count(uint256)", 1)))
    rest = bare.run("preview", "--transactions", previewed.path).json
    assert [step["data"] for step in rest["steps"]] == [step["data"] for step in steps.list[1:]]


def reorg_while_rechecking(net, fork, nonce, **how):
    """After the earlier steps were judged, and before the one with this nonce is signed."""
    forks = [fork]

    def estimate(_, forward):
        answer = forward()
        if net.nonce() == nonce and forks:
            forks.pop()().reorg(**how)
        return answer

    net.proxy.on("eth_estimateGas", estimate)


def test_step_that_reverts_after_a_reorg_stops_the_release_before_the_next_signature(bare, tally):
    previewed, forks = tally.steps.previewed(), []
    at_broadcast(bare, 2, before=lambda: forks.append(Fork(bare)))
    reorg_while_rechecking(bare, forks.pop, 2, first=lambda: tally.disturb(shut=True))
    for run in (previewed.deploy(), previewed.deploy()):
        assert (run.status, run.json["verdict"], bare.nonce()) == (1, "reverted", 2)
    assert (len(list(records_beside(bare.manifest).iterdir())), states(bare)) == (1, ["open"])
    tally.disturb()
    finish_as_told(bare, run)
    assert (tally.runs, audited(bare)) == ([1, 1, 1], True)


def test_step_that_a_reorg_drops_is_sent_again(bare, tally):
    previewed, fork = tally.steps.previewed(), Fork(bare)
    reorg_while_rechecking(bare, lambda: fork, 2, keep=1)
    previewed.deployed()
    assert (tally.runs, audited(bare)) == ([1, 1, 1], True)


def test_last_step_waits_for_three_confirmations_where_blocks_come_by_themselves(bare, tally):
    previewed = tally.steps.previewed()
    bare.proxy.on("anvil_getIntervalMining", lambda *_: result(12))
    bare.proxy.on("hardhat_getAutomine", lambda *_: result(False))
    assert previewed.deploy("--timeout", 1).json["verdict"] == "pending"
    bare.mine()
    assert "2 of 3 confirmations" in previewed.deploy("--timeout", 0).err
    bare.mine()
    assert (previewed.deploy("--timeout", 0).status, tally.runs) == (0, [1, 1, 1])


def test_deploy_again_follows_a_harmless_reorg_and_restores_each_record(bare, tally):
    tally.steps.create(code_of("Tally"))
    shutil.copytree(CONTRACTS, "contracts")
    previewed, fork = tally.steps.previewed(), Fork(bare)
    block = previewed.deployed()["contracts"]["Tally"]["block"]
    fork.reorg()
    assert previewed.deployed()["contracts"]["Tally"]["block"] == block + 1
    records = {path: path.read_text() for path in records_beside(bare.manifest).iterdir()}
    deleted, cut, emptied, edited = records
    deleted.unlink()
    cut.write_text(records[cut][:200])
    emptied.write_text("{}")
    edited.write_text(records[edited].replace('"status": "0x1"', '"status": "0x0"'))
    previewed.deployed()
    assert {path: path.read_text() for path in records} == records
    assert (bare.nonce(), audited(bare)) == (4, True)


def test_run_that_another_overtakes_ends_with_the_whole_release(bare, tally, monkeypatch):
    previewed, rivals = tally.steps.previewed(), []

    def rival(_, forward):
        answer = forward()
        if bare.nonce() == 1 and not rivals:
            rivals.append(None)
            arguments = "deploy", previewed.path, "--authorize", previewed.fields["digest"]
            monkeypatch.setenv("SHIFTORA_HOME", "another-home")
            with bare.spawn(*arguments, "--out", bare.manifest) as process:
                rivals.append(process.wait())
        return answer

    bare.proxy.on("eth_getTransactionReceipt", rival)
    assert (previewed.deployed()["releases"], rivals) == (logs_of(bare), [None, 0])
    assert (tally.runs, states(bare), audited(bare)) == ([1, 1, 1], ["finished"], True)


def test_step_that_cannot_be_observed_is_made_but_never_exits_0(bare, tally):
    previewed, gone = tally.steps.previewed(), error("historical state is not available")

    def balance(params, forward):
        old = int(params[1], 16) < int(bare.rpc("eth_blockNumber"), 16)
        return gone if old else forward()

    bare.proxy.on("debug_traceTransaction", lambda *_: error("method not found", -32601))
    bare.proxy.on("eth_getBalance", balance)
    for run in (previewed.deploy(), previewed.deploy()):
        assert (run.status, run.json["verdict"], tally.runs) == (3, "not checked", [1, 1, 1])
    run = bare.run("verify", *logs_of(bare)[0]["transactions"], "--against", previewed.path)
    assert (run.status, run.json["verdict"]) == (3, "not checked")
    bare.proxy.heal()
    assert (previewed.deployed()["releases"][0]["unmatched"], audited(bare)) == ([], True)


@pytest.mark.parametrize("by_safe", [False, True])
def test_view_that_is_not_as_previewed_afterwards_is_a_divergence(shop, by_safe):
    safe, at = Safe(shop) if by_safe else WALLET, shop.at("Shop")
    steps = Steps(shop, safe.address)
    steps.call(at, "pay_quietly(uint256)", 5)
    previewed = steps.previewed()

    def another_pays():
        shop.send(OTHER, to=at, data=calldata("pay_quietly(uint256)", 900))

    if by_safe:
        another_pays()
        hash_ = safe.call((at, calldata("pay_quietly(uint256)", 5)))
    else:
        at_broadcast(shop, 1, before=another_pays)
    for _ in range(2):
        run = (
            shop.run("verify", hash_, "--against", previewed.path)
            if by_safe
            else previewed.deploy()
        )
        assert (run.status, run.json["verdict"]) == (1, "diverged")
        assert "Shop.paid is 905, not the previewed 5" in run.err
        shop.proxy.on("eth_call", lambda *_: error("historical state is not available"))


def test_last_record_is_diverged_with_its_release_and_a_later_one_closes_that(shop):
    steps, at = Steps(shop), shop.at("Shop")
    steps.call(at, "pay_quietly(uint256)", 5)
    another = calldata("pay_quietly(uint256)", 900)
    previewed = steps.previewed()
    at_broadcast(shop, 1, before=lambda: shop.send(OTHER, to=at, data=another))
    record = records_beside(shop.manifest) / f"{previewed.deploy().json['transaction_hash']}.json"
    for run in (shop.run("verify", record), shiftora("verify", record, "--json")):
        assert (run.status, run.json["checks"]["afterwards"]) == (1, "failed")
        assert "did not leave Shop.paid as previewed" in run.json["reason"]
    assert "--allow" not in shiftora(*shop.arguments("audit", shop.manifest)).out

    later = Steps(shop)
    later.send(OTHER.address, value=1)
    later.previewed(name="later.json").deployed()
    assert shop.run("audit", shop.manifest).json["allow"] == ["Shop.paid"]
    assert shop.run("audit", shop.manifest, "--allow", "paid").status == 0


def test_rest_is_never_previewed_for_a_chain_of_its_own(bare, tally):
    run = shiftora("preview", "--transactions", tally.steps.previewed().path)
    assert (run.status, "no node: pass --rpc" in run.err) == (2, True)


@pytest.mark.parametrize("has_layout", [True, False])
def test_right_that_is_undone_between_two_steps_is_a_divergence(bare, has_layout):
    shutil.copytree(ROOT / "tests/fixtures/names", bare.folder / "contracts")
    Previewed(bare, "Treasury", name="first.json").deployed()
    steps, at, role = Steps(bare), bare.at("Treasury"), keccak(b"the pauser")
    steps.call(at, "grantRole(bytes32,address)", role, OTHER.address)
    steps.send(OTHER.address, value=1)
    renounce = calldata("renounceRole(bytes32,address)", role, OTHER.address)
    if not has_layout:
        bare.manifest.unlink()
    previewed = steps.previewed()
    at_broadcast(bare, 2, before=lambda: bare.send(OTHER, to=at, data=renounce))
    run = previewed.deploy()
    assert (run.status, run.json.get("verdict")) == (1, "diverged")
    right = "hasRole[PAUSER_ROLE][{}]" if has_layout else f"hasRole(0x{role.hex()}, {{}})"
    assert f"{right.format(OTHER.address)} is false, not the previewed true" in run.err


def test_named_contracts_add_to_a_manifest_unless_they_start_anew(bare):
    Previewed(bare, "ShiftoraTiles").deployed()
    assert Previewed(bare, "ShiftoraTiles").fields["existing"] == {}
    follow_up = Previewed(bare, "Sudoku")
    assert list(follow_up.fields["existing"]) == ["ShiftoraTiles"]
    assert as_printed(bare, deploy_line(follow_up.run)).status == 0
    assert len(logs_of(bare)) == 2
