"""What an account did in a transaction: directly, or as a Safe."""

from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from shiftora.evidence import safe
from shiftora.evidence.chain_logs import chains_own
from shiftora.evidence.checks import Finding
from shiftora.evidence.facts import Log, Mined, Transaction
from shiftora.evidence.plan import Plan, Step
from shiftora.evidence.safe import SafeTransaction


class Execution(NamedTuple):
    calls: Sequence[Step] | None
    """The account's own calls. None if the transaction does not show them."""
    logs: Sequence[Log]
    """Without those that the chain, a Safe or its relayer adds around the calls."""
    by_safe: bool = False
    delegates: Sequence[str] = ()
    """What the Safe handed its batches to. Only their code shows that they made the calls."""
    fault: Finding | None = None
    """What the Safe did, or failed to do, apart from its calls."""


def execution_of(plan: Plan, mined: Mined) -> Execution:
    account, transaction = plan.sender, mined.transaction
    logs = [log for log in mined.receipt.logs if not chains_own(log, plan.chain_id)]
    if transaction.sender == account:
        return Execution([Step(transaction.to, transaction.value, transaction.data)], logs)
    ends = _ends_of_executions(account, logs)
    if transaction.to == account and (asked := SafeTransaction.from_calldata(transaction.data)):
        if len(ends) == 1:
            return _by_safe(account, [asked], logs, ends, relayer=None)
        return _unclear(logs, f"the Safe logged {len(ends)} executions, and not one")
    if not ends:
        return Execution(None, logs)
    hashes = tuple(_hash_in(logs[end]) for end in ends)
    if carried := safe.relayed(transaction.data, safe.domain_hash(plan.chain_id, account), hashes):
        # The logs of a relayer that the plan involves cannot be told from those of the calls.
        involved = {address for step in plan.steps for address in (step.to, *step.addresses)}
        relayer = None if transaction.to in involved else transaction.to
        return _by_safe(account, carried, logs, ends, relayer)
    return _unclear(logs, "the transaction does not show which calls the Safe made")


def delegates_of(plan: Plan, mined: Mined) -> Sequence[str]:
    """Those on whose code the verdict rests. It rests on none if only moves' events count."""
    return execution_of(plan, mined).delegates if plan.approved or not plan.only_moves else ()


def calls_inside(transaction: Transaction) -> Sequence[Step]:
    """What a transaction asks of a Safe, where that is sure whatever code stands anywhere."""
    asked = SafeTransaction.from_calldata(transaction.data)
    if asked and (asked.operation == safe.CALL or safe.is_official(asked.to)):
        return asked.calls(str(transaction.to)) or ()
    return ()


def logs_of_calls(account: str, logs: Sequence[Log]) -> Sequence[Log]:
    """Of a transaction in which a Safe, called directly, executes once."""
    span = logs[: max(_ends_of_executions(account, logs), default=len(logs))]
    return span[_start_of_calls(account, span, None) :]


def _unclear(logs: list[Log], reason: str) -> Execution:
    return Execution(None, logs, by_safe=True, fault=Finding("diverged", reason))


def _by_safe(
    account: str,
    asked: Sequence[SafeTransaction],
    logs: list[Log],
    ends: list[int],
    relayer: str | None,
) -> Execution:
    """A relayer may execute several transactions, each with its place in `ends`."""
    inner: list[Log] = []
    around = logs[ends[-1] + 1 :]
    for after, end in pairwise([-1, *ends]):
        span = logs[after + 1 : end]
        start = _start_of_calls(account, span, relayer)
        around, inner = around + span[:start], inner + span[start:]
    batches = [each.calls(account) for each in asked]
    faults = map(_fault, asked, batches, (logs[end] for end in ends))
    fault = next(filter(None, faults), None)
    if any(_is_event(log, account, safe.MODULE_EXECUTION) for log in around):
        fault = Finding(
            "diverged", "the Safe also made a call for a module, which was not reviewed"
        )
    if None in batches:
        return Execution(None, inner, by_safe=True, fault=fault)
    delegates = [each.to for each in asked if each.operation == safe.DELEGATE_CALL]
    calls = [call for batch in batches for call in batch or ()]
    return Execution(calls, inner, by_safe=True, delegates=delegates, fault=fault)


def _start_of_calls(account: str, logs: Sequence[Log], relayer: str | None) -> int:
    """An L2 Safe logs where it begins. For a plain one, only a relayer's own logs are known."""
    for index, log in enumerate(logs):
        if _is_event(log, account, safe.L2_ANNOUNCEMENT):
            return index + 1
    skipped = takewhile(
        lambda log: log.address == relayer or _is_event(log, account, safe.HASH_APPROVAL), logs
    )
    return len(list(skipped))


def _fault(asked: SafeTransaction, calls: Sequence[Step] | None, end: Log) -> Finding | None:
    if calls is None:
        return Finding("diverged", f"the Safe made a delegate call to other code, by {asked.to}")
    if asked.gas_price:
        return Finding("diverged", "the Safe paid a refund for gas, which was not reviewed")
    if end.topics[0] == safe.EXECUTION_FAILURE:
        return Finding("reverted", "the Safe's transaction is spent, but the call in it failed")
    return None


def _is_event(log: Log, emitter: str, event: bytes) -> bool:
    return log.address == emitter and log.topics[:1] == (event,)


def _ends_of_executions(account: str, logs: Sequence[Log]) -> list[int]:
    """The place of the last log of each transaction that this Safe executed."""
    endings = safe.EXECUTION_SUCCESS, safe.EXECUTION_FAILURE
    return [n for n, log in enumerate(logs) if any(_is_event(log, account, it) for it in endings)]


def _hash_in(log: Log) -> bytes:
    """Safe 1.3.0 has it in the data, and later versions index it."""
    return log.topics[1] if log.topics[1:] else log.data[:32]


def safes_in(logs: Sequence[Log]) -> list[str]:
    """The accounts that executed a Safe's transaction."""
    return [log.address for log in logs if log.topics[:1] == (safe.EXECUTION_SUCCESS,)]
