"""Running a release: exactly what its preview describes, and nothing twice."""

from dataclasses import replace
from pathlib import Path

from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.progress import Progress, unsettled
from shiftora.workflows.check.release_files import ReleaseFiles
from shiftora.workflows.predict.opening import release_of
from shiftora.workflows.predict.proposal import Proposal, Stale
from shiftora.workflows.send.journal import Journal, JournalEntry
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.store import documents


def authorized(source: Path, digest: str) -> Proposal:
    fields = documents.read_fields(source)
    with documents.naming(source):
        plan = documents.opened(Plan, fields, source, "preview")
    if digest.strip().lower().removeprefix("0x") != fields["digest"][2:]:
        raise Refused("--authorize is not this preview's digest; read the preview and copy it")
    return release_of(plan, fields["digest"], source)


def deploy(runner: Runner, release: Proposal, out: Path) -> Manifest:
    """Each contract is added to the manifest as soon as it is deployed and checked."""
    signer, runner = runner.signer, replace(runner, contracts=release.contracts)
    signer.require_is(release.plan.sender, "the preview's sender")
    first_nonce = min((each.nonce for each in signer.signed_already), default=None)
    signer.require_exactly(release.transactions(first_nonce))
    with runner.journal(release.plan.chain_id) as journal:
        files = ReleaseFiles(runner.node, release, out, runner.say)
        run = _Deploying(replace(runner, keeps_matched_records=False), journal, files)
        try:
            run.finish()
        except ShiftoraError as error:
            error.facts |= {"sent": run.sent, "resumed": run.resumed}
            raise
    return files.manifest


class _Deploying:
    def __init__(self, runner: Runner, journal: Journal, files: ReleaseFiles) -> None:
        self._runner, self._journal, self._files = runner, journal, files
        self._progress, self._release = Progress(files, runner.wait), files.release
        self._plan, digest = files.release.plan, files.release.digest
        self._signed = [entry for entry in journal.entries if entry.plan.preview_digest == digest]
        self.sent = self.resumed = bool(self._signed) or any(
            map(files.has, range(len(self._plan.steps)))
        )

    def finish(self) -> None:
        journal, release = self._journal, self._release
        with self._progress.advising():
            for entry in self._signed:
                if (index := self._index_of(entry)) is None or self._files.has(index):
                    journal.remove(entry)
                else:
                    self._progress.enter_before(index)
                    resumed = self._runner.resume(
                        journal, entry, self._enter, release.part([index])
                    )
                    self._require_made(index, resumed)
            left, rechecked = self._progress.steps_left(), False
            for position, index in enumerate(left):
                if rechecked and self._plan.salt and self._progress.find(index):
                    continue
                # All that is left is rechecked before the first signature, and then each step.
                steps = [index] if rechecked else left[position:]
                request, warn = f"deploy step {index + 1} {release.digest}", self._warn_of_fees
                outcome = self._runner.send(journal, release, steps, request, self._enter, warn)
                self._require_made(index, outcome)
                rechecked = True

    def _index_of(self, entry: JournalEntry) -> int | None:
        """Which step an earlier run signed."""
        signed = [each.step for each in entry.plan.steps]
        for index, planned in enumerate(self._plan.steps):
            by_nonce = self._release.nonce_of(index) == entry.flight.nonce
            if planned.step in signed if self._plan.salt else by_nonce:
                return index
        return None

    def _warn_of_fees(self, snapshot: Snapshot) -> None:
        cap = self._plan.fee_cap
        for warning in snapshot.market.warnings(cap) if cap and not self.sent else ():
            self._runner.say(f"Warning: {warning}")

    def _enter(self, outcome: Outcome) -> None:
        self.sent |= bool(outcome.sent)
        if outcome.finding.verdict == "matched":
            self._files.enter(outcome)
            (planned,), count, say = outcome.plan.steps, len(self._plan.steps), self._runner.say
            done = len(self._files.transactions) or sum(map(self._files.has, range(count)))
            say(f"Step {done} of {count} matched: {outcome.directory.title(planned)}")
            for address in (new.address for new in planned.creates):
                name = outcome.directory.name(address)
                say(f"{name} is at {address}; its code is the previewed code")

    def _require_made(self, index: int, outcome: Outcome | None) -> None:
        if outcome is None or outcome.finding.verdict == "matched":
            return
        release, (verdict, reason), hash_ = self._release, outcome.finding, outcome.transaction_hash
        label, facts = release.label(index), {"verdict": verdict, "transaction_hash": hash_}
        if not outcome.settled:
            more = ", or `shiftora speed-up` if it is stuck"
            raise unsettled(label, outcome.finding, hash_, more)
        if verdict != "diverged" and self._plan.salt and self._progress.find(index):
            return  # another transaction created it first
        if verdict != "replaced":
            raise Stale(f"{label} {verdict} in {hash_}: {reason}; {release.again}", **facts)
        nonce = outcome.mined.transaction.nonce if outcome.mined else release.nonce_of(index)
        taken = f"another transaction took nonce {nonce} from {label}"
        if self._plan.salt:
            raise Refused(f"{taken}; run this command again to send it anew", **facts)
        raise Stale(f"{taken}; {release.again}", **facts)
