"""What a transaction and its receipt say about a plan. A record holds all that this needs."""

from collections.abc import Sequence
from itertools import zip_longest

from shiftora.evidence.checks import Finding
from shiftora.evidence.compare import compare
from shiftora.evidence.creation import created_address
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime, Effects
from shiftora.evidence.facts import Log, Mined, Transaction
from shiftora.evidence.judge.differences import call_difference
from shiftora.evidence.judge.execution import Execution, execution_of
from shiftora.evidence.judge.moves import finding_on_moves
from shiftora.evidence.plan import Plan, PlannedStep
from shiftora.text import plural

REVERTED = Finding("reverted", "the transaction reverted and changed nothing")
_REPLACED = Finding("replaced", "another action took the nonce")


def finding_on(
    plan: Plan, mined: Mined, took_nonce: bool, directory: Directory, refusal: str | None = None
) -> Finding:
    """`refusal` is why a contract's rules say that the transaction should have reverted."""
    transaction = mined.transaction
    if transaction.chain_id not in (None, plan.chain_id):
        return Finding("diverged", f"the transaction is for chain {transaction.chain_id}")
    if not plan.steps and took_nonce:
        return _REPLACED
    if not plan.steps:
        unpredicted = Finding("not checked", "nothing predicted it, so it was only read")
        return unpredicted if mined.receipt.succeeded else _reverted(plan, mined, refusal)
    execution = execution_of(plan, mined)
    if not mined.receipt.succeeded:
        finding = _reverted(plan, mined, refusal)
    elif reviewed_later(plan, mined):
        reason = f"it was mined in block {mined.header.number}, before the review was made"
        finding = Finding("diverged", f"{reason} at block {plan.block}")
    elif refusal:
        finding = Finding("diverged", refusal)
    else:
        finding = _succeeded(plan, mined, execution, directory)
    if finding.verdict != "matched" and took_nonce and not _carries(plan, transaction, execution):
        return _REPLACED
    return finding


def reviewed_later(plan: Plan, mined: Mined) -> bool:
    """A transaction with the reviewed nonce is newer than its review, wherever a reorg puts it."""
    as_reviewed = (mined.transaction.sender, mined.transaction.nonce) == (plan.sender, plan.nonce)
    later = plan.block is not None and plan.block >= mined.header.number
    return bool(plan.approved) and later and not as_reviewed


def _reverted(plan: Plan, mined: Mined, refusal: str | None) -> Finding:
    """With the cause, where the plan or the receipt shows it."""
    transaction, gas_used = mined.transaction, mined.receipt.gas_used
    called = [each for each in plan.steps if each.to == transaction.to]
    if transaction.value and called and not called[0].value:
        return Finding(
            "reverted", f"it sent ether ({transaction.value:,} wei), and a write takes none"
        )
    if refusal:
        return Finding("reverted", refusal)
    if gas_used == transaction.gas_limit:
        return Finding("reverted", f"it ran out of gas, at {gas_used:,}")
    return REVERTED


def _succeeded(plan: Plan, mined: Mined, execution: Execution, directory: Directory) -> Finding:
    kinds = {step.shown_by for step in plan.steps}
    if "call" in kinds or (plan.approved and (execution.by_safe or "address" in kinds)):
        steps = plan.approved or plan.steps
        fault = _call_fault(plan, steps, mined, execution, directory)
        return fault or _by_effects(steps, execution.logs, mined, directory)
    if plan.only_moves:
        return finding_on_moves(plan, mined, directory)
    # Someone else may have created these, among other things. `origin` says whether they did.
    emitters = {address for step in plan.steps for address in step.addresses}
    logs = [log for log in execution.logs if log.address in emitters]
    fault = _creation_fault(plan, mined.transaction)
    return fault or _by_effects(plan.steps, logs, mined, directory)


