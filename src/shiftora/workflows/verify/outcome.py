"""What became of a write: following it to a block, and gathering the record from there."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from shiftora.errors import ShiftoraError
from shiftora.evidence import inclusion
from shiftora.evidence.checks import PASSED
from shiftora.evidence.record import UNPROVEN, Record
from shiftora.evidence.review import (
    Claim,
    EmittedLog,
    Log,
    Prediction,
    Review,
    SimulatedReview,
    Simulation,
)
from shiftora.evidence.verdict import Finding, judge, pair_up
from shiftora.games.registry import game_by_hash
from shiftora.rpc import snapshot
from shiftora.rpc.flight import Flight, Mined, Wait, follow
from shiftora.rpc.node import Node
from shiftora.workflows import predictions, simulations
from shiftora.workflows.deployment import read_state
from shiftora.workflows.verify import writes
from shiftora.workflows.verify.causes import explained
from shiftora.workflows.verify.past import Past, receipts_of
from shiftora.workflows.verify.report import Report
from shiftora.workflows.verify.writes import Games, JudgedWrite


@dataclass(frozen=True)
class Outcome(Report):
    transaction_hash: str
    claim: Claim | None = None
    record: Record | None = None
    confirmations: int | None = None
    """None when the block is not known to be canonical."""
    board_changed: bool | None = None
    """Whether the board has changed since the transaction; None when that is not known."""
    saved_at: Path | None = None
    writes: Sequence[JudgedWrite] = ()
    chain_id: int | None = None
    """For a transaction that has no claim."""

    @property
    def settled(self) -> bool:
        """Whether the nonce is spent, so that sending the same bytes again can do nothing."""
        return self.finding.verdict not in ("pending", "reorged")

    def as_json(self) -> dict[str, Any]:
        claim, record = self.claim, self.record
        mined = record.summary if record else None
        subject = claim or next(iter(self.writes), None)
        late = record.seconds_late if record else None
        predicted = [event_json(claim, log) for log in predicted_logs(claim)] if claim else []
        # No write is shown as matched on evidence that is itself in doubt.
        doubt = self.failure or not self.settled
        shown = {"matched": self.finding.verdict} if doubt else {}
        return super().as_json() | {
            "chain_id": claim.chain_id if claim else self.chain_id,
            "contract": subject and subject.contract,
            "account": subject and subject.account,
            "action": claim and writes.describe(claim),
            "predicted_by": claim and claim.predicted_by,
            "caveat": claim.caveat if isinstance(claim, Simulation) else None,
            "transaction_hash": self.transaction_hash,
            "replaces": record and record.replaces,
            "block": mined and mined.block,
            "gas_used": mined and mined.gas_used,
            "confirmations": self.confirmations,
            "inclusion": record and ("proven" if self._proven else "not proven"),
            "predicted_event": predicted[0] if isinstance(claim, Prediction) else None,
            "predicted_events": predicted,
            "actual_events": [event_json(claim, log) for log in mined.logs]
            if claim and mined
            else [],
            "writes": [
                write._asdict() | {"verdict": shown.get(write.verdict, write.verdict)}
                for write in self.writes
            ],
            "differences": [each.model_dump() for each in (record.differences if record else ())],
            "late": None if late is None else late > 0,
            "board_changed": self.board_changed,
            "record": self.saved_at and str(self.saved_at),
        }

    @property
    def _proven(self) -> bool:
        return self.checks.get("inclusion") == PASSED


def predicted_logs(claim: Claim) -> Sequence[Log]:
    return claim.events if isinstance(claim, Simulation) else [claim.event]


def event_json(claim: Claim, log: Log) -> dict[str, Any]:
    if isinstance(claim, Simulation):
        return simulations.event_json(claim, log)
    bare = Log(topics=log.topics, data=log.data)
    game = game_by_hash(claim.runtime_hash)
    return (
        predictions.event_json(game, bare) if game else {"name": None, "fields": {}, **dict(bare)}
    )


def event_text(claim: Claim, log: Log) -> str:
    if isinstance(claim, Simulation):
        assert isinstance(log, EmittedLog)
        return simulations.event_text(claim, log)
    game = game_by_hash(claim.runtime_hash)
    return predictions.event_text(game, log) if game else f"an unknown event, {log.data}"


def conclude(node: Node, claim: Claim, flight: Flight, wait: Wait) -> Outcome:
    """Follow a flight and judge it. With no time to wait, this is one look."""
    found = follow(node, flight, wait)
    if not isinstance(found, Mined):
        return Outcome(found, flight.hash, claim)
    try:
        return judged(past_of(node, found), [claim], found, flight.hash)
    except ShiftoraError as error:  # a write beside ours could not be looked at
        return Outcome(Finding("pending", str(error)), flight.hash, claim)


def past_of(node: Node, mined: Mined) -> Past:
    return Past(node, mined.number, int(mined.receipt["transactionIndex"], 16))


def judged(
    past: Past, claims: Sequence[Claim], mined: Mined, sent_hash: str, games: Games | None = None
) -> Outcome:
    """The outcome and the record of a mined transaction, with the writes that `claims` lack.

    Any contract with a game's code counts, unless `games` says which do.
    """
    node, claim = past.node, claims[0]
    transaction = inclusion.transaction_of(mined.transaction)
    receipt = inclusion.receipt_of(mined.receipt)
    ruled = [each for each in claims if isinstance(each, Prediction)]
    if games is None:
        games = games_in(node, ruled, receipt["logs"])
    with suppress(ShiftoraError):  # they are then listed as not checked, or as not approved
        found = pair_up(ruled, receipt["logs"], games)
        ruled += writes.predict_rest(past, claim.chain_id, games, transaction, found)
    replaces = sent_hash if sent_hash != transaction["hash"] else None
    evidence = claim, transaction, receipt, replaces is not None, ruled[1:]
    finding = judge(*evidence, games)
    record = Record(
        verdict=judge(*evidence).verdict,
        review=claim if isinstance(claim, Review | SimulatedReview) else None,
        prediction=claim if type(claim) is Prediction else None,
        batch=ruled[1:],
        replaces=replaces,
        transaction=transaction,
        receipt=receipt,
        header=inclusion.header_of(mined.block),
        proofs=_proofs(node, mined),
    )
    outcome = Outcome(
        explained(finding, past, claim, transaction, receipt),
        transaction["hash"],
        claim,
        record,
        mined.confirmations,
        board_changed(node, record),
        writes=writes.listed(ruled or claims, receipt["logs"], games, finding.verdict),
        checks={"inclusion": PASSED if record.proofs else UNPROVEN, "canonical": PASSED},
    )
    return outcome if record.verdict == finding.verdict else replace(outcome, record=None)


def games_in(node: Node, claims: Sequence[Prediction], logs: Sequence[dict[str, Any]]) -> Games:
    """The claims' games, and the others that logged. A simulation already covers every log."""
    others = writes.lookalikes(logs, [claim.contract.lower() for claim in claims])
    if not (claims and others):
        return writes.games_of(claims)
    head = snapshot.pin(node, claims[0].chain_id)
    return {**writes.games_at(node, others, head), **writes.games_of(claims)}


