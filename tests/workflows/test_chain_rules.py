"""A chain's own rules come before a simulator's."""

import pytest

from shiftora.errors import Refused
from shiftora.evidence.directory import Directory
from shiftora.evidence.plan import Step
from shiftora.workflows.predict.gas import enough_gas, gas_ceiling
from shiftora.workflows.predict.reverts import StepFails
from shiftora.workflows.predict.simulation import observe
from tests.support.network import network
from tests.support.proxy import error, result
from tests.support.simulating import snapshot_of

TARGET = "0x" + "b0" * 20
CALL = Step(TARGET, 0, b"")
ABOVE_THE_CAP = "0x6000623000005200"  # it pays about 19M for its memory


def observed(net, code, steps=(CALL,)):
    net.set_code(TARGET, code)
    net.mine()
    snapshot = snapshot_of(net.proxy.url)
    try:
        return snapshot, observe(snapshot, steps, gas_ceiling(snapshot))
    except StepFails as fails:
        raise fails.explained(snapshot, steps, []) from None


def changing_the_nodes_run(net, **fields):
    def changed(_params, forward):
        blocks = forward()["result"]
        blocks[-1]["calls"][0] |= fields
        return result(blocks)

    net.proxy.on("eth_simulateV1", changed)


def test_gas_cap_is_named_only_where_the_chain_has_one(bare, with_anvil):
    snapshot, found = observed(bare, ABOVE_THE_CAP)
    assert enough_gas(snapshot, found, [None])[0] > 2**24

    def capped(params, forward):
        return forward(params[0] | {"gas": hex(2**24)}, *params[1:])

    bare.proxy.on("eth_estimateGas", capped)
    with pytest.raises(StepFails, match="needs more than this chain's cap of 16,777,216 gas"):
        observed(bare, ABOVE_THE_CAP)


def test_cap_that_only_a_broadcast_shows_is_named_too(tmp_path):
    with network(tmp_path, "--hardfork", "osaka", "--enable-tx-gas-limit") as net:
        net.set_code(TARGET, ABOVE_THE_CAP)
        net.mine()
        run = net.write("send", TARGET, "burn()")
    assert (run.status, run.json["sent"], "--tip" in run.err) == (1, False, False)
    assert "needs more than this chain's cap of 16,777,216 gas" in run.err


def test_code_above_the_chains_limit_is_refused(bare, without_anvil):
    with pytest.raises(Refused, match="is 24,577 bytes; the limit is 24,576"):
        observed(bare, "0x", [Step(None, 0, bytes.fromhex("6160013df3"))])


def test_precompile_that_only_the_chain_has_is_noticed_with_no_log(bare, without_anvil):
    """It stores how much P256VERIFY returns."""

    def verified(params, forward):
        return result(f"0x{1:064x}") if int(params[0].get("to", "0"), 16) == 0x100 else forward()

    code = "0x60006000600060006101005afa503d60005500"
    observed(bare, code)
    bare.proxy.on("eth_call", verified)
    with pytest.raises(Refused, match=r"precompile at 0x0+100 answers otherwise"):
        observed(bare, code)


@pytest.mark.parametrize(
    ("code", "on_node", "words"),
    [
        ("0xfe", {"status": "0x1", "gasUsed": "0x6000"}, "fails in the simulation, and not on"),
        ("0x60206000a0", {"logs": []}, "logs other events"),
        ("0x60206000f3", {"returnData": f"0x{1:064x}"}, "returns another value"),
        ("0x00", {"status": "0x0", "returnData": "0x12345678"}, "on the node it reverts"),
    ],
)
def test_run_that_the_node_contradicts_is_no_prediction(bare, without_anvil, code, on_node, words):
    changing_the_nodes_run(bare, **on_node)
    with pytest.raises(Refused, match=f"step 1 cannot be predicted.*{words}") as raised:
        observed(bare, code)
    assert not isinstance(raised.value, StepFails)


def test_block_number_is_ethereums_where_the_chain_gives_that(bare, without_anvil):
    def write():
        (write,) = observed(bare, "0x4360005500")[1][0].expected(Directory(), ()).storage
        return write

    assert write().follows == "number"

    def number(params, forward):
        return forward() if "to" in params[0] else result(f"0x{20_000_000:064x}")

    bare.proxy.on("eth_call", number)
    stored = write()
    assert (stored.after, stored.follows, stored.approximate) == (20_000_001, None, True)


def test_node_that_refuses_a_raised_block_or_lowers_gas_in_silence(bare, without_anvil):
    """As reth does both."""
    limit, cap = snapshot_of(bare.proxy.url).head.gas_limit, 50_000_000

    def like_reth(params, forward):
        (block,) = params[0]["blockStateCalls"]
        if int(block["blockOverrides"]["gasLimit"], 16) > limit:
            return error("Client adjustable limit reached", -38026)
        call = block["calls"][0]
        call["gas"] = hex(min(int(call["gas"], 16), cap))
        return forward(*params)

    bare.proxy.on("eth_simulateV1", like_reth)
    fills = "0x6001600055600160015500"
    assert observed(bare, fills)[1][0].on_node.gas_used > 65_000
    cap = 40_000
    assert observed(bare, fills)[1][0].on_node is None


def test_replay_that_lacks_a_precompile_of_the_chain_does_not_count(bare, without_anvil):
    """The contract stores how much P256VERIFY returns, which no receipt shows."""

    def verified(params, forward):
        return result(f"0x{1:064x}") if int(params[0].get("to", "0"), 16) == 0x100 else forward()

    at = "0x" + "77" * 20
    bare.set_code(at, "0x60006000600060006101005afa503d60005500")
    record = bare.write("send", at, "run()").json["record"]
    bare.proxy.on("debug_traceTransaction", lambda *_: error("method not found", -32601))
    assert "effects" not in bare.run("verify", record).json["check_reasons"]
    bare.proxy.on("eth_call", verified)
    assert "its own word" in bare.run("verify", record).json["check_reasons"]["effects"]
