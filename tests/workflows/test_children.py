"""A contract that a step's callee creates is held to its init code, arguments and all."""

import shutil
from pathlib import Path

import pytest

from shiftora.builds.compiler import compile_file
from shiftora.evidence.creation import created_address
from tests.support.cli import shiftora
from tests.support.forging import forge
from tests.support.network import GWEI, OTHER, WALLET
from tests.support.programs import ROOT
from tests.support.protocol import Steps, calldata, returning

CONTRACTS = ROOT / "tests/fixtures/effects"


def with_a_factory(net, child):
    shutil.copytree(CONTRACTS, net.folder / "contracts", ignore=shutil.ignore_patterns("Purse.vy"))
    steps, code = Steps(net), compile_file(CONTRACTS / f"{child}.vy").init_code
    blueprint = steps.create(returning(bytes.fromhex("fe7100") + code))
    return steps, steps.create(compile_file(CONTRACTS / "Factory.vy").init_code), blueprint


def test_a_child_that_another_makes_first_stops_the_release_before_it_is_paid(bare):
    steps, factory, blueprint = with_a_factory(bare, "Wallet")
    steps.call(factory, "make(address)", blueprint)
    steps.send(child := created_address(factory, 1), value=5 * 10**18)

    def another_comes_first(_, forward):
        if len(bare.broadcasts) != 3:
            return forward()
        bare.stop_mining()
        fees = {"maxFeePerGas": 90 * GWEI, "maxPriorityFeePerGas": 9 * GWEI}
        bare.send(OTHER, to=factory, data=calldata("make(address)", blueprint), **fees)
        answer = forward()
        bare.resume_mining()
        return answer

    previewed = steps.previewed()
    bare.proxy.on("eth_sendRawTransaction", another_comes_first)
    run = previewed.deploy()
    assert (run.status, run.json["verdict"]) == (1, "diverged")
    assert "Wallet is not created" in run.err
    assert (len(bare.broadcasts), bare.rpc("eth_getBalance", child, "latest")) == (3, "0x0")


def test_a_child_that_destroys_itself_is_shown_but_enters_no_manifest(bare, with_anvil):
    factory = "0x" + "fa" * 20
    # It passes its value to a child whose init code is CALLER, SELFDESTRUCT.
    bare.set_code(factory, "0x6133ff5f526002601e34f000")
    bare.mine()
    steps = Steps(bare)
    steps.send(factory, value=5)
    assert "a contract at 0x" in steps.shown("--sender", steps.sender).out
    assert steps.previewed().deployed()["contracts"] == {}
    assert bare.run("audit", bare.manifest).status == 0


def test_a_reviews_child_is_read_by_its_blueprint_and_held_to_its_arguments(bare):
    steps, factory, _ = with_a_factory(bare, "Wallet")
    steps.previewed().deployed()
    call, child = ("send", "Factory", "make", "Wallet_blueprint"), created_address(factory, 1)
    shown = shiftora(*bare.arguments(*call, "--sender", WALLET.address, "--out", "r.json")).out
    assert f"a new Wallet at {child}" in shown
    assert f"{child}.owner  nobody -> {WALLET.address}" in shown

    run = bare.write(*call, "--out", "record.json")
    assert [each["variable"] for each in run.json["storage"]] == ["owner"]
    assert bare.run("verify", "record.json", "--strict").status == 0
    forge(Path("record.json"), plan__steps__0__creates__0__last_arguments="0x" + "00" * 32)
    assert bare.run("verify", "record.json").status == 1


@pytest.mark.parametrize("simulator", ["with_anvil", "without_anvil"])
def test_an_argument_that_follows_the_blocks_hash_is_a_moving_field(bare, simulator, request):
    request.getfixturevalue(simulator)
    steps, factory, blueprint = with_a_factory(bare, "Salted")
    steps.call(factory, "make_salted(address)", blueprint)
    assert "pass --vary Salted.seed" in steps.shown("--sender", steps.sender).err
    manifest = steps.previewed("--vary", "Salted.seed").deployed()
    salted = manifest["contracts"]["Salted"]
    parent = bare.rpc("eth_getBlockByNumber", hex(salted["block"]), False)["parentHash"]
    assert salted["encoded_arguments"] == parent
    audited = shiftora("audit", bare.manifest, "--rpc", bare.proxy.url)
    assert audited.status == 0, audited.out
