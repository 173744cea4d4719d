from concurrent.futures import ThreadPoolExecutor

import pytest
import rlp
from eth_account import Account
from eth_keys.constants import SECPK1_N
from eth_utils import keccak

from shiftora.devnode.accounts import DEVELOPMENT_ACCOUNTS
from tests.devnode import traffic
from tests.devnode.traffic import DEV0, DEV1, GWEI, STRANGER, NodeError, sign, word


def edited(raw, changes):
    """A typed transaction with some of its RLP items replaced."""
    items = rlp.decode(bytes.fromhex(raw[4:]))
    for index, change in changes.items():
        items[index] = change(int.from_bytes(items[index])) if callable(change) else change
    return raw[:4] + rlp.encode(items).hex()


def set_code(**fields):
    return sign(4, authorizationList=[traffic.delegation(DEV1, STRANGER)], **fields)


def refused(node, reason, method, *params):
    before = node("eth_getBlockByNumber", "latest", False)
    with pytest.raises(NodeError, match=reason):
        node(method, *params)
    assert node("eth_getBlockByNumber", "latest", False) == before


def test_each_development_key_opens_its_funded_address(node):
    assert [account.label for account in DEVELOPMENT_ACCOUNTS] == [f"dev{n}" for n in range(10)]
    for account in DEVELOPMENT_ACCOUNTS:
        assert Account.from_key(account.key).address == account.address
        assert int(node("eth_getBalance", account.address, "earliest"), 16) == 10**22


@pytest.mark.parametrize("chain_id", [1, 1336, 31337])
def test_a_transaction_signed_for_another_chain_is_refused(node, chain_id):
    signed = [sign(kind, chainId=chain_id) for kind in (0, 1, 2)]
    for raw in [*signed, set_code(chainId=chain_id)]:
        refused(node, "invalid chain id", "eth_sendRawTransaction", raw)


