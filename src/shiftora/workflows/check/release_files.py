"""What a release leaves on disk: its manifest, and the records, builds and sources beside it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path

from filelock import FileLock

from shiftora.errors import BadInput, NotKnownYet, Refused
from shiftora.evidence.document import NewerVersion, hash_of
from shiftora.evidence.effects import Effects, NewContract
from shiftora.evidence.facts import ContractOnChain, Header, Mined
from shiftora.evidence.judge.contracts import check_new_code
from shiftora.evidence.judge.execution import safes_in
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.record import Record
from shiftora.evidence.release_log import MinedStep, ReleaseLog, ViewAnswer
from shiftora.evidence.safe import NOBODY
from shiftora.rpc import calls, snapshot
from shiftora.rpc.flight import ONE_LOOK, UNKNOWN_HASH, Flight, Landed, follow
from shiftora.rpc.node import Node
from shiftora.workflows.check.canonical import predates_the_chain, status_of
from shiftora.workflows.check.landed import outcome_of
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.views import read_views
from shiftora.workflows.store import documents
from shiftora.workflows.store.explorers import keep_published
from shiftora.workflows.store.records import record_file, records_beside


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
            raise Refused(_not_the_extended(out))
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
            record = documents.load(Record, record_file(records_beside(self.out), hash_))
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
            raise Refused(_of_another(self.out, "its records are older than this chain"))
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
        self.add(dict(self._entries_from(outcome)) if ran else {}, steps)

    def new_entry(self, name: str, **as_mined: str | int | None) -> Deployed:
        previewed = self.release.contracts.named(name).entry
        assert previewed is not None
        return previewed.model_copy(update=as_mined)

    def add(
        self,
        entries: dict[str, Deployed],
        steps: Sequence[MinedStep] = (),
        dropped: Collection[str] = (),
    ) -> None:
        """The `entries` are all that these steps have created."""
        recipes, indexes = self.release.recipes, [step.step for step in steps]
        builds = {name: recipes[name].build for name in entries if name in recipes}
        for name, build in builds.items() if self._target else ():
            assert self._target is not None
            keep_published(self._target, name, build, entries[name], self.say)
        with self._changing():
            is_news = bool(entries.keys() - self.manifest.contracts.keys())
            self._drop({*dropped, *self._created_by(indexes)} - entries.keys())
            if entries:
                compilers = [build.compiler for build in builds.values()]
                self.manifest = self.manifest.adding(entries, compilers)
            if steps and not self.release.plan.salt:
                self._set_log(self.listed | {step.step: step for step in steps})
            if self.log or entries:
                self.manifest = self.release.taught(self.manifest)
            if self.log or is_news:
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

    def require_stopped_releases_unchanged(self) -> None:
        """This release may be the rest of one, and so relies on which of its steps ran."""
        ours = self.log
        for log in takewhile(lambda each: each is not ours, self.manifest.releases):
            taken_over = log.state == "open" or log.closed_by == self.release.digest
            for mined in log.mined if taken_over else ():
                if not self._still_holds(mined):
                    raise NotKnownYet(
                        f"the chain no longer shows step {mined.step + 1} of the stopped release "
                        f"{log.preview_digest} as {self.out} has it; run the `shiftora deploy` of "
                        "that release again"
                    )

    def _still_holds(self, mined: MinedStep) -> bool:
        """The record of a step that has only moved to another block is brought up to date."""
        hash_ = mined.transaction
        if not mined.ran:
            receipt = self.node.ask(calls.receipt(hash_))
            as_listed = receipt and (mined.verdict == "replaced" or not receipt.succeeded)
            return bool(as_listed) or hash_ == UNKNOWN_HASH
        if self.standing_block(hash_) or not (record := self.record_of(hash_)):
            return True
        if not isinstance(landed := follow(self.node, Flight(hash=hash_), ONE_LOOK), Landed):
            return False
        now = outcome_of(self.node, record.plan, landed, self.release.contracts, hash_, True)
        if not now.record or now.finding.verdict != mined.verdict:
            return False
        with self._changing():
            moved = {
                name: entry.model_copy(update={"block": landed.mined.header.number})
                for name, entry in self.manifest.contracts.items()
                if entry.transaction_hash == hash_
            }
            contracts = self.manifest.contracts | moved
            self.manifest = self.manifest.model_copy(update={"contracts": contracts})
        self._keep_record(now.record)
        return True

    def reload(self) -> None:
        """Take up the manifest at `out`, if this release may add to it."""
        out, plan = self.out, self.release.plan
        if out is None or not out.exists() or documents.is_empty(out):
            return
        if self._stamp == (stamp := _stamp_of(out)):
            return
        manifest = documents.load(Manifest, out)
        listed = {name: manifest.contract(name) for name in manifest.contracts}
        head, why = self.head(), f"it is for chain {manifest.chain_id}"
        conflicts = (self._conflict(*each, head) for each in listed.items())
        if manifest.chain_id != plan.chain_id or (why := next(filter(None, conflicts), "")):
            raise Refused(_of_another(out, why))
        for name, entry in plan.existing.items():  # a reorg may have moved it to another block
            if (
                name not in listed
                or listed[name].model_copy(update={"block": entry.block}) != entry
            ):
                raise Refused(_not_the_extended(out))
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
                record_file(records_beside(path), hash_).unlink(missing_ok=True)

    def _own_transactions(self) -> set[str]:
        entries = (at for name, at in self.manifest.contracts.items() if self.is_ours(name))
        creations = filter(None, (entry.transaction_hash for entry in entries))
        return {*creations, *(self.log.transactions if self.log else ())}

    def _created_by(self, indexes: Sequence[int]) -> list[str]:
        steps, directory = self.release.plan.steps, self.release.directory
        return [directory.name(new.address) for n in indexes for new in steps[n].creates]

    def _drop(self, names: Collection[str]) -> None:
        gone = set(filter(self.is_ours, names))
        kept = {name: at for name, at in self.manifest.contracts.items() if name not in gone}
        self.manifest = self.manifest.model_copy(update={"contracts": kept})

    def _entries_from(self, outcome: Outcome) -> Iterator[tuple[str, Deployed]]:
        """Of a step that diverged, only the contracts that it did create as previewed."""
        assert outcome.mined is not None
        mined, diverged = outcome.mined, outcome.finding.verdict == "diverged"
        as_seen = {it.address: it for it in (outcome.observed or Effects()).creates}
        sent = {step.contract for step in outcome.plan.steps if step.is_creation}
        for new in outcome.plan.effects.creates:
            name, runtime_hash = self.release.directory.name(new.address), new.code_hash
            seen = as_seen.get(new.address)
            created = new.address in sent or (seen and seen.init_code_hash == new.init_code_hash)
            if new.unknown_bytes or diverged:
                code = self.node.ask(calls.code(new.address, self.head(mined.header.number)))
                runtime_hash, check = (
                    hash_of(code),
                    check_new_code(new, name, ContractOnChain(code)),
                )
                if diverged and (check.status == "failed" or not created):
                    continue
            arguments = self.release.plan.contracts[name].encoded_arguments
            if seen and (moving := seen.last_arguments) and arguments != "0x":
                arguments = arguments[: -2 * len(moving)] + moving.hex()
            entry = self.new_entry(
                name,
                encoded_arguments=arguments,
                runtime_hash=runtime_hash,
                block=mined.header.number,
                transaction_hash=mined.transaction.hash,
                deployer=_deployer(self.release.plan.sender, mined),
            )
            yield name, entry

    def _keep_record(self, record: Record | None) -> None:
        """A record of the sender's own transaction is never replaced by one that anyone made."""
        if not (self._target and record):
            return
        hash_ = record.mined.transaction.hash
        path, kept = record_file(records_beside(self._target), hash_), self.record_of(hash_)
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
            log = self._with_views(log, old) if len(transactions) == total else log
            new.append(log.closed(old.closed_by) if old and old.closed_by else log)
        logs[place : place + 1] = new
        self.manifest = self.manifest.model_copy(update={"releases": logs})

    def _with_views(self, log: ReleaseLog, old: ReleaseLog | None) -> ReleaseLog:
        """As they were after the last step's block. If the node has dropped that state, the old
        log's reading stands."""
        release, views, diverged = self.release, [], []
        block = self._block_with_state(log.transactions[-1]) if release.views else None
        if block is not None:
            exact = (change for change in release.plan.changes or () if not change.approximate)
            approved = {(change.contract, change.view): change.after for change in exact}
            read = read_views(self.node, release.views, block, self.manifest.contracts)
            for view, returned in zip(release.views, read, strict=True):
                actual, where = view.shown(returned), {"contract": view.contract, "view": view.name}
                answer = approved.get((view.contract, view.name), actual)
                views += [] if answer is None else [ViewAnswer(**where, answer=answer)]
                diverged += [] if answer == actual else [ViewAnswer(**where, answer=actual)]
        elif old and old.transactions == log.transactions:
            views, diverged = old.views, old.diverged_views
        return log.model_copy(update={"views": views, "diverged_views": diverged})

    def _block_with_state(self, hash_: str) -> int | None:
        """A transaction's block, if the node can still read the state that it left."""
        if (receipt := self.node.ask(calls.receipt(hash_))) is None:
            return None
        self.head(not_before=receipt.block)
        kept = self.node.ask(calls.read(NOBODY, b"", receipt.block).if_kept())
        return None if kept is None else receipt.block

    def _close_earlier_releases(self) -> None:
        logs, ours = list(self.manifest.releases), self.log
        for place, log in enumerate(takewhile(lambda each: each is not ours, list(logs))):
            logs[place] = log.closed(self.release.digest) if log.state == "open" else log
        self.manifest = self.manifest.model_copy(update={"releases": logs})

    def _conflict(self, name: str, deployed: Deployed, head: int) -> str | None:
        creation = self.release.plan.contracts.get(name)
        same = creation and creation.address == deployed.address
        if creation and not (same and creation.build_hash == deployed.build_hash):
            return f"it has another {name}"
        if creation and deployed.preview_digest == self.release.digest:
            return None  # this release's own entries follow the chain
        code = self.node.ask(calls.code(deployed.address, head))
        if hash_of(code) != deployed.runtime_hash:
            return f"its {name} is not on this chain"
        if not creation:
            return None
        if creation.step is not None:
            creates = self.release.plan.steps[creation.step].creates
            require_new_code(
                next(it for it in creates if it.address == creation.address), name, code
            )
        # A development chain that was started again may hold the same code at the same address.
        if hash_ := deployed.transaction_hash:
            receipt = self.node.ask(calls.receipt(hash_))
            if receipt is None or receipt.block != deployed.block:
                return f"the transaction of its {name} is not in block {deployed.block}"
        return None


def _of_another(out: Path, why: str) -> str:
    return f"{out} is another deployment's manifest: {why}; choose another --out"


def _stamp_of(path: Path) -> tuple[int, int]:
    """It differs once the file has been written again."""
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def _not_the_extended(out: Path) -> str:
    return f"the preview adds to another manifest than {out}; name that one with --deployment"


def _deployer(sender: str, mined: Mined) -> str | None:
    """A Safe deploys through whoever executes its transaction, who may use a relayer."""
    through = {mined.transaction.to, *safes_in(mined.receipt.logs)}
    return sender if sender in through else mined.transaction.sender


def require_new_code(new: NewContract, name: str, code: bytes) -> None:
    if (check := check_new_code(new, name, ContractOnChain(code))).status == "failed":
        raise Refused(check.reason)
