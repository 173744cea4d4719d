"""Finishing a release with the transactions that another tool sent."""

from collections.abc import Sequence

from shiftora.errors import NotKnownYet, Refused
from shiftora.evidence.checks import PASSED
from shiftora.evidence.facts import Mined
from shiftora.evidence.judge.execution import execution_of
from shiftora.rpc.flight import Landed, Wait
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release import by_nonce, salted
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.found import FoundSteps, is_made
from shiftora.workflows.check.release.progress import Progress
from shiftora.workflows.check.release.rest import Rest, executions_since


def finish_with(files: ReleaseFiles, hashes: Sequence[str], wait: Wait) -> list[Outcome]:
    """Judge these transactions and enter them in the `files`. They have to end the release."""
    progress = Progress(files, wait)
    found, release = progress.found, files.release
    landed = [found.wait_for(hash_, hash_) for hash_ in dict.fromkeys(hashes)]
    with progress.explaining_stops():
        outcomes, others = [], _other_batches(found, landed)
        for each in sorted([*landed, *others], key=lambda it: it.mined.position):
            if each not in others or _makes_what_is_due(found, each.mined):
                outcomes.append(_enter(found, each))
        if left := progress.steps_left():
            if others and len(Rest(files, wait).steps) < len(left):
                raise Refused("the Safe has made later steps too, but not alone or not in order")
            title = release.directory.title(release.plan.steps[left[0]])
            raise NotKnownYet(
                f"{len(found.steps)} of {len(release.plan.steps)} steps are made; send the rest, "
                f'from "{title}", and give this command their hashes',
                verdict="pending",
            )
        progress.require_all_checked()
    return outcomes


def _other_batches(found: FoundSteps, given: Sequence[Landed]) -> list[Landed]:
    """If the given ones leave a step out, the Safe may have made it in another transaction."""
    plan, hashes = found.plan, {each.mined.transaction.hash for each in given}
    listed = [it for it in found.files.listed.values() if it.ran and it.transaction not in hashes]
    executions = [execution_of(plan, each.mined) for each in given]
    made = len(listed) + sum(len(each.calls or ()) for each in executions)
    if plan.salt or made >= len(plan.steps) or not any(each.by_safe for each in executions):
        return []
    others = (it for it in executions_since(found.node, plan, found.head()) if it not in hashes)
    return [found.wait_for(hash_, hash_) for hash_ in others]


def _makes_what_is_due(found: FoundSteps, mined: Mined) -> bool:
    execution = execution_of(found.plan, mined)
    if execution.fault or sum(each.ran for each in found.steps.values()) == len(found.plan.steps):
        return False
    indexes = _steps_due_for(found, mined)
    return bool(indexes) and found.is_own(indexes, mined)


def _enter(found: FoundSteps, landed: Landed) -> Outcome:
    """A transaction that is no step of the release is refused, and leaves no trace."""
    mined, sent, indexes = landed.mined, landed.mined.transaction, list[int]()
    if found.plan.salt:
        outcome = found.judge(salted.part_made_by(found.release, mined), landed)
        indexes, ran = salted.indexes_of(found.release, outcome.plan), is_made(outcome)
    elif found.plan.block is not None and mined.header.number <= found.plan.block:
        raise Refused(
            f"{sent.hash} is not of this release: it was mined in block {mined.header.number}, "
            f"before the review was made at block {found.plan.block}",
            transaction_hash=sent.hash,
            verdict="diverged",
        )
    elif indexes := _steps_due_for(found, mined):
        outcome = found.judge(found.release.part(indexes), landed)
        ran = found.is_own(indexes, mined) and outcome.finding.verdict != "reverted"
    else:
        entered = [index for index, each in found.steps.items() if each.transaction == sent.hash]
        return found.judge(found.release.part(sorted(entered)), landed)
    (verdict, reason), origin = outcome.finding, outcome.checks.get("origin", PASSED)
    unproven = is_made(outcome) and origin != PASSED
    if unproven or not ran:
        salt = found.plan.salt
        what = "created none of the contracts" if salt else f"did not make step {indexes[0] + 1}"
        why = origin.reason if unproven else f"{verdict}: {reason}"
        raise Refused(
            f"{sent.hash} {what} as previewed; {why}",
            transaction_hash=sent.hash,
            verdict="not checked" if is_made(outcome) else verdict,
        )
    found.enter(indexes, outcome)
    return outcome


def _steps_due_for(found: FoundSteps, mined: Mined) -> list[int]:
    """The steps that a transaction has to make, or none if it is entered already."""
    sent, count = mined.transaction, len(found.plan.steps)
    for index in range(count):
        earlier = sent.sender == found.plan.sender and found.release.nonce_of(index) < sent.nonce
        if index not in found.steps:
            find = by_nonce.find_step if earlier else by_nonce.find_listed_step
            find(found, index)
        if index not in found.steps or not found.steps[index].ran:
            call_count = len(execution_of(found.plan, mined).calls or ()) or 1
            return list(range(index, count)[:call_count])
        if found.steps[index].transaction == sent.hash:
            return []
    raise Refused(f"{sent.hash} is not of this release, whose steps are all made")