REFUSALS = {
    "only replay-protected": lambda: sign(0, chainId=None),
    "invalid chain id": lambda: edited(sign(), {0: 0}),
    "nonce too high: next nonce 0, tx nonce 1": lambda: sign(nonce=1),
    "intrinsic gas too low: have 20999, want 21000": lambda: sign(gas=20_999),
    "intrinsic gas too low: have 53135, want 53136": lambda: sign(
        to=None, data=bytes(33), gas=53_135
    ),
    "floor data gas cost: have 24999, want 25000": lambda: sign(data=b"\xff" * 100, gas=24_999),
    "exceeds block gas limit": lambda: sign(gas=30_000_001),
    "less than block base fee": lambda: sign(0, gasPrice=GWEI * 7 // 8 - 1),
    "higher than max fee": lambda: sign(maxPriorityFeePerGas=5 * GWEI + 1),
    "insufficient funds": lambda: sign(gas=21_000, value=10**22 - 21_000 * 5 * GWEI + 1),
    "max initcode size": lambda: sign(to=None, data=bytes(49_153), gas=10**6),
    "oversized data": lambda: sign(data=bytes(128 * 1024), gas=10**7),
    "carries no blobs": lambda: "0x03c0",
    "invalid sender: the": lambda: edited(
        sign(), {-3: lambda v: 1 - v, -1: lambda s: SECPK1_N - s}
    ),
    "signature is not valid": lambda: edited(sign(), {-3: 2}),
    "is not valid": lambda: edited(sign(), {-2: 0}),
    "at least one authorization": lambda: edited(set_code(), {9: []}),
    "needs a recipient": lambda: edited(set_code(), {5: b""}),
    "out of range": lambda: edited(set_code(), {9: [[1, bytes(20), 2**64, 0, 1, 1]]}),
    "more than 256 bits": lambda: edited(sign(), {6: 2**20_000}),
    "not a signed transaction": lambda: sign()[:-2],
    "of type 0, 1, 2 or 4": lambda: "0x7ec0",
    "the bytes are not": lambda: "0x",
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_an_invalid_transaction_is_refused_and_changes_nothing(node, reason):
    refused(node, reason, "eth_sendRawTransaction", REFUSALS[reason]())
    assert node.send()["blockNumber"] == "0x1"


@pytest.mark.parametrize(
    "fields",
    [
        {"data": b"\xff" * 100, "gas": 25_000},
        {"gas": 21_000, "value": 10**22 - 21_000 * 5 * GWEI},
        {"gas": 30_000_000},
        {"maxFeePerGas": GWEI * 7 // 8, "maxPriorityFeePerGas": GWEI * 7 // 8},
        {"to": None, "data": bytes(49_152), "gas": 10**6},
    ],
    ids=["floor", "balance", "gas limit", "base fee", "init code"],
)
def test_a_transaction_right_at_a_limit_is_mined(node, fields):
    assert node.send(**fields)["status"] == "0x1"


def test_a_transaction_is_mined_only_once(node):
    raw = sign()
    assert node("eth_sendRawTransaction", raw) == "0x" + keccak(hexstr=raw).hex()
    refused(node, "nonce too low", "eth_sendRawTransaction", raw)


def test_a_receipt_has_a_bloom_and_numbers_its_logs_through_the_block(node):
    logger = node.deploy(traffic.LOGGER)
    receipt = node.send(to=logger, data=word(1))
    block = node("eth_getBlockByHash", receipt["blockHash"], False)
    assert block["transactions"] == [receipt["transactionHash"]]
    assert [log["logIndex"] for log in receipt["logs"]] == ["0x0", "0x1"]
    assert receipt["logsBloom"] == block["logsBloom"] != "0x" + "00" * 256


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        ({}, "0x2"),
        ({"maxFeePerGas": hex(GWEI * 9 // 10), "gasPrice": None}, "0x2"),
        ({"maxPriorityFeePerGas": hex(50 * GWEI)}, "0x2"),
        ({"type": "0x0"}, "0x0"),
        ({"gasPrice": hex(2 * GWEI), "gas": "0x10000", "nonce": "0x0", "chainId": "0x539"}, "0x0"),
        ({"gasPrice": hex(2 * GWEI), "accessList": traffic.access_list(STRANGER, 1)}, "0x1"),
    ],
)
def test_the_node_fills_in_and_signs_for_a_development_account(node, fields, kind):
    request = {"from": DEV1.address, "to": STRANGER, "value": "0x5", "input": "0x01", **fields}
    transaction = node("eth_getTransactionByHash", node("eth_sendTransaction", request))
    assert (transaction["type"], transaction["from"]) == (kind, DEV1.address.lower())
    assert all(transaction[name] == value for name, value in fields.items() if name[:3] == "max")
    assert node("eth_getBalance", STRANGER, "latest") == "0x5"


def test_the_node_signs_a_delegation_transaction(node):
    signed = traffic.delegation(DEV1, STRANGER)
    numbers = {
        "chainId": 1337,
        "nonce": 0,
        "yParity": signed.y_parity,
        "r": signed.r,
        "s": signed.s,
    }
    entry = {"address": STRANGER} | {name: hex(value) for name, value in numbers.items()}
    node(
        "eth_sendTransaction", {"from": DEV0.address, "to": STRANGER, "authorizationList": [entry]}
    )
    assert node("eth_getCode", DEV1.address, "latest") == "0xef0100" + STRANGER[2:]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"from": STRANGER}, "unknown account"),
        ({"chainId": "0x1"}, "invalid chain id"),
        ({"gasPrice": "0x1", "maxFeePerGas": "0x1"}, "do not fit one transaction"),
        ({"type": "0x3"}, "do not fit one transaction"),
        ({"type": "0x4"}, "at least one authorization"),
        ({"gas": "0x1"}, "intrinsic gas too low"),
        ({"gas": "0x1", "type": "0x0"}, "intrinsic gas too low"),
        ({"gas": hex(2**200)}, "exceeds block gas limit"),
        ({"nonce": hex(2**200), "type": "0x0"}, "nonce too high"),
        ({"to": None, "data": "0x5f5ffd"}, "execution reverted"),
    ],
)
def test_the_node_refuses_to_sign_a_bad_request(node, fields, reason):
    refused(node, reason, "eth_sendTransaction", {"from": DEV0.address, "to": STRANGER, **fields})


def test_sends_from_many_threads_each_get_a_block(node):
    request = {"from": DEV0.address, "to": STRANGER, "value": "0x1"}
    with ThreadPoolExecutor(8) as pool:
        hashes = set(pool.map(lambda _: node("eth_sendTransaction", request), range(24)))
    assert len(hashes) == node.nonce() == int(node("eth_getBalance", STRANGER), 16) == 24
