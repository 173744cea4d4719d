"""The JSON-RPC calls that Shiftora makes. Each checks the shape of its result as it reads it."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from eth_utils.hexadecimal import decode_hex, encode_hex

from shiftora.evidence.verdict import account_topic
from shiftora.rpc.http import TransientError
from shiftora.rpc.node import Call

Json = dict[str, Any]

_HASH = re.compile(r"0x[0-9a-f]{64}")


class Head(NamedTuple):
    number: int
    base_fee: int | None
    gas_limit: int


class MinedLog(NamedTuple):
    block: int
    transaction_index: int
    log_index: int
    """Within the block on most nodes, and within the transaction on some."""
    transaction_hash: str
    address: str
    topics: tuple[bytes, ...]
    data: bytes


def quantity(result: Any) -> int:
    return int(result, 16)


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
        return Head(number, base_fee, quantity(block["gasLimit"]))

    return Call("eth_getBlockByNumber", ("latest", False), parse)


def block_hash(number: int) -> Call[str]:
    return Call("eth_getBlockByNumber", (hex(number), False), lambda block: _hash(block["hash"]))


def block(number: int) -> Call[Json]:
    """A block with its whole transactions."""

    def parse(block: Json) -> Json:
        transactions = [_transaction(tx) for tx in block["transactions"]]
        return block | {"hash": _hash(block["hash"]), "transactions": transactions}

    return Call("eth_getBlockByNumber", (hex(number), True), parse)


def balance(account: str, block: int) -> Call[int]:
    return Call("eth_getBalance", (account, hex(block)), quantity)


def nonce(account: str, block: int | None) -> Call[int]:
    """At a block, or counting the transactions that wait to be mined."""
    tag = "pending" if block is None else hex(block)
    return Call("eth_getTransactionCount", (account, tag), quantity)


def code(address: str, block: int) -> Call[bytes]:
    return Call("eth_getCode", (address, hex(block)), decode_hex)


def read(to: str | None, calldata: bytes, block: int) -> Call[bytes]:
    """With no `to`, the calldata runs as init code."""
    return Call("eth_call", (_message(to, calldata), hex(block)), decode_hex)


def estimate(sender: str, to: str | None, calldata: bytes, block: int | None) -> Call[int]:
    message = _message(to, calldata) | {"from": sender}
    return Call("eth_estimateGas", (message,) if block is None else (message, hex(block)), quantity)


def gas_price() -> Call[int]:
    return Call("eth_gasPrice", (), quantity)


def priority_fee() -> Call[int]:
    return Call("eth_maxPriorityFeePerGas", (), quantity)


def next_base_fee(block: int) -> Call[int]:
    params: tuple[Any, ...] = ("0x1", hex(block), [])
    return Call("eth_feeHistory", params, lambda history: quantity(history["baseFeePerGas"][-1]))


def transaction(hash_: str) -> Call[Json | None]:
    return Call("eth_getTransactionByHash", (hash_,), lambda tx: tx and _transaction(tx))


def receipt(hash_: str) -> Call[Json | None]:
    """None until it is mined: a preconfirmation names no block, or one with a zero hash."""

    def parse(receipt: Json | None) -> Json | None:
        mined = receipt and quantity(receipt.get("blockHash") or "0x0")
        return _receipt(receipt) if receipt and mined else None

    return Call("eth_getTransactionReceipt", (hash_,), parse)


def block_receipts(number: int) -> Call[list[Json]]:
    return Call("eth_getBlockReceipts", (hex(number),), lambda all_: list(map(_receipt, all_)))


def logs(addresses: Sequence[str], account: str, first: int, last: int) -> Call[list[MinedLog]]:
    query = {
        "address": list(addresses) if addresses[1:] else addresses[0],
        "topics": [None, account_topic(account)],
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
            _hash(log["transactionHash"]),
            log["address"].lower(),
            tuple(map(decode_hex, log["topics"])),
            decode_hex(log["data"]),
        )
        for log in logs
        if not log.get("removed")
    ]


def send(signed: str) -> Call[str]:
    return Call("eth_sendRawTransaction", (signed,), str)


def _message(to: str | None, calldata: bytes) -> Json:
    return {"data": encode_hex(calldata)} | ({"to": to} if to else {})


def _hash(text: str) -> str:
    if not _HASH.fullmatch(text := text.lower()):
        raise ValueError("not a hash")
    return text


def _transaction(tx: Json) -> Json:
    """A chain's own kinds of transaction may lack any field but the hash."""
    return tx | {
        "hash": _hash(tx["hash"]),
        "from": encode_hex(decode_hex(tx.get("from") or "0x")),
        "to": encode_hex(decode_hex(tx["to"])) if tx.get("to") else None,
        "input": encode_hex(decode_hex(tx.get("input") or "0x")),
        "nonce": hex(quantity(tx.get("nonce") or "0x0")),
    }


def _receipt(receipt: Json) -> Json:
    numbers = ("blockNumber", "transactionIndex", "status", "gasUsed")
    return (
        receipt
        | {key: hex(quantity(receipt[key])) for key in numbers}
        | {key: _hash(receipt[key]) for key in ("blockHash", "transactionHash")}
        | {"logs": list(map(_log, receipt["logs"]))}
    )


def _log(log: Json) -> Json:
    return (
        log
        | {key: encode_hex(decode_hex(log[key])) for key in ("address", "data")}
        | {"topics": list(map(_hash, log["topics"]))}
    )
