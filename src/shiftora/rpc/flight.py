"""A transaction in flight: sending it, and following it by sender and nonce until it is mined."""

import re
from bisect import bisect_right
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import pydantic
from eth_utils.hexadecimal import decode_hex

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.checks import Finding
from shiftora.evidence.document import Address, Count, Hash, Hex, Part, hash_of
from shiftora.evidence.facts import Mined, Receipt
from shiftora.retries import poll
from shiftora.rpc import calls
from shiftora.rpc.fees import TRANSACTION_GAS_CAP
from shiftora.rpc.node import Call, Denied, Node, NodeError, Pruned

UNKNOWN_HASH = "0x" + "0" * 64
"""For a flight that is known only by its sender and nonce."""
IN_POOL = Finding("pending", "it is not mined yet")
TOO_LONG_AGO = Finding("replaced", "another transaction took the nonce, too long ago to find it")

_HAS_IT = re.compile(
    r"already (known|imported|exists|in|seen)|known transaction|alreadyknown", re.IGNORECASE
)
"""Behind a load balancer, the node that says this may not be the one that is asked next."""
_TOO_DEAR = re.compile(r"exceeds the configured cap|fee cap exceeded", re.IGNORECASE)
_OVER_THE_GAS_CAP = re.compile(r"tx_gas_limit_cap|gas limit too high", re.IGNORECASE)
_NO_STATE = re.compile(r"missing trie node|out ?of ?range", re.IGNORECASE)


class Sighting(Part):
    block: Count
    block_hash: Hash


class Version(Part):
    """A transaction that was signed for a flight's nonce, to speed it up or to cancel it."""

    model_config = pydantic.ConfigDict(frozen=False)

    hash: Hash
    signed: Hex | None


class Flight(Part):
    """Following a flight updates it, so a caller that polls passes the same one each time."""

    model_config = pydantic.ConfigDict(frozen=False)

    hash: Hash
    sender: Address | None = None
    nonce: Count = 0
    signed: Hex | None = None
    """The bytes to send again if the node drops them."""
    seen: Sighting | None = None
    later: list[Version] = []
    """Any version may be the one that is mined."""

    @property
    def hashes(self) -> list[str]:
        return [self.hash, *(version.hash for version in self.later)]

    @property
    def newest(self) -> str | None:
        """The signed bytes of the last version that the node has not rejected."""
        versions = [self.signed, *(version.signed for version in self.later)]
        return next(filter(None, reversed(versions)), None)

    @property
    def newest_hash(self) -> str:
        return hash_of(decode_hex(self.newest)) if self.newest else self.hash

    def without_bytes(self) -> "Flight":
        """A copy to look for, which is never sent again."""
        later = [Version(hash=version.hash, signed=None) for version in self.later]
        return self.model_copy(update={"signed": None, "later": later})

    def reject(self) -> None:
        """Forget the newest version's bytes, so that it is still looked for but not sent again."""
        next((each for each in reversed(self.later) if each.signed), self).signed = None


@dataclass(frozen=True)
class Wait:
    confirmations: int = 1
    timeout: float = 120

    def pending_at(self, confirmations: int) -> Finding | None:
        """None if so many are enough."""
        reason = f"it has {confirmations} of {self.confirmations} confirmations"
        return Finding("pending", reason) if confirmations < self.confirmations else None


ONE_LOOK = Wait(timeout=0)


class Landed(NamedTuple):
    """The transaction that took the flight's nonce, in a block of the node's canonical chain."""

    mined: Mined
    confirmations: int


class Rejected(Refused):
    """The node does not hold the transaction and will not take it."""


def send(node: Node, flight: Flight, replacing: bool = False) -> str | None:
    """Broadcast the newest version, and return what went wrong if its arrival is in doubt.

    Nodes word a refusal in many ways, so what counts is whether they then know the transaction,
    or another with its nonce. When `replacing`, it is no news that they know another.
    """
    assert flight.newest is not None
    try:
        node.ask(calls.send(flight.newest))
    except NotKnownYet as error:
        return str(error)
    except NodeError as error:
        if _HAS_IT.search(error.said) or _knows_of(node, flight, replacing):
            return None
        if isinstance(error, Denied):
            raise Rejected(str(error), transaction_hash=flight.newest_hash) from None
        why = f"the node rejected the transaction: {error.said}; {_remedy(error.said)}"
        raise Rejected(why, transaction_hash=flight.newest_hash) from None
    return None


def _remedy(said: str) -> str:
    if _OVER_THE_GAS_CAP.search(said):  # anvil can have a cap that none of its estimates shows
        cap = f"this chain's cap of {TRANSACTION_GAS_CAP:,} gas for one transaction"
        return f"it needs more than {cap}, so split it"
    way = "lower" if _TOO_DEAR.search(said) else "higher"
    return f"if that is about its fees, try again with a {way} --tip or --max-fee"


