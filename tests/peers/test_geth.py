"""What is geth's own: its simulator, its pool, its error texts, its index and its pruning."""

from contextlib import closing
from pathlib import Path

import pytest

from shiftora.evidence.plan import Step
from shiftora.rpc import chain_rules, node
from shiftora.workflows.predict.gas import enough_gas, gas_ceiling
from shiftora.workflows.predict.simulation import observe
from shiftora.workflows.predict.simulators import simulate, trace
from shiftora.workflows.predict.simulators.scenario import MUCH_LATER, NEXT, SOON, Scenario
from tests.support.deploying import journal_entries
from tests.support.geth import Geth, GethNetwork
from tests.support.network import GWEI, OTHER, WALLET, until
from tests.support.proxy import proxied
from tests.support.simulating import call, snapshot_of, workshop

pytestmark = [pytest.mark.peers, pytest.mark.usefixtures("without_anvil")]
with_a_block_period = pytest.mark.parametrize("period", [1])

PAY = ("send", "Shop", "pay", OTHER.address, 5)
UNKNOWN_HASH = "0x" + "11" * 32
KEPT_STATES = 128


def workshop_steps(net, notes):
    at = net.rpc("eth_getTransactionReceipt", net.send(data=workshop().data, gas=15_000_000))[
        "contractAddress"
    ]
    return [call(at, "note(uint256,uint256)", n, n + 1, value=n) for n in range(notes)]


def test_its_simulator_agrees_with_a_fork_of_it(shop, with_anvil):
    steps = [workshop(), *workshop_steps(shop, 3)]
    steps += [call(steps[1].to, "clear(uint256)", 1), call(steps[1].to, "spawn_and_fail()")]
    scenarios = [
        Scenario(steps, [5 * 10**6] * len(steps), each) for each in (NEXT, SOON, MUCH_LATER)
    ]
    snapshot = snapshot_of(shop.proxy.url)

    def outcomes(simulator):
        """Gas is left out: this chain charges as Amsterdam does, and anvil cannot.

        So are new contracts, which only a trace shows.
        """
        return [
            (run.when, run.logs, step.to and run.returned, run.failure and run.failure.data)
            for runs in simulator(snapshot, scenarios)
            for step, run in zip(steps, runs, strict=True)
        ]

    by_geth = outcomes(simulate)
    assert (len(by_geth), b"undone" in by_geth[-1][-1]) == (3 * len(steps), True)
    assert by_geth == outcomes(trace)


@pytest.mark.parametrize(
    ("flags", "notes"), [((), 90), (("--rpc.gascap", "60000"), 1)], ids=["blocks", "gas"]
)
def test_steps_past_its_simulators_limits_get_no_run_of_its_own(shop, flags, notes):
    steps = workshop_steps(shop, notes)
    shop.restart(*flags)
    scenarios = [Scenario(steps, [500_000] * notes, each) for each in (NEXT, MUCH_LATER)]
    assert simulate(snapshot_of(shop.proxy.url), scenarios) is None


@pytest.mark.parametrize("sizes", [[6_000] * 6, [26_000]], ids=["over 50M in all", "over 24 KB"])
def test_large_creations_get_limits_that_are_enough(shop, sizes):
    steps = [Step(None, 0, bytes.fromhex(f"61{size:04x}3df3")) for size in sizes]
    snapshot = snapshot_of(shop.proxy.url)
    assert chain_rules.code_limit(snapshot) == 65_536
    observed = observe(snapshot, steps, gas_ceiling(snapshot))
    for step, gas in zip(steps, enough_gas(snapshot, observed, [None] * len(steps)), strict=True):
        hash_ = shop.send(data=step.data, gas=snapshot.limit_for(gas), maxFeePerGas=5 * GWEI)
        assert shop.rpc("eth_getTransactionReceipt", hash_)["status"] == "0x1"


@pytest.mark.parametrize("apis", [(), ("debug",)], ids=["replayed", "traced"])
def test_effects_are_observed_with_and_without_debug_methods(shop, apis):
    shop.geth.apis += apis
    shop.restart()
    run = shop.write("send", "Shop", "pay_quietly", 5).json
    assert (run["verdict"], run["checks"]["effects"]) == ("matched", "passed")
    assert "storage and ether are as predicted" in run["reason"]


def test_inner_call_gets_more_gas_than_geth_estimates(shop):
    run = shop.write("send", "Proxy", "attempt_quietly", shop.at("Helper"))
    assert (run.json["verdict"], shop.read("Helper", "finished")) == ("matched", 1)


def test_reverts_are_explained(shop):
    closed = shop.write("send", "Ledger", "close", 7)
    assert (closed.status, closed.json["reason"]) == (1, f'Closed("{WALLET.address}", 7)')
    assert "nothing to pay, at contracts/Shop.vy" in shop.write(*PAY[:-1], 0).err
    assert "return 100 // parts" in shop.run("call", "Ledger", "share", 0).err
    assert shop.broadcasts == []


def test_answers_that_a_batch_has_no_room_for_are_asked_for_again(shop):
    shop.restart("--rpc.batch-response-max-size", "500", "--rpc.batch-request-limit", "6")
    run = shop.write("send", "Shop", "reserve", "--value", "1gwei")
    assert (run.json["verdict"], run.json["inclusion"]) == ("matched", "proven"), run.err


