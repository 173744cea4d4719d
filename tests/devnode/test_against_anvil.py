"""The same signed traffic goes to the embedded chain and to anvil, and the answers must agree."""

import pytest

from shiftora.builds.registry import current_build
from shiftora.devnode.accounts import CHAIN_ID
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.games.game import Action
from tests.checks.games import SUDOKU, TILES
from tests.devnode import traffic
from tests.devnode.traffic import DEV0, DEV1, DEV2, STRANGER, Client, NodeError, sign, word
from tests.support.anvil import anvil

PUZZLE = "530070000600195000098000060800060003400803001700020006060000280000419005000080079"
# These follow from the genesis block and the clock, or from blobs, which only anvil carries.
OWN = {"blockHash", "blockTimestamp", "blobGasPrice", "baseFeePerBlobGas", "blobGasUsedRatio"}
OWN_IN_HEADER = {"hash", "parentHash", "stateRoot", "timestamp", "mixHash", "size"}


def play(node):
    """Every transaction type, both games, refunds, the calldata floor and each way to fail."""
    at = {
        name: node.deploy(getattr(traffic, name.upper()))
        for name in ("logger", "store", "reverter", "forwarder")
    }
    for game in (TILES, SUDOKU):
        deployed = node.send(to=None, data=current_build(game.contract).init_code, gas=3_000_000)
        at[game.name] = deployed["contractAddress"]
    node.send(0, value=10**18)
    node.send(0, to=at["logger"], data=word(1))
    node.send(1, to=at["store"], data=word(7), accessList=traffic.access_list(at["store"], 0, 1))
    node.send(2, DEV1, to=at["logger"], data=word(2), maxPriorityFeePerGas=5 * traffic.GWEI)
    node.send(to=at["store"], data=word(0))
    node.send(to=at["store"], data=word(9))
    node.send(to=at["store"], data=word(0) + "ff" * 200)  # a refund that dips under the floor
    node.send(data="0x" + "ff00" * 500)
    node.send(to=at["reverter"], data="0xdead")
    node.send(to=at["store"], data=word(3), gas=30_000)
    node.send(to=None, data="0xfe")
    node.send(to=at["forwarder"], data=word(at["logger"]))
    delegations = [traffic.delegation(DEV2, at["logger"]), traffic.delegation(DEV1, STRANGER, 99)]
    node.send(4, to=DEV2.address, data=word(4), authorizationList=delegations)
    node.send(4, to=at["reverter"], authorizationList=[traffic.delegation(DEV2, at["store"], 1)])
    for game, action in [
        (TILES, Action("reset")),
        (TILES, Action("slide", (7, 1, 0))),
        (TILES, Action("slide", (7, 1, 0))),
        (SUDOKU, Action("init_game", (list(map(int, PUZZLE)),))),
        (SUDOKU, Action("place", (0, 2, 4, 1, 0))),
    ]:
        node.send(to=at[game.name], data=game.calldata(action))
    return at


class Pair:
    def __init__(self, ours, theirs):
        self.ours, self.theirs = ours, theirs
        self.at = play(ours)
        assert play(theirs) == self.at
        self.blocks = [hex(number + 1) for number in range(int(ours("eth_blockNumber"), 16))]

    def agree(self, method, *params):
        answer = without(OWN, self.ours(method, *params))
        assert answer == without(OWN, self.theirs(method, *params))
        return answer

    def refusals(self, method, *params):
        for node in (self.ours, self.theirs):
            with pytest.raises(NodeError) as caught:
                node(method, *params)
            yield caught.value


def without(keys, value):
    if isinstance(value, dict):
        return {key: without(keys, item) for key, item in value.items() if key not in keys}
    return [without(keys, item) for item in value] if isinstance(value, list) else value


@pytest.fixture(scope="module")
def pair():
    # anvil gives block 1 the base fee of genesis, where EIP-1559 lowers it by an eighth.
    with anvil("--chain-id", str(CHAIN_ID), "--base-fee", "875000000") as url:
        yield Pair(Client(EmbeddedChain().handle), Client.at(url))


