"""The steps of a release that one run has found mined, and the blocks that hold them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from shiftora.errors import NotKnownYet
from shiftora.evidence.checks import Finding
from shiftora.evidence.facts import Header, Mined
from shiftora.evidence.judge.execution import execution_of
from shiftora.evidence.plan import Plan
from shiftora.evidence.release_log import MinedStep
from shiftora.retries import poll
from shiftora.rpc import calls
from shiftora.rpc.flight import Flight, Landed, Sighting, Wait, follow
from shiftora.workflows.check.landed import outcome_of
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.stops import unsettled

_MAX_REORGS = 10
"""In one run. More than that is a sign of nodes that disagree, behind one address."""


def is_made(outcome: Outcome) -> bool:
    """It matched, or would have if the node could show what it did to storage and ether."""
    verdict = outcome.finding.verdict
    return verdict == "matched" or (
        verdict == "not checked" and "effects" in outcome.reasons("not checked")
    )


class FoundSteps:
    """Each step is judged, and then entered in the `files`."""

    def __init__(self, files: ReleaseFiles, wait: Wait) -> None:
        self.files, self.node, self.release, self.wait = files, files.node, files.release, wait
        self.plan = files.release.plan
        self.steps: dict[int, MinedStep] = {}
        """Those that the chain has shown to this run."""
        self.unmatched: dict[int, Outcome] = {}
        self.strangers: set[str] = set()
        """The salted contracts that this run found made by another than the release's sender."""
        self._blocks: dict[int, str] = {}
        """By number, the hashes that have to stay for all that was found to hold."""
        self._reorgs = 0

    def head(self) -> int:
        """The node's newest block, once the node has every block that holds a step."""
        return self.files.head(max(self._blocks, default=0))

    def forget_if_reorged(self) -> bool:
        """Whether a block that held a step has left the chain. All is then looked up again."""
        if not self._blocks:
            return False
        numbers = sorted(self._blocks, reverse=True)
        now = self.node.batch(*(calls.block_hash(number).optional() for number in numbers))
        if now == [self._blocks[number] for number in numbers]:
            self._blocks = {numbers[0]: self._blocks[numbers[0]]}  # its hash covers those below
            return False
        self._reorgs += 1
        if self._reorgs > _MAX_REORGS:
            raise NotKnownYet("the node's blocks keep changing; run this command again to resume")
        self.files.say("A block of this release has left the chain; checking each step again")
        self.steps, self.unmatched, self._blocks = {}, {}, {}
        return True

    def is_confirmed(self, wait: Wait) -> bool:
        """Wait for blocks on top of the last step's. False if a reorg came instead."""
        newest = max(self._blocks, default=0)

        def count() -> int:
            return self.node.ask(calls.head()).number - newest + 1

        if self._blocks and wait.confirmations > 1 and count() < wait.confirmations:
            self.files.say(f"Waiting for {wait.confirmations} confirmations of the last step")
            with suppress(KeyboardInterrupt):
                poll(count, lambda found: found < wait.confirmations, wait.timeout)
            if (found := count()) < wait.confirmations and not self.forget_if_reorged():
                raise NotKnownYet(
                    f"the last step that is mined has {found} of {wait.confirmations} "
                    "confirmations; run this command again to resume",
                    verdict="pending",
                )
            if not self._blocks:
                return False
        return not self.forget_if_reorged()

    def enter(self, indexes: Sequence[int], outcome: Outcome) -> None:
        """Enter the mined transaction that made these steps, or that took their nonce."""
        assert outcome.mined is not None
        hash_, listed = outcome.transaction_hash, self.files.listed
        if self.plan.salt and not is_made(outcome):
            return  # the step can be sent again, or else its contract shows that it ran
        if not (self.plan.salt or self.is_own(indexes, outcome.mined)):
            reason = outcome.finding.reason if self._carries(indexes, outcome.mined) else None
            other = f"{hash_} made another step" if reason else outcome.finding.reason
            outcome = replace(outcome, finding=Finding("replaced", other))
        elif outcome.finding.verdict == "not checked" and not is_made(outcome):
            raise unsettled(self.release.label(indexes[0]), outcome.finding, hash_)
        elif outcome.finding.verdict == "not checked" and any(
            each.verdict == "diverged" and each.transaction == hash_ for each in listed.values()
        ):
            seen = Finding("diverged", "a node showed that earlier, and its record has what it did")
            outcome = replace(outcome, finding=seen, record=self.files.record_of(hash_))
        self.note(indexes, outcome)
        self.files.enter([self.steps[index] for index in indexes], outcome)

    def note(self, indexes: Sequence[int], outcome: Outcome) -> None:
        """For this run only: no file changes."""
        hash_, verdict = outcome.transaction_hash, outcome.finding.verdict
        for index in indexes:
            self.steps[index] = MinedStep(step=index, transaction=hash_, verdict=verdict)
            self.unmatched.pop(index, None)
            if verdict != "matched":
                self.unmatched[index] = outcome
        if outcome.mined:
            self.rely_on(outcome.mined.header)

    def rely_on(self, header: Header) -> None:
        self._blocks.setdefault(header.number, header.hash)

    def _carries(self, indexes: Sequence[int], mined: Mined) -> bool:
        made = execution_of(self.plan, mined).calls or ()
        return list(made) == [self.plan.steps[index].step for index in indexes]

    def is_own(self, indexes: Sequence[int], mined: Mined) -> bool:
        """Whether it makes these steps, and is not another step's or another release's."""
        others = (each for each in self.steps.values() if each.ran and each.step not in indexes)
        taken = {each.transaction for each in others} | self.files.transactions_of_others
        return self._carries(indexes, mined) and mined.transaction.hash not in taken

    def judge(self, part: Plan, landed: Landed) -> Outcome:
        sent = landed.mined.transaction
        part = part if part.approved else part.made_by(str(sent.sender))
        contracts = self.release.contracts
        return outcome_of(self.node, part, landed, contracts, sent.hash, rechecked=True)

    def wait_for(self, hash_: str, subject: str, seen: Sighting | None = None) -> Landed:
        found = follow(self.node, Flight(hash=hash_, seen=seen), self.wait)
        if not isinstance(found, Landed):
            raise unsettled(subject, found, hash_)
        return found
