"""Moves are shown by their events, whoever carried them: pairing each with its log."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from shiftora.evidence.checks import Finding, Verdict
from shiftora.evidence.compare import compare
from shiftora.evidence.directory import Directory
from shiftora.evidence.effects import BlockTime, Effects
from shiftora.evidence.facts import Log, Mined
from shiftora.evidence.plan import Plan, PlannedStep
from shiftora.text import plural


class Pairing(NamedTuple):
    """One write to one wallet's state: what was predicted for it, and what it logged."""

    contract: str
    account: str
    planned: PlannedStep | None
    log: Log | None

    @property
    def wallet(self) -> tuple[str, str]:
        return self.contract, self.account

    @property
    def predicted(self) -> Log | None:
        return _predicted(self.planned) if self.planned else None


class JudgedWrite(NamedTuple):
    contract: str | None
    account: str
    action: str
    verdict: str
    """A verdict, or `not checked` for another wallet's write that nothing predicted."""


def pair_up(plan: Plan, logs: Sequence[Log], others: Collection[str] = ()) -> list[Pairing]:
    """The moves on the plan's contracts and on `others`, in the order of their logs.

    A log goes to the step that predicted it, or else to another one of the same wallet there.
    Steps that are left with no log come last.
    """
    waiting: dict[tuple[str, str], deque[PlannedStep]] = defaultdict(deque)
    for planned in plan.steps:
        if planned.move:
            waiting[str(planned.to), plan.account_of(planned)].append(planned)
    emitters = {*others, *(contract for contract, _ in waiting)}
    writes = [
        Pairing(log.address, log.account, None, log)
        for log in logs
        if log.address in emitters and log.account
    ]
    for exact in (True, False):
        for index, write in enumerate(writes):
            left = waiting[write.wallet]
            fitting = (each for each in left if not exact or _predicted(each) == write.log)
            if write.planned is None and (found := next(fitting, None)):
                left.remove(found)
                writes[index] = write._replace(planned=found)
    return writes + [Pairing(*key, each, None) for key, left in waiting.items() for each in left]


def _predicted(planned: PlannedStep) -> Log | None:
    return planned.events[0].log if planned.events else None


def _unapproved(writes: Sequence[Pairing]) -> list[Pairing]:
    """The writes with no review, for an account that has one."""
    approved = [write for write in writes if write.planned and write.planned.approved]
    accounts = {write.account for write in approved}
    return [write for write in writes if write.account in accounts and write not in approved]


def finding_on_moves(plan: Plan, mined: Mined, directory: Directory) -> Finding:
    writes = pair_up(plan, mined.receipt.logs, directory.narrators)
    when = BlockTime.of(mined.header)
    for wallet in dict.fromkeys(write.wallet for write in writes if write.planned):
        own = [write for write in writes if write.wallet == wallet]
        steps, logs = [w.planned for w in own if w.planned], [w.log for w in own if w.log]
        if len(logs) != len(steps):
            count = plural(len(logs), "event") if logs else "no event"
            return Finding("diverged", f"the contract logged {count} for this account")
        for difference in compare(Effects.together(steps), Effects.logging(logs), when, directory):
            return Finding("diverged", difference.text)
    if extra := _unapproved(writes):
        count = plural(len(extra), "write")
        return Finding("diverged", f"it also made {count} for this account that had no review")
    count = f"{len(plan.steps)} predicted events" if plan.steps[1:] else "predicted event"
    return Finding("matched", f"the receipt holds exactly the {count}")


def each_move(
    plan: Plan, logs: Sequence[Log], directory: Directory, verdict: Verdict
) -> list[JudgedWrite]:
    """Each with its own verdict, in a transaction whose verdict is `verdict`."""
    writes = pair_up(plan, logs, directory.narrators)
    extra, predicted = _unapproved(writes), {write.wallet for write in writes if write.planned}

    def verdict_on(write: Pairing) -> str:
        if write.log and write.predicted == write.log and write not in extra:
            return "matched"
        if write.planned and verdict in ("reverted", "replaced"):
            return verdict
        return "diverged" if write.wallet in predicted or write in extra else "not checked"

    def action_of(write: Pairing) -> str:
        if write.planned:
            return directory.title(write.planned)
        narrator = directory.narrators.get(write.contract)
        return narrator.action(write.log) if narrator and write.log else "an unknown write"

    return [JudgedWrite(*write.wallet, action_of(write), verdict_on(write)) for write in writes]