@pytest.mark.parametrize(
    "method", ["eth_chainId", "net_version", "eth_blockNumber", "eth_accounts", "eth_syncing"]
)
def test_facts_about_the_node_agree(pair, method):
    pair.agree(method)


def test_receipts_and_transactions_agree(pair):
    statuses = ""
    for block in pair.blocks:
        (receipt,) = pair.agree("eth_getBlockReceipts", block)
        assert pair.agree("eth_getTransactionReceipt", receipt["transactionHash"]) == receipt
        pair.agree("eth_getTransactionByHash", receipt["transactionHash"])
        statuses += receipt["status"][2:]
    assert statuses == "111111" + "11111111" + "000" + "110" + "11011"


@pytest.mark.parametrize("full", [False, True])
def test_blocks_agree_down_to_their_roots(pair, full):
    for block in pair.blocks:
        ours, theirs = (n("eth_getBlockByNumber", block, full) for n in (pair.ours, pair.theirs))
        assert without(OWN, ours["transactions"]) == without(OWN, theirs["transactions"])
        apart = OWN | OWN_IN_HEADER | {"totalDifficulty"}
        assert without(apart, ours) == without(apart, theirs)


def test_state_agrees_at_every_block(pair):
    for block in ["earliest", *pair.blocks, "latest", "pending"]:
        for address in (DEV0.address, DEV1.address, STRANGER, "0x" + "00" * 20):
            pair.agree("eth_getBalance", address, block)
        pair.agree("eth_getTransactionCount", DEV2.address, block)
        pair.agree("eth_getCode", DEV2.address, block)
        pair.agree("eth_getStorageAt", pair.at["store"], "0x0", block)
        pair.agree("eth_call", {"to": pair.at["store"]}, block)


def test_calls_to_the_games_agree(pair):
    for game in (TILES, SUDOKU):
        call = {
            "to": pair.at[game.name],
            "input": "0x" + game.getter.calldata([DEV0.address]).hex(),
        }
        state = game.decode_state(bytes.fromhex(pair.agree("eth_call", call, "latest")[2:]))
        assert (state.round, state.moves) == (1, 1)


def test_a_refusal_has_the_same_code_reason_and_data(pair):
    stale = "0x" + TILES.calldata(Action("slide", (8, 1, 0))).hex()
    call = {"from": DEV0.address, "to": pair.at["tiles"], "data": stale}
    for method in ("eth_call", "eth_estimateGas"):
        ours, theirs = pair.refusals(method, call, "latest")
        assert (ours.code, ours.data) == (theirs.code, theirs.data)
        assert str(ours) == str(theirs) == "execution reverted: tiles: stale state"


def simulated(pair, call, block="latest"):
    request = {"blockStateCalls": [{"calls": [{"from": DEV0.address, **call}]}]}
    (ours,), (theirs,) = (n("eth_simulateV1", request, block) for n in (pair.ours, pair.theirs))
    assert ours.keys() >= theirs.keys() - {"totalDifficulty"}
    # anvil numbers the simulated block as the one that was named, and geth as the one after it.
    assert int(ours["number"], 16) == int(theirs["number"], 16) + 1
    apart = OWN | {"transactionHash", "blockNumber"}
    return [without(apart, *block["calls"]) for block in (ours, theirs)]


def test_simulations_agree_and_change_nothing(pair):
    slide = "0x" + TILES.calldata(Action("slide", (8, 1, 1))).hex()
    logs = []
    for call in [
        {"to": pair.at["tiles"], "data": slide},
        {"to": pair.at["tiles"], "data": slide},
        {"to": pair.at["forwarder"], "input": word(pair.at["logger"])},
        {"to": pair.at["store"], "data": word(5)},
        {"to": pair.at["store"]},
        {"to": STRANGER, "value": "0x1"},
    ]:
        ours, theirs = simulated(pair, call)
        assert (ours, ours["status"]) == (theirs, "0x1")
        logs.append(len(ours["logs"]))
    assert logs == [1, 1, 2, 0, 0, 0]
    assert pair.agree("eth_blockNumber") == pair.blocks[-1]


