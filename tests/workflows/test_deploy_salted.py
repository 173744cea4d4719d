"""Deployments through the standard CREATE2 factory, by a key or by a Safe."""

import json
import shutil

import pytest
from eth_utils import keccak

from shiftora.builds.registry import current_build
from shiftora.errors import Refused
from shiftora.evidence.creation import FACTORY
from tests.support.deploying import Previewed, journal_entries
from tests.support.network import OTHER, WALLET, network
from tests.support.programs import ROOT
from tests.support.protocol import calldata
from tests.support.proxy import error, result
from tests.support.safe import Safe
from tests.support.stopping import at_broadcast

SALT = bytes(31) + b"\x2a"
TILES = current_build("ShiftoraTiles").init_code


def tiles(net, **options):
    return Previewed(net, "ShiftoraTiles", "--salt", "0x2a", **options)


def test_address_is_the_same_on_every_chain_and_for_every_sender(bare, tmp_path):
    expected = keccak(b"\xff" + bytes.fromhex(FACTORY[2:]) + SALT + keccak(TILES))[12:]
    manifest = tiles(bare).deployed()
    assert manifest["contracts"]["ShiftoraTiles"]["address"].lower() == "0x" + expected.hex()
    assert bare.write("tiles", "reset").json["verdict"] == "matched"
    (tmp_path / "other").mkdir()
    with network(tmp_path / "other", "--chain-id", "10") as other:
        there = tiles(other, sender=OTHER.address).fields["contracts"]["ShiftoraTiles"]
    assert there["address"].lower() == "0x" + expected.hex()


def test_moved_nonce_is_no_obstacle(bare):
    previewed = Previewed(bare, "--salt", "2a")
    bare.send(to=OTHER.address)
    assert (len(previewed.deployed()["contracts"]), bare.nonce()) == (2, 3)


@pytest.mark.parametrize(("code", "named"), [("0x", "has no code"), ("0x00", "has other code")])
def test_chain_without_the_exact_factory_is_refused_at_preview_and_at_deploy(bare, code, named):
    previewed = tiles(bare)
    bare.rpc("anvil_setCode", FACTORY, code)
    bare.mine()
    assert named in previewed.refused()
    run = bare.run("preview", "--salt", "2a", "--sender", WALLET.address)
    assert (run.status, named in run.err) == (1, True)


@pytest.mark.parametrize("salt", ["", "0x", "pepper", "0x" + "1" * 65])
def test_salt_that_is_not_32_bytes_of_hex_is_refused(bare, salt):
    run = bare.run("preview", "--salt", salt)
    assert (run.status, "--salt is up to 64 hex digits" in run.err) == (2, True)


@pytest.mark.parametrize("before_the_preview", [True, False])
def test_contract_that_is_there_is_adopted_with_its_true_block(bare, before_the_preview):
    previewed = tiles(bare)
    bare.mine(5)
    hash_ = bare.send(OTHER, to=FACTORY, data=SALT + TILES)
    bare.mine(40)
    if before_the_preview:
        previewed = tiles(bare)
        assert previewed.fields["worst_cost"] == "0"
    manifest = previewed.deployed()
    adopted = manifest["contracts"]["ShiftoraTiles"]
    assert (adopted["block"], adopted["transaction_hash"]) == (6, hash_)
    assert (manifest["deployer"], bare.broadcasts) == (OTHER.address, [])


def test_only_the_missing_contract_is_paid_for(bare):
    bare.send(OTHER, to=FACTORY, data=SALT + TILES)
    previewed = Previewed(bare, "Sudoku", "ShiftoraTiles", "--salt", "2a")
    manifest = previewed.deployed()
    deployers = {name: at["deployer"] for name, at in manifest["contracts"].items()}
    assert deployers == {"ShiftoraTiles": OTHER.address, "Sudoku": WALLET.address}
    assert (manifest["deployer"], len(bare.broadcasts)) == (None, 1)


def test_adoption_invents_no_block_when_the_node_has_pruned_its_state(bare):
    bare.send(OTHER, to=FACTORY, data=SALT + TILES)
    bare.mine(9)
    previewed = tiles(bare)
    pruned = error("historical state is not available")
    bare.proxy.on("eth_getCode", lambda params, on: pruned if int(params[1], 16) < 8 else on())
    run = previewed.deploy()
    assert (run.status, "archive node" in run.err, bare.manifest.exists()) == (1, True, False)


def test_contract_that_a_rival_creates_first_is_adopted(bare, home):
    previewed, rival = tiles(bare), []

    def front_run(_, forward):
        rival.append(bare.send(OTHER, to=FACTORY, data=SALT + TILES))
        return forward()

    bare.proxy.on("eth_sendRawTransaction", front_run, times=1)
    assert previewed.deployed()["contracts"]["ShiftoraTiles"]["transaction_hash"] == rival[0]
    assert journal_entries(home) == []