@pytest.mark.parametrize(
    ("flags", "fees", "said", "advice", "remedy"),
    [
        (("--txpool.pricelimit", str(GWEI)), ("--tip", 0.5), "below minimum", "a higher --tip", 2),
        (("--rpc.txfeecap", "0.001"), ("--tip", 90), "exceeds the configured cap", "a lower", 1),
    ],
    ids=["too low", "too high"],
)
def test_fee_that_it_turns_down_is_explained_and_costs_no_nonce(
    shop, flags, fees, said, advice, remedy
):
    shop.restart(*flags)
    nonce, run = shop.nonce(), shop.write(*PAY, *fees)
    assert (run.status, run.json["sent"]) == (1, False)
    assert (said in run.err, advice in run.err) == (True, True), run.err
    assert (shop.write(*PAY, "--tip", remedy).json["verdict"], shop.nonce()) == (
        "matched",
        nonce + 1,
    )


@with_a_block_period
def test_least_replacement_that_shiftora_allows_is_the_least_that_the_pool_takes(shop, home):
    shop.stop_mining()
    shop.write(*PAY, "--tip", "1001wei", "--max-fee", 10, "--timeout", 0)
    too_low = {"maxPriorityFeePerGas": 1100, "maxFeePerGas": 11 * GWEI, "nonce": shop.nonce() - 1}
    with pytest.raises(AssertionError, match="replacement transaction underpriced"):
        shop.send(to=OTHER.address, **too_low)
    assert "at least" in shop.write("speed-up", "--tip", "1100wei", "--max-fee", 11).err
    faster = shop.write("speed-up", "--tip", "1102wei", "--max-fee", 11, "--timeout", 0)
    assert (faster.status, faster.json["sent"]) == (3, True), faster.err
    shop.resume_mining()
    run = shop.write(*PAY).json
    assert (run["verdict"], run["transaction_hash"]) == ("matched", faster.json["transaction_hash"])
    assert journal_entries(home) == []


@with_a_block_period
def test_write_that_the_pool_forgot_is_sent_again_as_it_was(shop):
    shop.stop_mining("--txpool.nolocals")
    first = shop.write(*PAY, "--timeout", 0).json["transaction_hash"]
    shop.restart()
    assert shop.rpc("eth_getTransactionByHash", first) is None
    run = shop.write(*PAY).json
    assert (run["verdict"], run["transaction_hash"], run["resumed"]) == ("matched", first, True)


@pytest.fixture
def still_indexing(tmp_path, monkeypatch):
    """geth's answer for an unknown hash until its index is whole, as on a chain with no block."""
    monkeypatch.setattr(node, "PAUSES", ())
    with closing(Geth(tmp_path / "new")) as geth, proxied(geth.start()) as proxy:
        run = GethNetwork(geth, proxy, tmp_path).run("verify", UNKNOWN_HASH, "--timeout", 0)
        assert (run.status, "indexing is in progress" in run.json["reason"]) == (3, True)
        request = {"id": 1, "method": "eth_getTransactionReceipt", "params": [UNKNOWN_HASH]}
        return {"error": proxy.ask_node(request | {"jsonrpc": "2.0"})["error"]}


@with_a_block_period
def test_write_is_refused_sent_and_sped_up_while_geth_is_indexing(shop, still_indexing):
    def or_indexing(_, forward):
        return answer if (answer := forward())["result"] else still_indexing

    shop.stop_mining("--txpool.pricelimit", "5")
    for method in ("eth_getTransactionReceipt", "eth_getTransactionByHash"):
        shop.proxy.on(method, or_indexing)
    refused = shop.write(*PAY, "--tip", "1wei")
    assert (refused.status, "below minimum" in refused.err) == (1, True), refused.err
    pending = shop.write(*PAY, "--tip", 1, "--timeout", 0).json
    assert (pending["reason"], pending["sent"]) == ("it is not mined yet", True)
    shop.proxy.on("eth_sendRawTransaction", lambda _, go: (go(), shop.resume_mining())[0])
    assert shop.write("speed-up", "--timeout", 10).json["verdict"] == "matched"


def test_without_old_state_an_index_or_debug_methods_old_evidence_still_passes(shop):
    assert "error" in shop.proxy.ask_node({"id": 1, "method": "debug_getRawHeader"})
    writes = [shop.write(*each).json for each in (("tiles", "reset"), ("tiles", "slide", 7), PAY)]
    shop.restart("--history.transactions", "20")
    shop.mine(KEPT_STATES + 2)
    until(lambda: shop.rpc("eth_getTransactionReceipt", writes[-1]["transaction_hash"]) is None)

    old = shop.run("call", "Shop", "paid", "--block", writes[-1]["block"])
    assert (old.status, "a node that keeps more history" in old.err) == (1, True), old.err
    files = [shop.manifest, Path("manifest-records"), *(write["record"] for write in writes)]
    checked = shop.run("verify", *files, "--strict")
    assert checked.status == 0, checked.out
    assert len(shop.run("history", WALLET.address).json["events"]) == 2
    assert shop.write("tiles", "slide", 8).json["verdict"] == "matched"


@with_a_block_period
def test_write_whose_nonce_was_taken_before_the_oldest_state_is_replaced(shop):
    shop.stop_mining()
    nonce = shop.nonce()
    shop.write(*PAY, "--timeout", 0)
    shop.send(to=OTHER.address, nonce=nonce)
    shop.resume_mining()
    shop.geth.period = 0
    shop.restart()
    shop.mine(KEPT_STATES + 2)
    run = shop.write(*PAY)
    assert (run.status, run.json["verdict"], shop.read("Shop", "paid")) == (1, "replaced", 0)