def test_a_simulation_may_follow_a_past_block(pair):
    ours, theirs = simulated(pair, {"to": pair.at["store"]}, "0x9")
    assert (ours, ours["returnData"]) == (theirs, word(7))


def test_a_failed_simulation_is_a_result_with_an_error(pair):
    stale = "0x" + TILES.calldata(Action("slide", (8, 1, 0))).hex()
    ours, theirs = simulated(pair, {"to": pair.at["tiles"], "data": stale})
    assert without({"error"}, ours) == without({"error"}, theirs)
    # anvil words its errors in its own way; these are geth's codes.
    reason = "execution reverted: tiles: stale state"
    assert ours["error"] == {"code": 3, "message": reason, "data": theirs["returnData"]}
    ours, theirs = simulated(pair, {"to": pair.at["store"], "data": word(5), "gas": hex(22_000)})
    assert without({"error"}, ours) == without({"error"}, theirs)
    assert (ours["status"], ours["error"]["code"]) == ("0x0", -32015)


@pytest.mark.parametrize(
    "simulation",
    [
        {"blockStateCalls": []},
        {"blockStateCalls": [{"calls": [{}, {}]}]},
        {"blockStateCalls": [{"calls": [{}]}, {}]},
        {"blockStateCalls": [{"calls": [{}], "stateOverrides": {STRANGER: {"nonce": "0x1"}}}]},
        {"blockStateCalls": [{"calls": [{}]}], "validation": True},
    ],
)
def test_a_simulation_of_more_than_one_plain_call_is_refused(node, simulation):
    with pytest.raises(NodeError, match="simulates one call, with no overrides"):
        node("eth_simulateV1", simulation)


def test_estimates_agree(pair):
    place = "0x" + SUDOKU.calldata(Action("place", (0, 3, 6, 1, 1))).hex()
    for call in [
        {"to": STRANGER, "value": "0x1"},
        {"to": STRANGER, "data": "0x" + "ff" * 300},
        {"to": pair.at["sudoku"], "data": place},
        {"to": pair.at["store"], "data": word(5), "accessList": traffic.access_list(STRANGER, 1)},
        {"data": "0x" + current_build("ShiftoraTiles").init_code.hex()},
    ]:
        pair.agree("eth_estimateGas", {"from": DEV0.address, **call})


def test_logs_agree(pair):
    logger, sender = pair.at["logger"], word(DEV0.address)
    counts = [
        len(pair.agree("eth_getLogs", {"fromBlock": "0x0", **query}))
        for query in [
            {},
            {"address": logger},
            {"address": [logger, pair.at["tiles"]]},
            {"topics": [sender]},
            {"topics": [None, sender]},
            {"topics": [[sender, word(DEV1.address)], [word(1), word(2)]]},
            {"fromBlock": "0x8", "toBlock": "0x9"},
            {"fromBlock": "latest"},
            {"address": STRANGER},
        ]
    ]
    assert counts == [12, 6, 8, 2, 4, 2, 2, 1, 0]


def test_fee_history_agrees(pair):
    pair.agree("eth_feeHistory", hex(len(pair.blocks)), "latest", [10, 50.5, 90])
    pair.agree("eth_feeHistory", "0x1", pair.blocks[-1], [50])


@pytest.mark.parametrize(
    "fields",
    [
        {"chainId": 1},
        {"nonce": 0},
        {"gas": 20_999},
        {"gas": 30_000_001},
        {"value": 10**23},
        {"maxFeePerGas": 1, "maxPriorityFeePerGas": 1},
        {"maxPriorityFeePerGas": 10**10},
    ],
    ids=lambda fields: "-".join(fields),
)
def test_neither_mines_an_invalid_transaction(pair, fields):
    raw = sign(**{"nonce": pair.ours.nonce(), **fields})
    assert len(list(pair.refusals("eth_sendRawTransaction", raw))) == 2
    assert pair.agree("eth_blockNumber") == pair.blocks[-1]
