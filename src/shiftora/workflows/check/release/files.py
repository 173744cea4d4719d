"""What a release leaves on disk: its manifest, and the records, builds and sources beside it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

from filelock import FileLock

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence.document import NewerVersion
from shiftora.evidence.facts import Header
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.record import Record
from shiftora.evidence.release_log import MinedStep, ReleaseLog
from shiftora.rpc import snapshot
from shiftora.rpc.flight import ONE_LOOK, UNKNOWN_HASH
from shiftora.rpc.node import Node
from shiftora.workflows.check.canonical import predates_the_chain, status_of
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.release import conflicts
from shiftora.workflows.check.release.entries import entries_from
from shiftora.workflows.check.release.views import with_views
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.store import documents
from shiftora.workflows.store.explorers import keep_published
from shiftora.workflows.store.records import record_beside


class ReleaseFiles:
    """With no `out`, or unless it `writes`, changes are only kept in memory."""

    def __init__(
        self,
        node: Node,
        release: Proposal,
        out: Path | None,
        say: Callable[[str], None] = lambda _: None,
        writes: bool = True,
    ) -> None:
        self.node, self.release, self.out, self.say = node, release, out, say
        self.manifest = Manifest(chain_id=release.plan.chain_id, contracts=release.plan.existing)
        self._target = out if writes else None
        self._stamp: tuple[int, int] | None = None
        if self._target:
            documents.reserve(Manifest.KIND, self._target)
        if out and release.plan.existing and not out.exists():
            raise conflicts.adds_to_another_manifest(out)
        self.reload()

    @property
    def log(self) -> ReleaseLog | None:
        return self.manifest.log_of(self.release.digest)

    @property
    def listed(self) -> dict[int, MinedStep]:
        """What the manifest says of each step, which the chain has yet to bear out."""
        if not self.release.plan.salt:
            return {each.step: each for each in (self.log.mined if self.log else ())}
        return {
            index: MinedStep(step=index, transaction=hash_, verdict="matched")
            for index in range(len(self.release.plan.steps))
            if (entry := self.entry_of(index))
            for hash_ in [entry.transaction_hash or UNKNOWN_HASH]
        }

    @property
    def transactions_of_others(self) -> set[str]:
        others = (log for log in self.manifest.releases if log is not self.log)
        return {hash_ for log in others for hash_ in log.transactions}

    def entry_of(self, index: int) -> Deployed | None:
        """Of the first contract that a step creates, if the manifest has it."""
        return next(map(self.manifest.contracts.get, self._created_by([index])), None)

    def is_ours(self, name: str) -> bool:
        """Whether the manifest has a contract of this name from this release."""
        listed = name in self.manifest.contracts
        return listed and self.manifest.contract(name).preview_digest == self.release.digest

    def head(self, not_before: int = 0) -> int:
        return snapshot.pin(self.node, self.manifest.chain_id, not_before)

    def record_of(self, hash_: str) -> Record | None:
        """None if it is missing or damaged."""
        if self.out is None:
            return None
        try:
            record = documents.load(Record, record_beside(self.out, hash_))
            sound = record.mined.transaction.hash == hash_ and record.inclusion().status != "failed"
        except NewerVersion:
            raise
        except (BadInput, Refused):
            return None
        return record if sound else None

    def standing_block(self, hash_: str) -> Header | None:
        """That of a transaction's record, if the chain still holds it."""
        if (record := self.record_of(hash_)) is None:
            return None
        status = status_of(self.node, record, ONE_LOOK)
        if status.finding and status.finding.verdict == "pending":
            reason = f"{status.finding.reason}; run this command again once it has caught up"
            raise NotKnownYet(reason, verdict="pending")
        if status.canonical.status != "failed":
            return record.mined.header
        if self.out and predates_the_chain(self.node, record):
            raise conflicts.of_another_deployment(self.out, "its records are older than this chain")
        return None

    def is_matched(self, hash_: str) -> bool:
        return bool((record := self.record_of(hash_)) and record.verdict == "matched")

    def needs_no_update(self, indexes: Sequence[int], hash_: str) -> bool:
        """Whether the log, the record and the entries all agree that these steps matched."""
        record, listed, steps = self.record_of(hash_), self.listed, self.release.plan.steps
        entries = map(self.manifest.contracts.get, self._created_by(indexes))
        return (
            record is not None
            and {record.verdict, *(listed[index].verdict for index in indexes)} == {"matched"}
            and [each.step for each in record.plan.steps] == [steps[n].step for n in indexes]
            and all(entry and entry.block == record.mined.header.number for entry in entries)
        )

    def enter(self, steps: Sequence[MinedStep], outcome: Outcome) -> None:
        """Add a mined transaction: its record first, so that the manifest never lacks one."""
        ran = all(step.ran for step in steps)
        if outcome.finding.verdict == "diverged" and not outcome.record:
            return  # only the node's word says so, and it is asked again the next time
        if ran:
            self._keep_record(outcome.record)
        self.add(dict(entries_from(self.node, self.release, outcome)) if ran else {}, steps)

    def enter_moved(self, hash_: str, block: int, record: Record) -> None:
        """A reorg has put a transaction in another block, where it did the same."""
        with self._changing():
            moved = {
                name: entry.model_copy(update={"block": block})
                for name, entry in self.manifest.contracts.items()
                if entry.transaction_hash == hash_
            }
            contracts = self.manifest.contracts | moved
            self.manifest = self.manifest.model_copy(update={"contracts": contracts})
        self._keep_record(record)

    def add(
        self,
        entries: dict[str, Deployed],
        steps: Sequence[MinedStep] = (),
        dropped: Collection[str] = (),
    ) -> None:
        """The `entries` are all that these steps have created."""
        recipes, indexes = self.release.recipes, [step.step for step in steps]
        builds = {name: recipes[name].build for name in entries if name in recipes}
        if self._target:
            for name, build in builds.items():
                keep_published(self._target, name, build, entries[name], self.say)
        with self._changing():
            has_new_contracts = bool(entries.keys() - self.manifest.contracts.keys())
            self._drop({*dropped, *self._created_by(indexes)} - entries.keys())
            if entries:
                compilers = [build.compiler for build in builds.values()]
                self.manifest = self.manifest.adding(entries, compilers)
            if steps and not self.release.plan.salt:
                self._set_log(self.listed | {step.step: step for step in steps})
            if self.log or entries:
                self.manifest = self.release.taught(self.manifest)
            if self.log or has_new_contracts:
                self._close_earlier_releases()

    def forget_steps_from(self, first: int) -> None:
        """The chain does not hold this step, and so holds none after it."""
        if gone := [index for index in self.listed if index >= first]:
            with self._changing():
                self._drop(self._created_by(gone))
                self._set_log({n: each for n, each in self.listed.items() if n not in gone})

    def read_views_again(self) -> bool:
        """Whether what the preview said of the views has been compared with the chain."""
        if all(change.approximate for change in self.release.plan.changes or ()) or not self.log:
            return True
        with self._changing():
            self._set_log(self.listed)
        return bool(self.log.views)

    def reload(self) -> None:
        """Take up the manifest at `out`, if this release may add to it."""
        out = self.out
        if out is None or not out.exists() or documents.is_empty(out):
            return
        if self._stamp == (stamp := _stamp_of(out)):
            return
        manifest = documents.load(Manifest, out)
        conflicts.require_may_add_to(self.node, self.release, manifest, out)
        self.manifest, self._stamp = manifest, stamp

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """One run at a time reads the manifest, changes it and saves it."""
        if (path := self._target) is None:
            yield
            return
        with FileLock(path.with_name(f".{path.name}.lock")):
            self.reload()
            before, recorded = self.manifest, self._own_transactions()
            yield
            if self.manifest != before:
                documents.save(self.manifest, path)
                self._stamp = _stamp_of(path)
            for hash_ in recorded - self._own_transactions():
                record_beside(path, hash_).unlink(missing_ok=True)

    def _own_transactions(self) -> set[str]:
        entries = (at for name, at in self.manifest.contracts.items() if self.is_ours(name))
        creations = filter(None, (entry.transaction_hash for entry in entries))
        return {*creations, *(self.log.transactions if self.log else ())}

    def _created_by(self, indexes: Sequence[int]) -> list[str]:
        steps, names = self.release.plan.steps, self.release.contracts.names
        created = (new.address for index in indexes for new in steps[index].creates)
        return [names[address] for address in created if address in names]

    def _drop(self, names: Collection[str]) -> None:
        gone = set(filter(self.is_ours, names))
        kept = {name: at for name, at in self.manifest.contracts.items() if name not in gone}
        self.manifest = self.manifest.model_copy(update={"contracts": kept})

    def _keep_record(self, record: Record | None) -> None:
        """A record of the sender's own transaction is never replaced by one that anyone made."""
        if not (self._target and record):
            return
        hash_ = record.mined.transaction.hash
        path, kept = record_beside(self._target, hash_), self.record_of(hash_)
        if kept is None and path.is_file():
            path.unlink(missing_ok=True)
        stands = kept and kept.header == record.header and kept.verdict == "matched"
        if record.plan.approved or not stands:
            documents.save(record, path)

    def _set_log(self, steps: dict[int, MinedStep]) -> None:
        """A release of which no step ran has no log."""
        old, total = self.log, len(self.release.plan.steps)
        mined = [steps[index] for index in takewhile(steps.__contains__, count())]
        logs = list(self.manifest.releases)
        place, new = logs.index(old) if old else len(logs), []
        if transactions := [each.transaction for each in mined if each.ran]:
            log = ReleaseLog(
                preview_digest=self.release.digest,
                steps=total,
                transactions=transactions,
                unmatched=[each for each in mined if each.verdict != "matched"],
            )
            if len(transactions) == total:
                log = with_views(self.node, self.release, self.manifest, log, old)
            new.append(log.closed(old.closed_by) if old and old.closed_by else log)
        logs[place : place + 1] = new
        self.manifest = self.manifest.model_copy(update={"releases": logs})

    def _close_earlier_releases(self) -> None:
        logs, ours = list(self.manifest.releases), self.log
        for place, log in enumerate(takewhile(lambda each: each is not ours, list(logs))):
            logs[place] = log.closed(self.release.digest) if log.state == "open" else log
        self.manifest = self.manifest.model_copy(update={"releases": logs})


def _stamp_of(path: Path) -> tuple[int, int]:
    """It differs once the file has been written again."""
    status = path.stat()
    return status.st_ino, status.st_mtime_ns