def _call_fault(
    plan: Plan,
    steps: Sequence[PlannedStep],
    mined: Mined,
    execution: Execution,
    directory: Directory,
) -> Finding | None:
    """Logs alone say too little, as many calls log nothing, and so does a cancel."""
    transaction, first = mined.transaction, steps[0]
    if execution.fault:
        return execution.fault
    if first.to is None and transaction.to is None and transaction.sender:
        address = created_address(transaction.sender, transaction.nonce)
        if first.creates and address != first.creates[0].address:
            return Finding("diverged", _created_elsewhere(plan, transaction))
    if execution.calls is None or any(step.account for step in steps):
        return Finding("diverged", "the transaction is not the reviewed call from this account")
    for number, (planned, made) in enumerate(zip_longest(steps, execution.calls), 1):
        if planned is None or planned.step != made:
            which = f"call {number} of the Safe" if execution.by_safe else "the transaction"
            return Finding("diverged", f"{which} {call_difference(planned, made, directory)}")
    least = max(step.least_gas or 0 for step in steps)
    if least and (doubt := _doubt_about_gas(least, plan.sender, mined, execution.by_safe)):
        return Finding("diverged", f"{doubt}, so a call inside it may have failed unseen")
    return None


def _doubt_about_gas(least: int, account: str, mined: Mined, by_safe: bool) -> str | None:
    """For calls that succeed even when a call inside them runs out of gas.

    What a Safe spends around its calls is the executor's choice, so no limit is known to be enough.
    But running out burns nearly all that there is, and at most a fifth of that is refunded.
    """
    if by_safe and mined.transaction.to != account:
        return "a relayer chose how much gas the Safe had"
    needed = max(least, mined.receipt.gas_used * 3 // 2) if by_safe else least
    if (limit := mined.transaction.gas_limit or needed) < needed:
        return f"its gas limit of {limit:,} is below the {needed:,} that is known to be enough"
    return None


def _created_elsewhere(plan: Plan, transaction: Transaction) -> str:
    nonce = "" if plan.nonce is None else f" at nonce {plan.nonce}"
    return (
        f"it created a contract from {transaction.sender} at nonce {transaction.nonce}, not from "
        f"{plan.sender}{nonce}, so it is not at the previewed address"
    )


def _creation_fault(plan: Plan, transaction: Transaction) -> Finding | None:
    if transaction.sender != plan.sender or any(step.account for step in plan.steps):
        return Finding("diverged", f"the transaction is not from {plan.sender}")
    if not all(step.data in transaction.data for step in plan.steps):
        return Finding("diverged", "the transaction does not hold the previewed init code")
    if transaction.value != sum(step.value for step in plan.steps):
        return Finding("diverged", "it carried other ether than the preview has")
    return None


def _by_effects(
    steps: Sequence[PlannedStep], logs: Sequence[Log], mined: Mined, directory: Directory
) -> Finding:
    expected = Effects.together(steps)
    when = BlockTime.of(mined.header)
    for difference in compare(expected, Effects.logging(logs), when, directory):
        return Finding("diverged", difference.text)
    created = ", ".join(directory.name(new.address) for new in expected.creates)
    made = f"it deployed {created}" if created else "it made the predicted call"
    if steps[1:]:
        batch = f"it made the batch of {len(steps):,} predicted steps"
        made = batch + f", which deployed {created}" * bool(created)
    notable = bool(created or steps[1:])
    if expected.events is None:
        return Finding("matched", f"{made}, whose events were not predicted")
    count = len(expected.events)
    events = "predicted event" if count == 1 else plural(count, "predicted event")
    if count:
        reason = f"{made}, and " * notable + f"the receipt holds exactly the {events}"
    else:
        reason = made if created else f"{made}, and logged nothing, as predicted"
    if varied := directory.varied(steps):
        reason += f", leaving out {', '.join(varied)}"
    return Finding("matched", reason)


def _carries(plan: Plan, transaction: Transaction, execution: Execution) -> bool:
    """Whether a transaction tries to make the first step. A move may be inside another call."""
    first = plan.steps[0]
    if not first.move:
        return first.step in (execution.calls or ())
    if transaction.to == first.to:
        return transaction.data == first.data
    return bytes.fromhex(str(first.to)[2:]) in transaction.data and first.data in transaction.data
