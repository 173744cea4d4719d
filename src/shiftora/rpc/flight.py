"""A transaction in flight: sending it, and following it by sender and nonce until it is mined."""

import re
import time
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

import pydantic

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.document import Address, Count, Hash, Hex, Part
from shiftora.evidence.verdict import Finding
from shiftora.rpc import calls
from shiftora.rpc.calls import Json
from shiftora.rpc.node import Node, NodeError

UNKNOWN_HASH = "0x" + "0" * 64
"""For a flight that is known only by its sender and nonce."""

_REJECTED = re.compile(
    r"^(?!.*replace).*(insufficient|underpriced|fee|intrinsic|gas limit|gas too|chain.?id"
    r"|invalid sender|not supported|not allowed|does not exist|method not found)",
    re.IGNORECASE,
)
"""Answers that rule out a transaction. One about a replacement only says the nonce is contested."""
_PRUNED = re.compile(r"missing trie node|historical|prun|archive|out ?of ?range", re.IGNORECASE)


class Sighting(Part):
    block: Count
    block_hash: Hash


class Flight(Part):
    """Following a flight updates it, so a caller that polls passes the same one each time."""

    model_config = pydantic.ConfigDict(frozen=False)

    hash: Hash
    sender: Address | None = None
    nonce: Count = 0
    signed: Hex | None = None
    """The bytes to send again if the node drops them."""
    seen: Sighting | None = None


@dataclass(frozen=True)
class Wait:
    confirmations: int = 1
    timeout: float = 120


class Mined(NamedTuple):
    """The transaction that took the flight's nonce, in a block of the node's canonical chain."""

    block: Json
    transaction: Json
    receipt: Json
    confirmations: int

    @property
    def number(self) -> int:
        return int(self.receipt["blockNumber"], 16)


class Rejected(Refused):
    """The node does not hold the transaction and will not take it."""


def send(node: Node, flight: Flight) -> str | None:
    """Broadcast, and return what went wrong. That mostly leaves open whether it arrived."""
    assert flight.signed is not None
    try:
        node.ask(calls.send(flight.signed))
    except NotKnownYet as error:
        return str(error)
    except NodeError as error:
        if _REJECTED.search(error.said) and not node.ask(calls.transaction(flight.hash)):
            said = f"the node rejected the transaction: {error.said}"
            raise Rejected(said, transaction_hash=flight.hash) from None
        return str(error)
    return None


def follow(node: Node, flight: Flight, wait: Wait) -> Mined | Finding:
    """Look at least once, and until the flight is settled or the time is up."""
    deadline, pause = time.monotonic() + wait.timeout, 0.05
    try:
        while True:
            try:
                found = _look(node, flight, wait.confirmations)
            except (NotKnownYet, NodeError, Rejected) as error:
                found = Finding("pending", str(error))
            left = deadline - time.monotonic()
            if isinstance(found, Mined) or found.verdict != "pending" or left <= 0:
                return found
            time.sleep(min(pause, left))
            pause = min(2 * pause, 1)
    except KeyboardInterrupt:
        return Finding("pending", "the wait was interrupted")


def _look(node: Node, flight: Flight, confirmations: int) -> Mined | Finding:
    head, receipt, known = node.batch(
        calls.head(), calls.receipt(flight.hash), calls.transaction(flight.hash)
    )
    if known:  # a wallet may have chosen another nonce, or sent through a relayer
        flight.sender, flight.nonce = known["from"], int(known["nonce"], 16)
    if receipt is None and flight.seen and flight.seen.block <= head.number:
        # Nodes stop indexing old transactions by hash, yet still serve their blocks.
        receipts = node.ask(calls.block_receipts(flight.seen.block).optional()) or []
        receipt = next((each for each in receipts if each["transactionHash"] == flight.hash), None)
    found = _by_receipt(node, flight, receipt, head.number) or _by_nonce(node, flight, head.number)
    if isinstance(found, Mined) and found.confirmations < confirmations:
        return Finding("pending", f"it has {found.confirmations} of {confirmations} confirmations")
    if found:
        return found
    if seen := flight.seen:
        due = head.number - seen.block + 1 >= confirmations
        if due and node.ask(calls.block_hash(seen.block)) != seen.block_hash:
            return Finding("reorged", f"block {seen.block} held it, but left the chain")
    elif flight.signed and not known and (trouble := send(node, flight)):
        return Finding("pending", trouble)
    return Finding("pending", "it is not mined yet" if known else "the node has not seen it")


def _by_receipt(node: Node, flight: Flight, receipt: Json | None, head: int) -> Mined | None:
    if receipt is None:
        return None
    number = int(receipt["blockNumber"], 16)
    flight.seen = Sighting(block=number, block_hash=receipt["blockHash"])
    block = node.ask(calls.block(number))
    for transaction in block["transactions"] if block["hash"] == receipt["blockHash"] else ():
        if transaction["hash"] == receipt["transactionHash"]:
            return Mined(block, transaction, receipt, max(head - number, 0) + 1)
    return None


def _by_nonce(node: Node, flight: Flight, head: int) -> Mined | Finding | None:
    sender = flight.sender
    if sender is None or node.ask(calls.nonce(sender, head)) <= flight.nonce:
        return None
    try:
        number = _block_that_took(node, sender, flight.nonce, head)
    except (NodeError, NotKnownYet) as error:
        pruned = _PRUNED.search(str(error))
        if not pruned or flight.seen or node.ask(calls.transaction(flight.hash)):
            raise
        return Finding("replaced", "another transaction took the nonce, too long ago to find it")
    transactions = node.ask(calls.block(number))["transactions"]
    for transaction in transactions:
        if (transaction["from"], transaction["nonce"]) == (sender.lower(), hex(flight.nonce)):
            receipt = node.ask(calls.receipt(transaction["hash"]))
            mined = _by_receipt(node, flight, receipt, head)
            return mined or Finding("pending", "it is mined, but the node has no receipt yet")
    authorizations = (each for tx in transactions for each in tx.get("authorizationList") or ())
    if any(each.get("nonce") == hex(flight.nonce) for each in authorizations):
        return Finding("replaced", f"an EIP-7702 authorization in block {number} took the nonce")
    return Finding("pending", "its nonce is used, but the node does not show by what yet")


def _block_that_took(node: Node, sender: str, nonce: int, head: int) -> int:
    """Search back from the head in growing steps, as most nodes keep only recent state."""

    def nonce_at(block: int) -> int:
        return node.ask(calls.nonce(sender, block))

    step = 1
    while step < head and nonce_at(head - step) > nonce:
        step *= 2
    return bisect_right(range(head), nonce, lo=max(head - step, 0), key=nonce_at)
