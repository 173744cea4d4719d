"""Verifying a record. Every check is of what the file says, never of a rebuilt record."""

from dataclasses import replace

from shiftora.errors import Refused
from shiftora.evidence.checks import RECORDS_WORD, not_checked
from shiftora.evidence.facts import Facts, TransactionStatus
from shiftora.evidence.judge import verdict_alone
from shiftora.evidence.record import Record
from shiftora.rpc import snapshot
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.canonical import status_of
from shiftora.workflows.check.hearing import hear
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.rulebook import Case
from shiftora.workflows.store.contracts import Contracts

OFFLINE = (
    "an offline check cannot show that the block is canonical, or what the chain held; --rpc can"
)
_NO_TRACE = "the record keeps no trace of it; --rpc may give one"
_GAVE_UP = "another check had already failed"
_NOT_HELD = "the node does not hold the record's block"


def verify_record(
    record: Record, node: Node | None, wait: Wait, contracts: Contracts | None = None
) -> Outcome:
    """A failed check is in the outcome. A record that is malformed or belies itself is refused."""
    plan, mined, included = record.plan, record.mined, record.inclusion()
    if included.status != "failed":
        _require_true_verdict(record)
    missing = _GAVE_UP if node else OFFLINE
    case = Case(plan, mined, contracts or Contracts(), missing=missing)
    status = TransactionStatus(not_checked(missing))
    if node and included.status != "failed":
        head, status = snapshot.pin(node, plan.chain_id), status_of(node, record, wait)
        case = replace(case, missing=_NOT_HELD)
        if status.canonical.status != "failed" and (status.confirmations or not status.finding):
            head = max(head, mined.header.number)
            # A record may lack some of a batch's moves, and must not pass for the whole of it.
            complete = bool(plan.steps) and record.verdict in ("matched", "not checked")
            case = replace(case, node=node, head=head, complete=complete)
    kept = RECORDS_WORD if record.observed else not_checked(_NO_TRACE)
    facts = Facts(
        mined, included, status, bool(record.replaces), observed=record.observed, observation=kept
    )
    return replace(hear(case, facts), record=record)


def _require_true_verdict(record: Record) -> None:
    verdict = verdict_alone(record.plan, record.mined, bool(record.replaces), record.observed)
    if verdict != record.verdict:
        why = f"the record says {record.verdict}, but its evidence says {verdict}"
        raise Refused(why, reason="altered")
