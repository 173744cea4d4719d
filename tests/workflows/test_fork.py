"""The fork as a simulator: it agrees with py-evm, and the real node sees only a few reads."""

import json

import pytest
import requests

from shiftora.errors import NotKnownYet
from shiftora.evidence.creation import FACTORY, created_address
from shiftora.evidence.plan import Step
from shiftora.jsonrpc.server import serving
from shiftora.rpc.node import Node
from shiftora.rpc.relay import Relay
from shiftora.workflows.predict.forking import forked
from shiftora.workflows.predict.simulators import fork, local
from shiftora.workflows.predict.simulators.scenario import MUCH_LATER, NEXT, Scenario
from tests.support.network import OTHER, WALLET
from tests.support.proxy import HttpReply, error
from tests.support.simulating import call, snapshot_of, workshop

pytestmark = pytest.mark.usefixtures("with_anvil")

NEW, OLD = created_address(WALLET.address, 0), created_address(OTHER.address, 0)
NOTE = "note(uint256,uint256)"
GAS = 3_000_000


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

    by_fork = fork.simulate(snapshot, scenarios)

    for ours, theirs in zip(by_fork, local.simulate(snapshot, scenarios), strict=True):
        for run, other in zip(ours, theirs, strict=True):
            assert run._asdict() == other._asdict()
    runs = by_fork[0]
    assert [len(run.init_codes) for run in runs if run.created] == [1, 1, 2, 1, 2, 1, 1, 1]
    assert [answer is None for answer in runs[-1].answers] == [False, False, True]


def test_runs_end_at_the_first_failure_with_its_reason(chain):
    steps = [call(OLD, "look()"), call(OLD, "spawn_and_fail()"), call(OLD, "look()")]
    scenarios = [Scenario(steps, [GAS] * 3), Scenario(steps, [100] * 3)]
    (_, failed), (starved,) = fork.simulate(snapshot_of(chain.proxy.url), scenarios)
    assert b"undone" in failed.failure.data
    assert "gas" in starved.failure.said


def test_node_is_asked_for_each_thing_once_and_at_one_block(chain):
    steps = [workshop(), *(call(at, NOTE, n % 2, n) for n in range(30) for at in (NEW, OLD))]
    snapshot = snapshot_of(chain.proxy.url)
    chain.mine()
    chain.proxy.requests.clear()
    for timing in (NEXT, MUCH_LATER):
        fork.simulate(snapshot, [Scenario(steps, [GAS] * len(steps), timing)])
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
        fork.simulate(snapshot, [Scenario([call(OLD, NOTE, 1, 1)], [GAS])])


def test_fork_knows_only_a_relay_that_cannot_write(bare):
    relay = Relay(Node.at(f"{bare.proxy.url}/v2/the-providers-key"), 31337, 0)
    with forked(relay) as private:
        known = json.dumps(private.ask("anvil_nodeInfo"))
    assert "the-providers-key" not in known
    assert bare.proxy.url not in known
    for method in ("eth_sendRawTransaction", "anvil_mine"):
        assert relay.answer(method, ["0x01"])["error"]["message"] == f"{method} is not served"
        assert not bare.proxy.params(method)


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
