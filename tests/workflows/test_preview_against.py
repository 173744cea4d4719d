"""`preview --against` and `--strict`, which hold a pull request to its preview."""

import json
import re

import pytest

from tests.support.deploying import Previewed
from tests.support.network import OTHER
from tests.support.programs import foundry
from tests.support.protocol import Steps


def release(net, cap=7, paid=5):
    steps = Steps(net)
    steps.create(bytes.fromhex(_shop_code(net)[2:]) + cap.to_bytes(32))
    steps.call(net.at("Shop"), "pay(address,uint256)", OTHER.address, paid)
    return steps


def _shop_code(net):
    (build,) = (net.folder / "builds").glob("Shop-*.json")
    return json.loads(build.read_text())["init_code"]


@pytest.fixture
def previewed(shop):
    return release(shop).previewed().path


def test_the_same_steps_pass_on_a_later_block_and_nothing_is_written(shop, previewed):
    shop.mine(5)
    steps, before = release(shop), previewed.read_bytes()
    run = steps.shown("--against", previewed)
    assert (run.status, "are still those of" in run.err) == (0, True), run.err
    assert (previewed.read_bytes(), (shop.folder / "deployments").exists()) == (before, False)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"cap": 8}, r"step 1 is not the previewed creation: Shop_2\.\w+: 7 predicted, 8 actual"),
        ({"paid": 6}, r"step 2 is not the reviewed call: pay\.\w+: 5 predicted, 6 actual"),
    ],
)
def test_a_changed_script_fails_with_the_step_and_the_field(shop, previewed, change, said):
    run = release(shop, **change).shown("--against", previewed)
    assert (run.status, bool(re.search(said, run.err))) == (1, True), run.err


def test_a_step_more_fails(shop, previewed):
    steps = release(shop)
    steps.send(OTHER.address, value=1)
    assert "step 3 was not reviewed" in steps.shown("--against", previewed).err


def test_the_same_steps_fail_if_they_would_now_do_something_else(shop, previewed):
    shop.set_code(shop.at("Shop"), "0x00")
    run = release(shop).shown("--against", previewed)
    assert (run.status, "has changed, as event 1" in run.err) == (1, True), run.err


def test_strict_fails_on_a_caution_and_only_then(shop):
    assert release(shop).shown("--strict").status == 0
    steps = Steps(shop)
    steps.send("0x" + "77" * 20, value=1)
    run = steps.shown("--strict", "--json")
    assert run.status == 1
    assert any("no code and no history" in each for each in run.json["cautions"])


def test_strict_fails_on_a_caution_that_the_script_has_gained(bare, with_anvil):
    cast = foundry("cast")
    pay = f"{cast} send --unlocked {OTHER.address} --value 1"
    against = "--against", Previewed(bare, "--run", pay, "--strict").path, "--strict"
    run = bare.run("preview", "--run", f"{cast} rpc evm_increaseTime 1000 && {pay}", *against)
    assert (run.status, len(run.json["cautions"])) == (1, 1), run.err
