"""The JSON-RPC calls that Shiftora makes. Each reads its result into a typed value."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.evidence.document import checksummed
from shiftora.evidence.facts import (
    Header,
    Json,
    Receipt,
    Transaction,
    account_topic,
    hash_from,
    quantity,
)
from shiftora.evidence.plan import Step
from shiftora.rpc.http import TransientError
from shiftora.rpc.node import Call


class Head(NamedTuple):
    number: int
    timestamp: int
    base_fee: int | None
    gas_limit: int


class FullBlock(NamedTuple):
    header: Header
    transactions: list[Transaction]


class MinedLog(NamedTuple):
    block: int
    transaction_index: int
    log_index: int
    """Within the block on most nodes, and within the transaction on some."""
    transaction_hash: str
    address: str
    topics: tuple[bytes, ...]
    data: bytes


def chain_id() -> Call[int]:
    return Call("eth_chainId", (), quantity)


def client_version() -> Call[str]:
    return Call("web3_clientVersion", (), str)


def head(at_least: int = 0) -> Call[Head]:
    def parse(block: Json) -> Head:
        number, base_fee = quantity(block["number"]), block.get("baseFeePerGas")
        if number < at_least:
            raise TransientError(f"it is at block {number}, behind block {at_least}")
        base_fee = None if base_fee is None else quantity(base_fee)
        return Head(number, quantity(block["timestamp"]), base_fee, quantity(block["gasLimit"]))

    return Call("eth_getBlockByNumber", ("latest", False), parse)


def header(number: int) -> Call[Header]:
    """A block with only the hashes of its transactions."""
    return Call("eth_getBlockByNumber", (hex(number), False), Header.from_json)


def bare_header(number: int) -> Call[Header]:
    """A node that has pruned old blocks keeps their headers, and some serve those on their own."""
    return Call("eth_getHeaderByNumber", (hex(number),), Header.from_json)


def block_hash(number: int) -> Call[str]:
    return Call("eth_getBlockByNumber", (hex(number), False), lambda it: hash_from(it["hash"]))


def block(number: int) -> Call[FullBlock]:
    def parse(fields: Json) -> FullBlock:
        transactions = list(map(_transaction, fields["transactions"]))
        whole = fields | {"transactions": [each.raw for each in transactions]}
        return FullBlock(Header.from_json(whole), transactions)

    return Call("eth_getBlockByNumber", (hex(number), True), parse)


def balance(account: str, block: int) -> Call[int]:
    return Call("eth_getBalance", (account, hex(block)), quantity)


def nonce(account: str, block: int | None) -> Call[int]:
    """At a block, or counting the transactions that wait to be mined."""
    tag = "pending" if block is None else hex(block)
    return Call("eth_getTransactionCount", (account, tag), quantity)


def code(address: str, block: int) -> Call[bytes]:
    return Call("eth_getCode", (address, hex(block)), decode_hex)


def storage(address: str, slot: int, block: int) -> Call[int]:
    return Call("eth_getStorageAt", (address, hex(slot), hex(block)), quantity)


def read(to: str | None, calldata: bytes, block: int, sender: str | None = None) -> Call[bytes]:
    """With no `to`, the calldata runs as init code."""
    return Call("eth_call", (message(sender, Step(to, 0, calldata)), hex(block)), decode_hex)


def run_again(transaction: Transaction, block: int) -> Call[bytes]:
    step = Step(transaction.to, transaction.value, transaction.data)
    request = message(transaction.sender, step, transaction.gas_limit)
    return Call("eth_call", (request, hex(block)), decode_hex)


def estimate(sender: str, step: Step, block: int | None) -> Call[int]:
    request = message(sender, step)
    return Call("eth_estimateGas", (request,) if block is None else (request, hex(block)), quantity)


def gas_price() -> Call[int]:
    return Call("eth_gasPrice", (), quantity)


def priority_fee() -> Call[int]:
    return Call("eth_maxPriorityFeePerGas", (), quantity)


def linea_tip(sender: str, step: Step) -> Call[int]:
    request = message(sender, step)
    return Call("linea_estimateGas", (request,), lambda fees: quantity(fees["priorityFeePerGas"]))


def next_base_fee(block: int) -> Call[int]:
    params: tuple[Any, ...] = ("0x1", hex(block), [])
    return Call("eth_feeHistory", params, lambda history: quantity(history["baseFeePerGas"][-1]))


def transaction(hash_: str) -> Call[Transaction | None]:
    return Call("eth_getTransactionByHash", (hash_,), lambda it: _transaction(it) if it else None)


def raw_transaction(hash_: str) -> Call[bytes]:
    return Call("eth_getRawTransactionByHash", (hash_,), decode_hex)


def receipt(hash_: str) -> Call[Receipt | None]:
    """None until it is mined: a preconfirmation names no block, or one with a zero hash."""

    def parse(fields: Json | None) -> Receipt | None:
        mined = fields and quantity(fields.get("blockHash") or "0x0")
        return Receipt.from_json(fields) if fields and mined else None

    return Call("eth_getTransactionReceipt", (hash_,), parse)


def block_receipts(number: int) -> Call[list[Receipt]]:
    return Call("eth_getBlockReceipts", (hex(number),), lambda it: [*map(Receipt.from_json, it)])


def logs(
    addresses: Sequence[str], account: str | None, first: int, last: int
) -> Call[list[MinedLog]]:
    """The contracts' logs that index `account` first; with None, all of their logs."""
    emitters = [address.lower() for address in addresses]
    query = {
        "address": emitters if emitters[1:] else emitters[0],
        **({"topics": [None, encode_hex(account_topic(account))]} if account else {}),
        "fromBlock": hex(first),
        "toBlock": hex(last),
    }
    return Call("eth_getLogs", (query,), mined_logs)


def mined_logs(logs: list[Json]) -> list[MinedLog]:
    return [
        MinedLog(
            quantity(log["blockNumber"]),
            quantity(log.get("transactionIndex") or "0x0"),
            quantity(log["logIndex"]),
            hash_from(log["transactionHash"]),
            checksummed(log["address"]),
            tuple(map(decode_hex, log["topics"])),
            decode_hex(log["data"]),
        )
        for log in logs
        if not log.get("removed")
    ]


def logs_in(receipt: Receipt) -> list[MinedLog]:
    return mined_logs([log | receipt.raw for log in receipt.raw["logs"]])


def send(signed: str) -> Call[str]:
    return Call("eth_sendRawTransaction", (signed,), str)


def message(sender: str | None, step: Step, gas: int | None = None) -> Json:
    """A step as the parameter of a call."""
    optional = {"from": sender, "to": step.to, "value": step.value, "gas": gas}
    given = {key: hex(it) if type(it) is int else it for key, it in optional.items() if it}
    return {"data": encode_hex(step.data)} | given


def _transaction(fields: Json) -> Transaction:
    """A record needs these fields, which a chain's own kinds of transaction may lack."""
    needed = {"to": None, "input": "0x", "nonce": "0x0"}
    return Transaction.from_json(fields | {k: v for k, v in needed.items() if not fields.get(k)})
