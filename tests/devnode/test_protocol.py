import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shiftora.devnode.accounts import CLIENT_PREFIX
from shiftora.devnode.embedded import execution
from shiftora.devnode.embedded.methods import Methods
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.jsonrpc import MAX_BATCH
from tests.devnode.traffic import DEV0, STRANGER, NodeError, request, sign, word


def test_the_accounts_import_without_the_evm():
    script = "import sys, shiftora.devnode.accounts; print('eth' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_the_node_names_itself_and_its_deployment(chain, node):
    assert node("web3_clientVersion").startswith(CLIENT_PREFIX)
    assert node("shiftora_deployment") is None
    chain.deployment = {"chain_id": 1337}
    assert node("shiftora_deployment") == {"chain_id": 1337}


def test_a_batch_is_answered_in_order_and_survives_a_bad_member(chain):
    notification = {"jsonrpc": "2.0", "method": "eth_sendRawTransaction", "params": [sign()]}
    last = {"jsonrpc": "2.0", "id": "last", "method": "eth_blockNumber"}
    unknown, invalid, number = chain.handle([request("_state"), 7, notification, last])
    assert (unknown["id"], unknown["error"]["code"]) == (1, -32601)
    assert (invalid["id"], invalid["error"]["code"]) == (None, -32600)
    assert number == {"jsonrpc": "2.0", "id": "last", "result": "0x1"}
    assert chain.handle(notification) is chain.handle([notification]) is None


@pytest.mark.parametrize(
    "payload",
    [
        None,
        [],
        [request("eth_chainId")] * (MAX_BATCH + 1),
        {"id": 1, "method": "eth_chainId"},
        {"jsonrpc": "2.0", "id": 1, "method": 5},
        {"jsonrpc": "2.0", "id": [], "method": "eth_chainId"},
    ],
)
def test_what_is_not_a_request_is_an_invalid_request(chain, payload):
    assert chain.handle(payload)["error"]["code"] == -32600


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (["eth_getBalance"], r"eth_getBalance takes \[address, block\]"),
        (["eth_call", {}, "latest", {STRANGER: {}}], r"eth_call takes \[call, block\]"),
        (["eth_getBalance", "0x12"], "address must be 20 bytes"),
        (["eth_getBalance", STRANGER, "newest"], "not a tag must be a hex number"),
        (["eth_getBalance", STRANGER, -1], "must be a hex number"),
        (["eth_getBalance", STRANGER, {}], "either blockHash or blockNumber"),
        (["eth_getBlockByNumber", "latest", "yes"], "true or false"),
        (["eth_getStorageAt", STRANGER, hex(2**256)], "at most 256 bits"),
        (["eth_call", {"data": "0x123"}], "even number of hex digits"),
        (["eth_call", {"data": "0x12", "input": "0x34"}], "both set, and differ"),
        (["eth_call", {"blobVersionedHashes": []}], "no blobs"),
        (["eth_getLogs", {"fromBlock": "0x2", "toBlock": "0x1"}], "fromBlock is after toBlock"),
        (["eth_getLogs", {"blockHash": word(1), "toBlock": "0x1"}], "cannot go with"),
        (["eth_getLogs", {"topics": [None] * 5}], "at most four topics"),
        (["eth_feeHistory", 1, "latest", [60, 50]], "must rise"),
        (["eth_feeHistory", 1, "latest", [50] * 101], "at most 100"),
        (["eth_feeHistory", 1, "latest", [101]], "from 0 to 100"),
    ],
)
def test_bad_parameters_are_named(node, call, reason):
    with pytest.raises(NodeError, match=reason) as caught:
        node(*call)
    assert caught.value.code == -32602


def test_parameters_by_name_are_refused(chain):
    error = chain.handle({**request("eth_getBalance"), "params": {STRANGER: 1}})["error"]
    assert error == {"code": -32602, "message": "invalid params: params must be a list"}


def test_a_fault_in_the_evm_costs_only_that_request(node, monkeypatch):
    monkeypatch.setattr(execution, "call", lambda *_: 1 / 0)
    with pytest.raises(NodeError, match="ZeroDivisionError") as caught:
        node("eth_call", {})
    assert caught.value.code == -32603
    assert node.send()["status"] == "0x1"


KEYS = """from to gas value data input nonce type chainId gasPrice maxFeePerGas accessList
authorizationList address storageKeys topics fromBlock toBlock blockHash blockNumber"""
LEAVES = [None, True, 0, -1, 0.5, 2**256, "", "0x", "0x0", "0x4", "latest", word(1), DEV0.address]
VALUES = st.recursive(
    st.sampled_from(LEAVES),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=5,
)


def test_no_parameters_cause_an_internal_error():
    chain = EmbeddedChain()

    @settings(max_examples=200)
    @given(st.lists(VALUES, min_size=1, max_size=3))
    def check(params):
        if isinstance(params[0], dict):
            params = [{"from": DEV0.address, **params[0]}, *params[1:]]
        batch = [request(name, *params) for name in vars(Methods) if name.startswith("eth_")]
        for response in chain.handle(batch):
            assert "result" in response or response["error"]["code"] != -32603

    check()
