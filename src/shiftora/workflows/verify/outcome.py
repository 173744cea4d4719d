"""What became of a write: following it to a block, and gathering the record from there."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from shiftora.errors import ShiftoraError
from shiftora.evidence import inclusion
from shiftora.evidence.record import Record
from shiftora.evidence.review import Prediction, Review
from shiftora.evidence.verdict import Finding, judge
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import Flight, Mined, Wait, follow
from shiftora.rpc.node import Node
from shiftora.workflows import predictions
from shiftora.workflows.deployment import read_state

_BATCH = 50


@dataclass(frozen=True)
class Outcome:
    finding: Finding
    transaction_hash: str
    claim: Prediction | None = None
    record: Record | None = None
    confirmations: int | None = None
    """None when no node was asked, so that the block is not known to be canonical."""
    board_changed: bool | None = None
    """Whether the board has changed since the transaction; None when that is not known."""
    saved_at: Path | None = None

    @property
    def settled(self) -> bool:
        """Whether the nonce is spent, so that sending the same bytes again can do nothing."""
        return self.finding.verdict not in ("pending", "reorged")

    @property
    def exit_status(self) -> int:
        return {"matched": 0, "pending": 3}.get(self.finding.verdict, 1)

    def as_json(self) -> dict[str, Any]:
        claim, record = self.claim, self.record
        mined = record.summary if record else None
        game = predictions.game_of(claim) if claim else None
        return {
            "verdict": self.finding.verdict,
            "reason": self.finding.reason,
            "transaction_hash": self.transaction_hash,
            "replaces": record and record.replaces,
            "action": claim and predictions.describe(claim),
            "block": mined and mined.block,
            "gas_used": mined and mined.gas_used,
            "confirmations": self.confirmations,
            "inclusion": record and ("proven" if record.proofs else "not proven"),
            "predicted_event": claim and game and predictions.event_json(game, claim.event),
            "actual_events": [
                predictions.event_json(game, log) for log in (mined.logs if mined else ()) if game
            ],
            "differences": [each.model_dump() for each in (record.differences if record else ())],
            "board_changed": self.board_changed,
            "record": self.saved_at and str(self.saved_at),
        }


def conclude(node: Node, claim: Prediction, flight: Flight, wait: Wait) -> Outcome:
    """Follow a flight and judge it. With no time to wait, this is one look."""
    found = follow(node, flight, wait)
    if isinstance(found, Mined):
        return judged(node, claim, found, flight.hash)
    return Outcome(found, flight.hash, claim)


def judged(node: Node, claim: Prediction, mined: Mined, sent_hash: str) -> Outcome:
    transaction = inclusion.transaction_of(mined.transaction)
    receipt = inclusion.receipt_of(mined.receipt)
    replaces = sent_hash if sent_hash != transaction["hash"] else None
    finding = judge(claim, transaction, receipt, substitute=replaces is not None)
    record = Record(
        verdict=finding.verdict,
        review=claim if isinstance(claim, Review) else None,
        prediction=None if isinstance(claim, Review) else claim,
        replaces=replaces,
        transaction=transaction,
        receipt=receipt,
        header=inclusion.header_of(mined.block),
        proofs=_proofs(node, mined),
    )
    changed = _board_changed(node, claim, mined.number, finding.verdict == "matched")
    return Outcome(finding, transaction["hash"], claim, record, mined.confirmations, changed)


def _proofs(node: Node, mined: Mined) -> dict[str, list[str]] | None:
    """None where the chain's formats are unknown, or the node will not give all the receipts."""
    hashes = [transaction["hash"] for transaction in mined.block["transactions"]]
    try:
        receipts = node.ask(calls.block_receipts(mined.number).optional()) or []
        if [receipt["transactionHash"] for receipt in receipts] != hashes:
            receipts = []
            for first in range(0, len(hashes), _BATCH):
                receipts += node.batch(*map(calls.receipt, hashes[first : first + _BATCH]))
        return inclusion.prove(mined.block, receipts, hashes.index(mined.transaction["hash"]))
    except (inclusion.UnknownFormat, ShiftoraError):
        return None


def _board_changed(node: Node, claim: Prediction, block: int, matched: bool) -> bool | None:
    """Since the predicted board if that came true, and otherwise since the end of the block."""
    game, where = predictions.game_of(claim), (claim.contract, claim.account)
    try:
        now = read_state(node, game, *where, snapshot.pin(node, claim.chain_id, block))
        then = game.load_state(claim.after) if matched else read_state(node, game, *where, block)
    except ShiftoraError:
        return None
    return bool(now != then)
