"""The fork as a simulator: it agrees with py-evm, and the real node sees only a few reads."""

import json

import pytest
import requests

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.creation import FACTORY, created_address
from shiftora.evidence.effects import BlockTime
from shiftora.evidence.plan import Step
from shiftora.jsonrpc.server import serving
from shiftora.rpc.node import Node, Pruned
from shiftora.rpc.relay import Relay
from shiftora.workflows.predict.forking import Fork, forked
from shiftora.workflows.predict.simulators import fork, local
from shiftora.workflows.predict.simulators.scenario import (
    MUCH_LATER,
    NEXT,
    Scenario,
    SimulatedBlock,
)
from tests.support.network import OTHER, WALLET
from tests.support.proxy import HttpReply, error
from tests.support.simulating import call, snapshot_of, workshop

pytestmark = pytest.mark.usefixtures("with_anvil")

NEW, OLD = created_address(WALLET.address, 0), created_address(OTHER.address, 0)
ANY_BLOCK = SimulatedBlock(BlockTime(1, 1), 0, 0, bytes(32), bytes(20), 30_000_000)
NOTE = "note(uint256,uint256)"
GAS = 3_000_000


def simulate(simulator, snapshot, scenarios):
    with simulator.tracer(snapshot) as run:
        return list(map(run, scenarios))


def fields(run):
    """py-evm calls either kind of creation CREATE, and nothing reads which it was."""
    frames = [frame._replace(kind=frame.kind.removesuffix("2")) for frame in run.frames]
    return run._replace(frames=frames)._asdict()


@pytest.fixture
def chain(bare):
    """With a workshop that already holds a note."""
    bare.send(OTHER, data=workshop().data)
    bare.send(OTHER, to=OLD, data=call(OLD, NOTE, 1, 9).data)
    return bare


@pytest.mark.filterwarnings("ignore:SELFDESTRUCT")
def test_fork_and_py_evm_agree_on_every_field(chain):
    steps = [workshop(), Step(FACTORY, 0, bytes(32) + workshop().data)]
    for at in (NEW, OLD):
        steps += [call(at, NOTE, n % 3, n % 4, value=n) for n in range(20)]
        steps += [call(at, "clear(uint256)", 1), call(at, NOTE, 1, 5), call(at, "look()")]
        steps += [call(at, "spawn(uint256)", 2), call(at, "spawn(uint256)", 1)]
        steps += [call(at, "pay_out(address)", OTHER.address), call(at, NOTE, 0, 0)]
    steps += [Step(None, 1, bytes.fromhex("33ff")), workshop()]  # one destroys itself at once
    views = [call(NEW, "total()"), call(OLD, "total()"), call(NEW, "refusing()")]
    scenarios = [Scenario(steps, [GAS] * len(steps), each, views) for each in (NEXT, MUCH_LATER)]
    snapshot = snapshot_of(chain.proxy.url)

    by_fork = simulate(fork, snapshot, scenarios)

    for ours, theirs in zip(by_fork, simulate(local, snapshot, scenarios), strict=True):
        for run, other in zip(ours, theirs, strict=True):
            assert fields(run) == fields(other)
    runs = by_fork[0]
    assert [len(run.init_codes) for run in runs if run.created] == [1, 1, 2, 1, 2, 1, 1, 1]
    assert [answer is None for answer in runs[-1].answers] == [False, False, True]


def test_runs_end_at_the_first_failure_with_its_reason(chain):
    steps = [call(OLD, "look()"), call(OLD, "spawn_and_fail()"), call(OLD, "look()")]
    scenarios = [Scenario(steps, [GAS] * 3), Scenario(steps, [100] * 3)]
    (_, failed), (starved,) = simulate(fork, snapshot_of(chain.proxy.url), scenarios)
    assert b"undone" in failed.failure.data
    assert "gas" in starved.failure.said


def test_node_is_asked_for_each_thing_once_and_at_one_block(chain):
    steps = [workshop(), *(call(at, NOTE, n % 2, n) for n in range(30) for at in (NEW, OLD))]
    snapshot = snapshot_of(chain.proxy.url)
    chain.mine()
    chain.proxy.requests.clear()
    for timing in (NEXT, MUCH_LATER):
        simulate(fork, snapshot, [Scenario(steps, [GAS] * len(steps), timing)])
    asked = [json.dumps([each["method"], each["params"]]) for each in chain.proxy.requests]
    assert len(asked) == len(set(asked)) <= 15
    reads = chain.proxy.params("eth_getCode") + chain.proxy.params("eth_getStorageAt")
    assert {params[-1] for params in reads} == {hex(snapshot.head.number)}


