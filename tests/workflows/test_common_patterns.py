"""Beacons, clones, modules and roles, in the shapes that OpenZeppelin's contracts have."""

import shutil
from pathlib import Path

import pytest
from eth_abi import encode

from shiftora.builds.compiler import compile_file
from shiftora.evidence.creation import FACTORY
from shiftora.evidence.facts import NOBODY
from tests.support.network import OTHER
from tests.support.programs import ROOT
from tests.support.protocol import Steps, calldata, returning


@pytest.fixture(autouse=True)
def _project(bare):
    shutil.copytree(ROOT / "tests/fixtures/patterns", "contracts")


def with_a_hub(net, executor=OTHER.address, salted=False):
    logic_code, hub_code = (
        compile_file(Path(f"contracts/{name}.vy")).init_code for name in ("Logic", "Hub")
    )
    steps = Steps(net, salted=salted)
    logic = steps.create(logic_code)
    return steps, logic, steps.create(hub_code + encode(["address"] * 2, [logic, executor]))


def shown(steps):
    return " ".join(steps.shown("--sender", steps.sender).out.split())


def test_beacon_is_read_by_its_own_layout(bare):
    steps, _, _ = with_a_hub(bare)
    assert "sets Hub.implementation nobody -> Logic" in shown(steps)


def test_role_of_the_zero_address_is_not_said_to_be_nobodys(bare):
    steps, _, _ = with_a_hub(bare, NOBODY)
    assert "the zero address, which may mean anyone, gets EXECUTOR_ROLE in Hub" in shown(steps)


def test_role_that_holds_its_time_is_a_right_and_matches_whenever_it_is_mined(bare):
    steps, _, hub = with_a_hub(bare)
    steps.call(hub, "admit(address)", OTHER.address)
    words = shown(steps)
    assert f"{OTHER.address} gets a place in Hub.roles[1][…].since" in words
    assert f"Hub.roleMembers[1].id 0x{'00' * 32} ->" in words
    previewed = steps.previewed()
    bare.rpc("evm_increaseTime", 3_600)
    assert previewed.deployed()["releases"][0]["diverged_views"] == []


@pytest.mark.parametrize("executor", [OTHER.address, FACTORY])
def test_factory_is_a_caution_only_if_it_is_left_with_a_right(bare, executor):
    steps, _, _ = with_a_hub(bare, executor, salted=True)
    left = "the CREATE2 factory, and not you, is left with EXECUTOR_ROLE in Hub"
    assert steps.previewed().run.json["cautions"] == [left] * (executor == FACTORY)


def test_event_of_a_module_is_read_by_its_build_and_can_be_allowed(bare):
    steps, _, hub = with_a_hub(bare)
    steps.call(hub, "run()")
    assert "event Supplied(amount=4) from Hub" in shown(steps)
    steps.previewed().deployed()
    bare.send(OTHER, to=hub, data=calldata("run()"))
    assert bare.run("audit", bare.manifest).json["allow"] == ["Hub.Supplied"]
    assert bare.run("audit", bare.manifest, "--allow", "Hub.Supplied").status == 0


def test_clone_with_arguments_is_a_proxy(bare):
    steps, logic, _ = with_a_hub(bare)
    clone = f"363d3d373d3d3d363d73{logic[2:]}5af43d82803e903d91602b57fd5bf3"
    steps.create(returning(bytes.fromhex(clone) + b"its arguments"))
    assert list(steps.previewed().deployed()["contracts"]) == ["Logic", "Hub", "Logic_proxy"]
    assert bare.run("audit", bare.manifest).status == 0
