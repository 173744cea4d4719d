import pytest

from shiftora.devnode.embedded import execution
from shiftora.devnode.embedded.rpc import EmbeddedChain
from tests.devnode import traffic
from tests.devnode.traffic import DEV0, GWEI, STRANGER, Client, NodeError, word


def test_each_chain_has_its_own_genesis(node):
    other = Client(EmbeddedChain().handle)
    ours, theirs = (each("eth_getBlockByNumber", "earliest", False) for each in (node, other))
    assert ours["hash"] != theirs["hash"]


def test_every_tag_but_earliest_names_the_newest_block(node):
    newest = node.send()["blockHash"]
    for tag in ("latest", "pending", "safe", "finalized"):
        assert node("eth_getBlockByNumber", tag, False)["hash"] == newest
    genesis = node("eth_getBlockByNumber", "earliest", True)
    assert genesis["hash"] == node("eth_getBlockByHash", newest, False)["parentHash"]
    assert genesis["transactions"] == node("eth_getBlockReceipts", "earliest") == []


def test_what_does_not_exist_is_null(node):
    assert node("eth_getBlockByNumber", "0x1", False) is None
    for method in ("BlockByHash", "BlockReceipts", "TransactionByHash", "TransactionReceipt"):
        assert node(f"eth_get{method}", word(1)) is None


def test_a_call_reads_any_past_block_by_number_or_hash(node):
    store = node.deploy(traffic.STORE)
    receipts = {value: node.send(to=store, data=word(value)) for value in (5, 6, 7)}
    for value, receipt in receipts.items():
        number, block_hash = receipt["blockNumber"], receipt["blockHash"]
        by_hash = {"blockHash": block_hash, "requireCanonical": True}
        for block in (number, block_hash, {"blockNumber": number}, by_hash):
            assert node("eth_call", {"to": store}, block) == word(value)
    for block in ("0x5", {"blockHash": word(1)}):
        with pytest.raises(NodeError, match="header not found"):
            node("eth_call", {"to": store}, block)


def test_a_call_sees_the_chain_and_the_block_that_it_names(node):
    first, _ = node.send(), node.send()
    # Return CHAINID, NUMBER and BLOCKHASH(1).
    call = {"data": traffic.code("46 5f52 43 6020 52 6001 40 6040 52 6060 5f f3")}
    for block, number in (("latest", 2), ("pending", 3)):
        expected = word(1337) + word(number)[2:] + first["blockHash"][2:]
        assert node("eth_call", call, block) == expected


@pytest.mark.parametrize("field", ["input", "data"])
def test_an_unfunded_sender_can_call_and_estimate_and_leaves_no_trace(node, field):
    store = node.deploy(traffic.STORE)
    call = {"from": STRANGER, "to": store, field: word(1), "maxFeePerGas": hex(GWEI)}
    assert node("eth_call", call) == "0x"
    assert int(node("eth_estimateGas", call), 16) > 43_000
    node.send()
    assert node("eth_getStorageAt", store, "0x0") == word(0)
    assert node("eth_getTransactionCount", STRANGER) == "0x0"


def test_a_call_without_a_recipient_returns_the_runtime_code(node):
    call = {"input": traffic.init_code(traffic.LOGGER)}
    assert node("eth_call", call) == traffic.code(traffic.LOGGER)


@pytest.mark.parametrize("method", ["eth_call", "eth_estimateGas"])
@pytest.mark.parametrize("data", ["0x", "0xdeadbeef"])
def test_a_revert_has_code_3_and_its_data(node, method, data):
    with pytest.raises(NodeError, match=r"^execution reverted$") as caught:
        node(method, {"to": node.deploy(traffic.REVERTER), "data": data})
    assert (caught.value.code, caught.value.data) == (3, data)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        ({"data": "0x5b5f56", "gas": "0x10000"}, "out of gas"),
        ({"data": "0xfe"}, "execution failed: Invalid opcode"),
        ({"from": STRANGER, "to": STRANGER, "value": "0x1"}, "insufficient funds"),
    ],
)
def test_a_call_that_fails_without_reverting_says_why(node, call, reason):
    with pytest.raises(NodeError, match=reason) as caught:
        node("eth_call", call)
    assert (caught.value.code, caught.value.data) == (-32000, None)


@pytest.fixture
def runs(monkeypatch):
    counted, run = [], execution._run
    monkeypatch.setattr(execution, "_run", lambda *args: counted.append(1) or run(*args))
    return counted


def test_an_estimate_is_exact_in_two_runs_even_with_a_refund(node, runs):
    store = node.deploy(traffic.STORE)
    node.send(to=store, data=word(1))
    runs.clear()
    gas = int(node("eth_estimateGas", {"to": store, "data": word(0)}), 16)
    assert len(runs) == 2
    assert node.send(to=store, data=word(0), gas=gas - 1)["status"] == "0x0"
    assert node.send(to=store, data=word(0), gas=gas)["status"] == "0x1"


def test_an_estimate_honours_the_calldata_floor(node):
    assert node("eth_estimateGas", {"to": STRANGER, "data": "0x" + "ff" * 100}) == hex(25_000)


@pytest.mark.parametrize(
    ("runtime", "most_runs"),
    [
        pytest.param("5f5f55", 7, id="the stipend"),
        pytest.param(traffic.FORWARDER, 7, id="an inner call"),
        pytest.param("5a 620f4240 10 600c 57 5f5ffd 5b", 16, id="a demand for a million gas"),
    ],
)
def test_an_estimate_covers_gas_that_is_needed_but_not_spent(node, runs, runtime, most_runs):
    call = {"to": node.deploy(runtime), "data": word(node.deploy(traffic.STORE))}
    runs.clear()
    gas = int(node("eth_estimateGas", {"from": DEV0.address, **call}), 16)
    assert 2 < len(runs) <= most_runs
    assert node.send(**call, gas=gas * 63 // 64)["status"] == "0x0"
    assert node.send(**call, gas=gas)["status"] == "0x1"


def test_fee_history_runs_from_the_oldest_block_to_the_next_base_fee(node):
    node.send(maxPriorityFeePerGas=7)
    history, price = node("eth_feeHistory", 100, "latest", [25, 75]), node("eth_gasPrice")
    node.send()
    blocks = [node("eth_getBlockByNumber", hex(number), False) for number in range(3)]
    assert history == {
        "oldestBlock": "0x0",
        "baseFeePerGas": [block["baseFeePerGas"] for block in blocks],
        "gasUsedRatio": [0, 21_000 / 30_000_000],
        "reward": [["0x0", "0x0"], ["0x7", "0x7"]],
    }
    tip = int(node("eth_maxPriorityFeePerGas"), 16)
    assert int(price, 16) == int(blocks[2]["baseFeePerGas"], 16) + tip
    assert "reward" not in node("eth_feeHistory", "0x1", "0x1", None)


def test_logs_are_found_by_block_hash_and_never_past_the_head(node):
    logger = node.deploy(traffic.LOGGER)
    first, second = (node.send(to=logger, data=word(value)) for value in (1, 2))
    assert node("eth_getLogs", {"blockHash": first["blockHash"]}) == first["logs"]
    assert node("eth_getLogs", {"fromBlock": "0x3", "toBlock": hex(2**64)}) == second["logs"]
    assert node("eth_getLogs", {"fromBlock": "0x2", "toBlock": "0x2"}) == first["logs"]
    assert node("eth_getLogs", {"fromBlock": "0x4", "toBlock": "latest"}) == []
    assert node("eth_getLogs", {"topics": [None]}) == second["logs"][:1]
