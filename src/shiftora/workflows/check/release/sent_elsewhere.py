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


def finish_with(files: ReleaseFiles, hashes: Sequence[str], wait: Wait) -> list[Outcome]:
    """Judge these transactions and enter them in the `files`. They have to end the release."""
    progress = Progress(files, wait)
    found, release = progress.found, files.release
    landed = [found.wait_for(hash_, hash_) for hash_ in dict.fromkeys(hashes)]
    with progress.explaining_stops():
        outcomes = [_enter(found, it) for it in sorted(landed, key=lambda it: it.mined.position)]
        if left := progress.steps_left():
            title = release.directory.title(release.plan.steps[left[0]])
            raise NotKnownYet(
                f"{len(found.steps)} of {len(release.plan.steps)} steps are made; send the rest, "
                f'from "{title}", and give this command their hashes',
                verdict="pending",
            )
        progress.require_all_checked()
    return outcomes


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