def _knows_of(node: Node, flight: Flight, replacing: bool) -> bool:
    """A node that takes no questions either has not taken the transaction."""
    with suppress(NodeError):
        block = node.ask(calls.head()).number if replacing else None
        known, nonce = node.batch(
            calls.transaction(flight.newest_hash).if_indexed(),
            calls.nonce(str(flight.sender), block),
        )
        return bool(known or nonce > flight.nonce)
    return False


def is_known(node: Node, flight: Flight) -> bool:
    """Whether the node has any version. The index matters only once the nonce is used."""
    lookups = list(map(calls.transaction, flight.hashes))
    if any(node.batch(*(each.if_indexed() for each in lookups))):
        return True
    used = node.ask(calls.nonce(str(flight.sender), node.ask(calls.head()).number)) > flight.nonce
    return used and any(node.batch(*lookups))


def follow(node: Node, flight: Flight, wait: Wait) -> Landed | Finding:
    """Look at least once, and until the flight is settled or the time is up."""

    def look() -> Landed | Finding:
        try:
            return _look(node, flight, wait)
        except (Denied, Pruned):
            raise
        except (NotKnownYet, NodeError, Rejected) as error:
            return Finding("pending", str(error))

    def is_pending(found: Landed | Finding) -> bool:
        return isinstance(found, Finding) and found.verdict == "pending"

    try:
        return poll(look, is_pending, wait.timeout)
    except (Denied, Pruned) as error:  # no wait will change this node's answer
        return Finding("pending", str(error))
    except KeyboardInterrupt:
        return Finding("pending", "the wait was interrupted")


def _look(node: Node, flight: Flight, wait: Wait) -> Landed | Finding:
    hashes = flight.hashes
    lookups: list[Call[Any]] = [*map(calls.receipt, hashes), *map(calls.transaction, hashes)]
    if flight.sender:  # its nonce shows whether it was mined, even if no index does
        lookups = [each.if_indexed() for each in lookups]
    head, *answers = node.batch(calls.head(), *lookups)
    receipt = next(filter(None, answers[: len(hashes)]), None)
    known = next(filter(None, answers[len(hashes) :]), None)
    if known:  # a wallet may have chosen another nonce, or sent through a relayer
        flight.sender, flight.nonce = known.sender, known.nonce
    if receipt is None and flight.seen and flight.seen.block <= head.number:
        receipt = receipt_in_block(node, flight.seen.block, hashes)
    found = _by_receipt(node, flight, receipt, head.number) or _by_nonce(node, flight, head.number)
    if isinstance(found, Landed):
        return wait.pending_at(found.confirmations) or found
    if found:
        return found
    if seen := flight.seen:
        due = head.number - seen.block + 1 >= wait.confirmations
        if due and node.ask(calls.block_hash(seen.block)) != seen.block_hash:
            return Finding("reorged", f"block {seen.block} held it, but left the chain")
    elif flight.newest and not known and (trouble := send(node, flight)):
        return Finding("pending", trouble)
    return IN_POOL if known else Finding("pending", "the node has not seen it")


def receipt_in_block(node: Node, block: int, hashes: list[str]) -> Receipt | None:
    """Nodes stop indexing old transactions by hash, yet still serve their blocks."""
    receipts = node.ask(calls.block_receipts(block).optional()) or []
    return next((each for each in receipts if each.transaction_hash in hashes), None)


def _by_receipt(node: Node, flight: Flight, receipt: Receipt | None, head: int) -> Landed | None:
    if receipt is None:
        return None
    flight.seen = Sighting(block=receipt.block, block_hash=receipt.block_hash)
    header, transactions = node.ask(calls.block(receipt.block))
    for transaction in transactions if header.hash == receipt.block_hash else ():
        if transaction.hash == receipt.transaction_hash:
            return Landed(Mined(header, transaction, receipt), max(head - receipt.block, 0) + 1)
    return None


def _by_nonce(node: Node, flight: Flight, head: int) -> Landed | Finding | None:
    sender = flight.sender
    if sender is None or node.ask(calls.nonce(sender, head)) <= flight.nonce:
        return None
    try:
        number = _block_that_took(node, sender, flight.nonce, head)
    except (NodeError, NotKnownYet) as error:
        pruned = isinstance(error, Pruned) or _NO_STATE.search(str(error))
        if not pruned or flight.seen or any(node.batch(*map(calls.transaction, flight.hashes))):
            raise
        return TOO_LONG_AGO
    transactions = node.ask(calls.block(number)).transactions
    for transaction in transactions:
        if (transaction.sender, transaction.nonce) == (sender, flight.nonce):
            landed = _by_receipt(node, flight, node.ask(calls.receipt(transaction.hash)), head)
            return landed or Finding("pending", "it is mined, but the node has no receipt yet")
    authorizations = (each for tx in transactions for each in tx.raw.get("authorizationList") or ())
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