def test_step_that_was_not_checked_does_not_pass_when_it_is_run_again(bare):
    shutil.copytree(ROOT / "tests/fixtures/audited", "contracts")
    previewed = Previewed(bare, "Till", "--salt", "2a")

    def only_the_newest_state(params, forward):
        old = int(params[1], 16) < int(bare.rpc("eth_blockNumber"), 16)
        return error("historical state is not available") if old else forward()

    bare.proxy.on("debug_traceTransaction", lambda *_: error("method not found", -32601))
    bare.proxy.on("eth_getBalance", only_the_newest_state)
    assert [previewed.deploy().status for _ in range(2)] == [3, 3]
    bare.mine()
    bare.proxy.on("eth_getCode", only_the_newest_state)
    assert previewed.deploy().status == 3
    bare.proxy.heal()
    assert (list(previewed.deployed()["contracts"]), bare.nonce()) == (["Till"], 1)


@pytest.fixture
def till_and_tiles(bare):
    """The preview shows the factory as `Till.owner`, which anyone can change."""
    shutil.copytree(ROOT / "tests/fixtures/audited", "contracts")
    return Previewed(bare, "Till", "ShiftoraTiles", "--salt", "2a")


def take_the_till(net, previewed):
    till = previewed.fields["contracts"]["Till"]["address"]
    net.send(OTHER, to=till, data=calldata("set_owner(address)", OTHER.address))


@pytest.mark.parametrize("by_a_stranger", [False, True])
def test_right_that_moves_before_the_end_is_a_divergence(bare, till_and_tiles, by_a_stranger):
    if by_a_stranger:
        for step in till_and_tiles.fields["steps"]:
            bare.send(OTHER, to=FACTORY, data=step["data"])
        take_the_till(bare, till_and_tiles)
    else:
        at_broadcast(bare, 2, before=lambda: take_the_till(bare, till_and_tiles))
    for run in (till_and_tiles.deploy(), till_and_tiles.deploy()):
        assert (run.status, run.json["verdict"]) == (1, "diverged")
        assert f'Till.owner is "{OTHER.address}", not the previewed' in run.err


def test_right_that_moves_after_the_end_is_none(bare, till_and_tiles):
    till_and_tiles.deployed()
    take_the_till(bare, till_and_tiles)
    assert till_and_tiles.deploy().status == 0
    bare.proxy.on(
        "eth_call", lambda at, on: on() if int(at[1], 16) > 2 else error("missing trie node")
    )
    assert till_and_tiles.deploy().json["verdict"] == "not checked"


def test_lost_nonce_needs_no_new_preview(bare):
    previewed = tiles(bare)
    bare.proxy.on("eth_sendRawTransaction", lambda *_: result(bare.send(to=OTHER.address)), times=1)
    assert "run this command again" in previewed.deploy().err
    assert list(previewed.deployed()["contracts"]) == ["ShiftoraTiles"]


def test_safe_deploys_both_contracts_in_one_batch(bare):
    safe = Safe(bare)
    previewed = Previewed(bare, "--salt", "2a", sender=safe.address)
    hash_ = safe.call(*((each.step.to, each.step.data) for each in previewed.transactions.values()))
    manifest = previewed.against(hash_)
    assert {at.transaction_hash for at in manifest.contracts.values()} == {hash_}
    assert (manifest.deployer, len(manifest.contracts)) == (safe.address, 2)
    assert json.loads(bare.manifest.read_text()) == manifest.as_json()
    assert bare.write("tiles", "reset").json["verdict"] == "matched"


def test_safe_cannot_deploy_without_a_salt(bare):
    run = bare.run("preview", "--sender", Safe(bare).address)
    assert (run.status, "only with --salt" in run.err) == (1, True)


def test_safe_transaction_whose_inner_call_failed_gets_no_manifest(bare):
    safe = Safe(bare)
    previewed = tiles(bare, sender=safe.address)
    bare.send(to=FACTORY, data=SALT + TILES)
    hash_ = safe.call((FACTORY, SALT + TILES), safe_tx_gas=1_000_000)
    assert bare.rpc("eth_getTransactionReceipt", hash_)["status"] == "0x1"
    with pytest.raises(Refused, match="created none of the contracts"):
        previewed.against(hash_)
    assert not bare.manifest.exists()


def test_safes_deployment_is_checked_on_a_node_that_has_dropped_its_state(bare):
    safe = Safe(bare)
    previewed = tiles(bare, sender=safe.address)
    made, in_vain = (safe.call((FACTORY, SALT + TILES), safe_tx_gas=1_000_000) for _ in range(2))
    block = int(bare.rpc("eth_getTransactionReceipt", made)["blockNumber"], 16)
    bare.mine(9)
    pruned = error("historical state is not available")
    bare.proxy.on("eth_getCode", lambda at, on: pruned if int(at[1], 16) < block + 5 else on())
    with pytest.raises(Refused, match="the call in it failed"):
        previewed.against(in_vain)
    run = bare.run("verify", made, "--against", previewed.path, "--out", bare.manifest)
    assert run.status == 0, run.err
    assert json.loads(bare.manifest.read_text())["contracts"]["ShiftoraTiles"]["block"] == block