def _proofs(node: Node, mined: Mined) -> dict[str, list[str]] | None:
    """None where the chain's formats are unknown, or the node will not give all the receipts."""
    hashes = [transaction["hash"] for transaction in mined.block["transactions"]]
    try:
        receipts = receipts_of(node, mined.number, hashes)
        proofs = inclusion.prove(mined.block, receipts, hashes.index(mined.transaction["hash"]))
    except (inclusion.UnknownFormat, ShiftoraError):
        return None
    # The proof is of the block's receipt, which a faulty node may not have given by hash.
    proven = receipts[hashes.index(mined.transaction["hash"])]
    return proofs if inclusion.receipt_of(proven) == inclusion.receipt_of(mined.receipt) else None


def board_changed(node: Node, record: Record) -> bool | None:
    """Since the predicted board if that came true, and otherwise since the end of the block."""
    claim, block = record.claim, record.position[0]
    if isinstance(claim, Simulation):
        return None
    where = claim.contract, claim.account
    try:
        game = predictions.game_of(claim)
        now = read_state(node, game, *where, snapshot.pin(node, claim.chain_id, block))
        if record.verdict != "matched":
            return bool(now != read_state(node, game, *where, block))
    except ShiftoraError:
        return None
    own = [each for each in record.predictions if (each.contract, each.account) == where]
    last = max((each.after for each in own), key=lambda state: (state.round, state.moves))
    return game.store_state(now) != last
