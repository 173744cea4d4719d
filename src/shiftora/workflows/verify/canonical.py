"""The `canonical` check: whether the node's chain holds a record's block, as the record has it."""

import time
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from shiftora.evidence import inclusion
from shiftora.evidence.checks import PASSED, Check, failed, not_checked
from shiftora.evidence.record import Record
from shiftora.evidence.verdict import Finding
from shiftora.rpc import calls
from shiftora.rpc.calls import Json
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.verify.past import Forgotten, header

T = TypeVar("T")


class Whereabouts(NamedTuple):
    check: Check
    finding: Finding | None = None
    """The verdict, if the block's fate decides it."""
    confirmations: int | None = None


def place(node: Node, record: Record, wait: Wait) -> Whereabouts:
    def is_pending(placed: Whereabouts) -> bool:
        return placed.finding is not None and placed.finding.verdict == "pending"

    return patiently(lambda: _look(node, record, wait.confirmations), is_pending, wait)


def patiently(look: Callable[[], T], is_pending: Callable[[T], bool], wait: Wait) -> T:
    """Look at least once, and until the answer is settled or the time is up."""
    deadline = time.monotonic() + wait.timeout
    while is_pending(found := look()) and (left := deadline - time.monotonic()) > 0:
        time.sleep(min(left, 0.5))
    return found


def _look(node: Node, record: Record, wanted: int) -> Whereabouts:
    number, head = record.position[0], node.ask(calls.head()).number
    if number > head:
        return _ahead(node, record, head)
    held = _header(node, number)
    if held is None:
        if _mined_in(node, record) not in (None, number):
            return _absent(node, record, node.ask(header(head)))
        return Whereabouts(not_checked(Forgotten(f"block {number}")))
    if held["hash"] != record.header["hash"]:
        return _absent(node, record, held)
    # Proofs tie all the rest to that hash, so they need nothing that a node may have pruned.
    check = PASSED if record.proofs is not None else _compared(node, record)
    confirmations = head - number + 1
    if confirmations < wanted and check.status != "failed":
        finding = Finding("pending", f"it has {confirmations} of {wanted} confirmations")
        return Whereabouts(check, finding, confirmations)
    return Whereabouts(check, None, confirmations if check == PASSED else None)


def _ahead(node: Node, record: Record, head: int) -> Whereabouts:
    """The node may only lag, unless it is already past the block's time or the nonce is spent."""
    latest, nonce = node.batch(header(head), calls.nonce(record.transaction["from"], head))
    overtaken = calls.quantity(latest["timestamp"]) > calls.quantity(record.header["timestamp"])
    if overtaken or nonce > calls.quantity(record.transaction["nonce"]):
        return _absent(node, record, latest)
    reason = f"the node is at block {head}, behind block {record.position[0]}"
    return Whereabouts(not_checked(reason), Finding("pending", reason))


def _absent(node: Node, record: Record, sample: Json) -> Whereabouts:
    """`sample` is any header of the node's, which shows whether this chain's can be hashed."""
    reason = f"the node's chain does not hold block {record.position[0]} as the record has it"
    if not inclusion.hashes(record.header) and inclusion.hashes(inclusion.header_of(sample)):
        return Whereabouts(failed(f"{reason}, and no chain can: its header has another hash"))
    reason = f"{reason}, so it left the chain or was never in it"
    if (number := _mined_in(node, record)) is not None:
        reason += f"; the transaction is in block {number} now, and its hash gives a new record"
    return Whereabouts(failed(reason), Finding("reorged", reason))


def _compared(node: Node, record: Record) -> Check:
    """Field by field. An earlier release may have kept fewer fields than this one knows."""
    number, hash_ = record.position[0], record.transaction["hash"]
    gone = not_checked(Forgotten(f"the transactions and receipts of block {number}"))
    if (block := node.ask(calls.block(number).optional())) is None:
        return gone
    hashes = [transaction["hash"] for transaction in block["transactions"]]
    if hash_ not in hashes:
        return failed(f"block {number} does not hold the record's transaction")
    index = hashes.index(hash_)
    receipt = node.ask(calls.receipt(hash_).optional())
    if receipt is None:  # nodes stop indexing old transactions by hash
        receipts = node.ask(calls.block_receipts(number).optional()) or []
        receipt = next((each for each in receipts if each["transactionHash"] == hash_), None)
    if receipt is None:
        return gone
    held = inclusion.header_of(block)
    # Nodes of one chain differ in the fields that they add to a header which we cannot hash.
    unshown = [] if inclusion.hashes(held) else sorted(record.header.keys() - held.keys())
    for name, stated, actual in (
        ("header", {k: v for k, v in record.header.items() if k not in unshown}, held),
        ("transaction", record.transaction, inclusion.transaction_of(block["transactions"][index])),
        ("receipt", record.receipt, inclusion.receipt_of(receipt)),
    ):
        for key, value in stated.items():
            if key not in actual or actual[key] != value:
                return failed(f"the node has another {name} than the record: {key:.40} differs")
    return not_checked(f"the node's header has no {unshown[0]:.40}") if unshown else PASSED


def _header(node: Node, number: int) -> Json | None:
    """A node that has pruned old blocks keeps their headers, and some serve those on their own."""
    held = node.ask(header(number).optional())
    return held or node.ask(header(number, "eth_getHeaderByNumber").optional())


def _mined_in(node: Node, record: Record) -> int | None:
    receipt = node.ask(calls.receipt(record.transaction["hash"]).optional())
    return calls.quantity(receipt["blockNumber"]) if receipt else None
