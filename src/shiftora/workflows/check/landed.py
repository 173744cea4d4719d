"""From a transaction on a node to its outcome and its record."""

from dataclasses import replace

from shiftora.errors import ShiftoraError
from shiftora.evidence.checks import PASSED, Finding
from shiftora.evidence.facts import Facts, TransactionStatus
from shiftora.evidence.judge import verdict_alone
from shiftora.evidence.plan import Plan
from shiftora.evidence.record import UNPROVEN, Record
from shiftora.rpc import snapshot
from shiftora.rpc.flight import Flight, Landed, Wait, follow
from shiftora.rpc.node import Node
from shiftora.workflows.check.blocks import proofs_of
from shiftora.workflows.check.hearing import hear
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.rulebook import Case, directory_of
from shiftora.workflows.store.contracts import Contracts


def follow_to_outcome(
    node: Node, plan: Plan, flight: Flight, wait: Wait, contracts: Contracts | None = None
) -> Outcome:
    """For a transaction that was rechecked before it was signed. With no time, this is one look."""
    contracts = contracts or Contracts()
    found = follow(node, flight, wait)
    if isinstance(found, Landed):
        try:
            return outcome_of(node, plan, found, contracts, flight.hash, rechecked=True)
        except ShiftoraError as error:  # a later look may get the fact that is lacking
            found = Finding("pending", str(error))
    return Outcome(found, flight.newest_hash, plan, directory_of(plan, contracts))


def outcome_of(
    node: Node,
    plan: Plan,
    landed: Landed,
    contracts: Contracts,
    sent_hash: str,
    rechecked: bool = False,
) -> Outcome:
    """Any other move that the transaction made is predicted and judged too."""
    mined, confirmations = landed
    replaces = sent_hash if sent_hash != mined.transaction.hash else None
    head, proofs = snapshot.pin(node, plan.chain_id, mined.header.number), proofs_of(node, mined)
    status = TransactionStatus(PASSED, confirmations=confirmations)
    outcome = hear(
        Case(plan, mined, contracts, node, head, rechecked=rechecked, complete=True),
        Facts(mined, PASSED if proofs else UNPROVEN, status, took_nonce=bool(replaces)),
    )
    alone = verdict_alone(outcome.plan, mined, bool(replaces), outcome.observed)
    refused = any(step.move and not step.move.after for step in outcome.plan.steps)
    if refused or alone != outcome.finding.verdict:
        return outcome
    return replace(
        outcome, record=Record.of(alone, outcome.plan, mined, replaces, proofs, outcome.observed)
    )
