"""Running a release: exactly what its preview describes, and nothing twice."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.rpc.snapshot import Snapshot
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.finality import until_final
from shiftora.workflows.check.release.found import is_made
from shiftora.workflows.check.release.progress import Progress
from shiftora.workflows.check.release.stops import Resumable, unsettled
from shiftora.workflows.predict.opening import release_of
from shiftora.workflows.predict.proposal import Proposal, Stale
from shiftora.workflows.send.journal import Journal, JournalEntry
from shiftora.workflows.send.runner import Runner
from shiftora.workflows.store import documents
from shiftora.workflows.store.records import default_manifest


def authorized(source: Path, digest: str) -> Proposal:
    fields = documents.read_fields(source)
    with documents.naming(source):
        plan = documents.opened(Plan, fields, source, "preview")
    if digest.strip().lower().removeprefix("0x") != fields["digest"][2:]:
        raise Refused("--authorize is not this preview's digest; read the preview and copy it")
    return release_of(plan, fields["digest"], source)


def manifest_for(plan: Plan, named: Path | None) -> Path:
    """The one that a release adds to. One of calls alone, or one that stopped, has no contract."""
    manifest = documents.load(Manifest, named) if named and named.exists() else None
    only_logs = manifest and manifest.chain_id == plan.chain_id and not manifest.contracts
    return named if named and (plan.existing or only_logs) else default_manifest(plan.chain_id)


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
        self.sent = self.resumed = bool(self._signed or files.listed)
        self._expected_left: list[int] = []
        """The steps that passed a recheck together, and that this run has not sent yet."""

    def finish(self) -> None:
        progress = self._progress
        with progress.explaining_stops():
            for entry in self._signed:
                self._resume(entry)
            while True:
                if left := progress.steps_left():
                    self._send_first(left)
                elif progress.found.is_confirmed(until_final(self._runner.node, self._runner.wait)):
                    break
            progress.require_all_checked()

    def _resume(self, entry: JournalEntry) -> None:
        """If a step before it is no longer made, it waits for its turn and another recheck."""
        index = self._index_of(entry)
        if (
            index is None
            or index in self._files.listed
            or (not self._plan.salt and self._progress.steps_left(before=index))
        ):
            self._journal.remove(entry)
            return
        enter, part = partial(self._enter, index), self._release.part([index])
        if outcome := self._runner.resume(self._journal, entry, enter, part):
            self._require_settled(index, outcome)

    def _send_first(self, left: list[int]) -> None:
        """All that is left is rechecked before the first signature, and then each step."""
        index, release = left[0], self._release
        steps = [index] if left == self._expected_left else left
        request, enter = f"deploy step {index + 1} {release.digest}", partial(self._enter, index)
        try:
            outcome = self._runner.send(
                self._journal, release, steps, request, enter, self._before_signing
            )
        except _Reorged:
            return
        except Stale:
            if self._progress.has_moved(index):  # by a reorg, or by another run of this release
                return
            raise
        self._expected_left = left[1:]
        self._require_settled(index, outcome)

    def _index_of(self, entry: JournalEntry) -> int | None:
        """Which step an earlier run signed."""
        signed = [each.step for each in entry.plan.steps]
        for index, planned in enumerate(self._plan.steps):
            by_nonce = self._release.nonce_of(index) == entry.flight.nonce
            if planned.step in signed if self._plan.salt else by_nonce:
                return index
        return None

    def _before_signing(self, snapshot: Snapshot) -> None:
        if self._progress.found.forget_if_reorged():
            raise _Reorged
        cap = self._plan.fee_cap
        for warning in snapshot.market.warnings(cap) if cap and not self.sent else ():
            self._runner.say(f"Warning: {warning}")

    def _enter(self, index: int, outcome: Outcome) -> None:
        self.sent |= bool(outcome.sent)
        if outcome.settled and outcome.mined:
            self._progress.found.enter([index], outcome)
        if is_made(outcome):
            (planned,), count, say = outcome.plan.steps, len(self._plan.steps), self._runner.say
            title = outcome.directory.title(planned)
            say(f"Step {index + 1} of {count} {outcome.finding.verdict}: {title}")
            for address in (new.address for new in planned.creates):
                name = outcome.directory.name(address)
                say(f"{name} is at {address}; its code is the previewed code")

    def _require_settled(self, index: int, outcome: Outcome) -> None:
        """A step that went wrong is for `Progress` to report. With a salt, it does not list one."""
        release, (verdict, reason), hash_ = self._release, outcome.finding, outcome.transaction_hash
        label, facts = release.label(index), {"verdict": verdict, "transaction_hash": hash_}
        if not outcome.settled:
            more = ", or `shiftora speed-up` if it is stuck"
            raise unsettled(label, outcome.finding, hash_, more)
        if not self._plan.salt or is_made(outcome):
            return
        if verdict != "diverged" and index not in self._progress.steps_left():
            return  # another transaction created it first
        if verdict != "replaced":
            raise Stale(f"{label} {verdict} in {hash_}: {reason}; {release.again}", **facts)
        nonce = outcome.mined.transaction.nonce if outcome.mined else release.nonce_of(index)
        taken = f"another transaction took nonce {nonce} from {label}"
        raise Resumable(f"{taken}; run this command again to send it anew", **facts)


class _Reorged(Exception):
    """An earlier step has left its block, so the next one is not to be signed yet."""
