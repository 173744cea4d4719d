"""A block's receipts, and the proofs that are made from them."""

from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence import encoding, inclusion
from shiftora.evidence.facts import Mined, Receipt
from shiftora.rpc import calls
from shiftora.rpc.node import Node


class PrunedHistory(Refused):
    """The node no longer has what a check needs."""

    def __init__(self, what: str) -> None:
        super().__init__(f"the node does not serve {what}; use one that keeps more history")


def receipts_of(node: Node, block: int, hashes: list[str]) -> list[Receipt]:
    """The receipts of a block that has these transactions."""
    receipts = node.ask(calls.block_receipts(block).optional()) or []
    if [receipt.transaction_hash for receipt in receipts] != hashes:
        receipts = list(filter(None, node.in_batches([*map(calls.receipt, hashes)])))
    if len(receipts) < len(hashes):
        raise PrunedHistory(f"the receipts of block {block}")
    return receipts


def proofs_of(node: Node, mined: Mined) -> dict[str, list[str]] | None:
    """None where the chain's formats are unknown, or the node will not give all the receipts."""
    hashes = mined.header.transaction_hashes
    index = hashes.index(mined.transaction.hash)
    try:
        receipts = [each.raw for each in receipts_of(node, mined.header.number, hashes)]
        proofs = inclusion.prove(mined.header.raw, receipts, index, _raw_bytes(node, mined))
    except (inclusion.UnknownFormat, ShiftoraError):
        return None
    # The proof is of the block's receipt, which a faulty node may not have given by hash.
    same = inclusion.receipt_of(receipts[index]) == inclusion.receipt_of(mined.receipt.raw)
    return proofs if same else None


def _raw_bytes(node: Node, mined: Mined) -> dict[int, bytes]:
    header = mined.header
    listed = enumerate(header.raw["transactions"])
    places = [place for place, each in listed if encoding.needs_raw_bytes(each)]
    hashes = header.transaction_hashes
    answers = node.batch(*(calls.raw_transaction(hashes[place]) for place in places))
    return dict(zip(places, answers, strict=True))
