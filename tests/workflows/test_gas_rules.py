"""A plan is priced by its chain's own gas rules, or refused before its first transaction."""

import json
import shutil

import pytest

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from shiftora.errors import Refused
from shiftora.evidence.creation import created_address
from shiftora.evidence.plan import Step
from shiftora.rpc import calls
from shiftora.workflows.predict import gas
from shiftora.workflows.predict.simulation import observe
from tests.support.cli import shiftora
from tests.support.hardhat import hardhat
from tests.support.network import OTHER, WALLET, Network
from tests.support.project import CASES
from tests.support.proxy import proxied, result
from tests.support.simulating import SIMULATED, call, creation, snapshot_of, workshop

ME = DEVELOPMENT_ACCOUNTS[0].address
FIRST, SECOND = created_address(ME, 0), created_address(ME, 1)
NOTE = "note(uint256,uint256)"


@pytest.fixture(scope="module")
def hardhat_url():
    with hardhat() as url:
        yield url


@pytest.fixture
def amsterdam(hardhat_url, tmp_path):
    """Hardhat has no eth_simulateV1, and charges about five times anvil's gas for new state."""
    with proxied(hardhat_url) as proxy:
        net = Network(proxy, tmp_path)
        proxy.heal()
        start = net.rpc("evm_snapshot")
        shutil.copytree(SIMULATED, "contracts")
        yield net
        net.rpc("evm_revert", start)


def limits(net, steps, sender=ME):
    snapshot = snapshot_of(net.proxy.url, sender)
    observed = observe(snapshot, steps, gas.gas_ceiling(snapshot))
    net.proxy.requests.clear()
    return list(map(snapshot.limit_for, gas.enough_gas(snapshot, observed, [None] * len(steps))))


def preview(net, *args):
    return net.run("preview", *args, "--sender", ME, "--out", "preview.json")


def deploy(net, previewed):
    assert previewed.status == 0, previewed.err
    authorized = "--authorize", previewed.json["digest"], "--out", net.manifest
    run = shiftora("deploy", "preview.json", *authorized, "--rpc", net.proxy.url)
    assert run.status == 0, run.err


DEPENDENT = "Workshop", "Writer", "--args", json.dumps({"Writer": [FIRST]})


def test_constructor_that_needs_an_earlier_one_is_deployed(amsterdam, with_anvil):
    deploy(amsterdam, preview(amsterdam, *DEPENDENT))
    run = amsterdam.run("send", "Workshop", "note", 3, 8, "--value", 5, "--yes")
    assert run.json["verdict"] == "matched", run.err


def test_without_anvil_too(amsterdam, without_anvil):
    deploy(amsterdam, preview(amsterdam, *DEPENDENT))


def test_code_up_to_the_chains_own_limit_is_priced(amsterdam, with_anvil):
    """Hardhat has an earlier draft's limit, and not the 65,536 bytes that geth has."""

    def code_of(size):
        return Step(None, 0, bytes.fromhex(f"62{size:06x}3df3"))

    assert limits(amsterdam, [code_of(25_000)])[0] > 30_000_000
    with pytest.raises(Refused, match="is 32,769 bytes; the limit is 32,768"):
        limits(amsterdam, [code_of(32_769)])


def test_each_limit_is_enough_and_not_lavish_for_few_requests(amsterdam, with_anvil):
    steps = [workshop(), *(call(FIRST, NOTE, key % 20, 7) for key in range(40))]
    steps += [call(FIRST, "clear(uint256)", 1), workshop(), Step(OTHER.address, 1, b"")]
    found = limits(amsterdam, steps)
    assert len(amsterdam.proxy.requests) < 100
    for step, limit in zip(steps, found, strict=True):
        hash_ = amsterdam.rpc("eth_sendTransaction", calls.message(ME, step, limit))
        receipt = amsterdam.rpc("eth_getTransactionReceipt", hash_)
        assert receipt["status"] == "0x1"
        assert limit < 1.7 * int(receipt["gasUsed"], 16)  # a refund hides up to a fifth


def test_step_that_no_block_can_hold_is_refused(amsterdam, with_anvil):
    large = Step(None, 0, bytes.fromhex("6160003df3"))  # 24,576 bytes of code
    amsterdam.rpc("evm_setBlockGasLimit", hex(20_000_000))
    amsterdam.rpc("evm_mine")
    with pytest.raises(Refused, match="step 2 fails with all the gas"):
        limits(amsterdam, [workshop(), large])
    amsterdam.rpc("evm_setBlockGasLimit", hex(60_000_000))


def test_step_that_would_survive_a_starved_call_is_refused(amsterdam, with_anvil):
    steps = [creation(CASES / "Helper.vy"), creation(CASES / "Proxy.vy")]
    with pytest.raises(Refused, match="step 3 would succeed even if a call inside it ran out"):
        limits(amsterdam, [*steps, call(SECOND, "attempt_quietly(address)", FIRST)])


def test_node_that_ignores_overrides_is_not_believed(amsterdam, with_anvil):
    for method in ("eth_call", "eth_estimateGas"):
        amsterdam.proxy.on(method, lambda params, forward: forward(*params[:2]))
    with pytest.raises(Refused, match="takes no state overrides"):
        limits(amsterdam, [workshop(), call(FIRST, NOTE, 1, 1)])


def test_probe_costs_what_is_stated(bare):
    estimate = gas.node_estimate(snapshot_of(bare.proxy.url), gas._PROBE)
    assert estimate == pytest.approx(gas._PROBE_GAS, rel=0.005)


def test_gas_that_only_estimates_show_is_added_to_each_step(bare, with_anvil):
    """As Arbitrum adds gas for L1."""
    steps = [workshop(), call(created_address(WALLET.address, 0), NOTE, 1, 1)]
    usual = limits(bare, steps, WALLET.address)
    assert len(bare.proxy.params("eth_estimateGas")) == 1

    def dearer(_params, forward):
        return result(hex(int(forward()["result"], 16) + 200_000))

    bare.proxy.on("eth_estimateGas", dearer)
    added = [b - a for a, b in zip(usual, limits(bare, steps, WALLET.address), strict=True)]
    assert added == pytest.approx([240_000, 240_000], rel=0.02)


def test_rollups_surcharge_is_added_to_what_its_node_simulates(bare, without_anvil):
    def creating(params, forward):
        """anvil's eth_simulateV1 takes no creation, so a call that costs as much stands in."""
        first = params[0]["blockStateCalls"][0]["calls"][0]
        if "to" in first:
            return forward()
        first["to"] = OTHER.address
        (block,) = forward(*params)["result"]
        block["calls"][0]["gasUsed"] = hex(gas._PROBE_GAS)
        return result([block])

    bare.proxy.on("eth_simulateV1", creating)
    bare.proxy.on("eth_estimateGas", lambda *_: result(hex(gas._PROBE_GAS + 50_000)))
    small, large = limits(bare, [Step(FIRST, 0, bytes(n)) for n in (0, 4_132)], WALLET.address)
    assert small == (21_000 + 50_000) * 6 // 5
    assert large > 4 * 50_000 * 6 // 5


def test_many_refunds_take_few_simulations(bare, with_anvil):
    stores = (f"60{value:02x}60{slot:02x}55" for value in (1, 0) for slot in range(3))
    bare.set_code(FIRST, "0x" + "".join(stores))  # it fills three slots, and clears them
    found = limits(bare, [Step(FIRST, 0, b"")] * 40, WALLET.address)
    assert min(found) > 21_000 + 3 * 22_100
    assert len(bare.proxy.params("eth_simulateV1")) <= 8