def test_read_that_fails_is_the_nodes_fault_and_no_revert(chain):
    def unavailable(*_):
        raise HttpReply(503)

    snapshot = snapshot_of(chain.proxy.url)
    chain.proxy.on("eth_getStorageAt", unavailable)
    with pytest.raises(NotKnownYet, match="did not answer eth_getStorageAt"):
        simulate(fork, snapshot, [Scenario([call(OLD, NOTE, 1, 1)], [GAS])])


def test_fork_knows_only_a_relay_that_cannot_write(bare):
    relay = Relay(Node.at(f"{bare.proxy.url}/v2/the-providers-key"), 31337, 0)
    with forked(relay) as private:
        known = json.dumps(private.ask("anvil_nodeInfo"))
    assert "the-providers-key" not in known
    assert bare.proxy.url not in known
    for method in ("eth_sendRawTransaction", "anvil_mine", "anvil_nodeInfo", "anvil_metadata"):
        assert relay.answer(method, ["0x01"]) == error(f"{method} is not served", -32601)
        assert not bare.proxy.params(method)


def test_relay_reads_state_by_a_blocks_hash_as_foundry_1_8_asks(chain):
    block = chain.rpc("eth_getBlockByNumber", "latest", False)
    number, hash_ = block["number"], block["hash"]
    reads = {
        method: [OLD] for method in ("eth_getBalance", "eth_getTransactionCount", "eth_getCode")
    }
    reads["eth_getStorageAt"] = [OLD, "0x0"]
    relay = Relay(Node.at(chain.proxy.url), 31337, int(number, 16))
    chain.send(OTHER, to=OLD, value=5, data=call(OLD, NOTE, 2, 4).data)
    for name in ({"blockHash": hash_, "requireCanonical": False}, hash_, {"blockNumber": number}):
        for method, params in reads.items():
            expected = chain.rpc(method, *params, number)
            assert relay.answer(method, [*params, name]) == {"result": expected}
            assert chain.proxy.params(method)[-1][-1] == number  # some nodes take no hash
    assert relay.answer(
        "eth_getCode", [OLD, chain.rpc("eth_getBlockByNumber", "0x0", False)["hash"]]
    ) == {"result": "0x"}
    relay.require_no_fault()


@pytest.mark.parametrize(
    ("block", "words"), [("0x" + "ab" * 32, "has no block"), ({"new": 1}, "in a way that")]
)
def test_block_that_the_relay_cannot_find_is_a_fault(bare, block, words):
    relay = Relay(Node.at(bare.proxy.url), 31337, 0)
    assert relay.answer("eth_getCode", [OLD, block])["error"]["code"] == -32603
    with pytest.raises(Refused, match=words):
        relay.require_no_fault()


@pytest.mark.parametrize("code", [-32603, -32000, -32001, -32602])
def test_fault_of_anvil_is_no_revert(bare, code):
    def broken(batch):
        return [error("database error", code) | {"id": each["id"]} for each in batch]

    engine = fork.ForkEngine(Fork(broken, Relay(Node.at(bare.proxy.url), 31337, 0)))
    with pytest.raises(Refused, match=r"the anvil fork refused .*database error"):
        engine.run({"to": OLD}, ANY_BLOCK)
    with pytest.raises(Refused, match=r"the anvil fork refused .*database error"):
        engine.answers([call(OLD, "total()")], ANY_BLOCK)


@pytest.mark.parametrize("code", ["0xfe", "0x5b5f56", "0x50"])  # invalid, endless, stack underflow
def test_view_that_halts_has_no_answer(bare, code):
    bare.set_code(OLD, code)
    with forked(snapshot_of(bare.proxy.url).relay) as private:
        assert fork.ForkEngine(private).answers([call(OLD, "total()")], ANY_BLOCK) == [None]


def test_state_that_the_node_has_dropped_since_is_named_as_the_cause(chain, monkeypatch):
    monkeypatch.setattr("shiftora.rpc.node.PAUSES", ())
    snapshot = snapshot_of(chain.proxy.url)
    chain.mine(20)
    chain.proxy.on("eth_getStorageAt", lambda *_: error("missing trie node 12ab (path )"))
    with pytest.raises(Pruned, match=f"no longer has the state of block {snapshot.head.number},"):
        simulate(fork, snapshot, [Scenario([call(OLD, NOTE, 1, 1)], [GAS])])


def test_relay_answers_no_web_page_and_no_other_path():
    def status(url, **headers):
        return requests.post(url, json={"id": 1, "method": "m"}, headers=headers).status_code

    with serving(lambda *_: {"result": 1}) as url:
        assert status(url) == 200
        assert status(url, Origin="https://site.example") == 403
        assert status(url.rpartition("/")[0]) == 403


def test_gas_is_priced_on_a_fork_where_the_node_cannot_simulate(shop):
    shop.proxy.on("eth_simulateV1", lambda *_: error("Method not found", -32601))
    assert shop.write("send", "Shop", "pay", OTHER.address, 4).json["verdict"] == "matched"
