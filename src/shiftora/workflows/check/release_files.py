"""What a release leaves on disk: its manifest, and the records, builds and sources beside it."""

from collections.abc import Callable
from pathlib import Path

from shiftora.errors import Refused
from shiftora.evidence.document import hash_of
from shiftora.evidence.effects import Effects, NewContract
from shiftora.evidence.facts import ContractOnChain, Mined
from shiftora.evidence.judge.contracts import check_new_code
from shiftora.evidence.judge.execution import safes_in
from shiftora.evidence.manifest import Deployed, Manifest
from shiftora.evidence.release_log import ReleaseLog, ViewAnswer
from shiftora.rpc import calls, snapshot
from shiftora.rpc.node import Node
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.predict.views import read_views
from shiftora.workflows.store import documents
from shiftora.workflows.store.explorers import keep_published
from shiftora.workflows.store.records import record_file, records_beside


class ReleaseFiles:
    """With no `out`, the manifest is only kept in memory."""

    def __init__(
        self,
        node: Node,
        release: Proposal,
        out: Path | None,
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self.node, self.release, self.out, self.say = node, release, out, say
        self.manifest = Manifest(chain_id=release.plan.chain_id, contracts=release.plan.existing)
        self._stamp: tuple[int, int] | None = None
        if out:
            documents.reserve(Manifest.KIND, out)
        if out and release.plan.existing and not out.exists():
            raise Refused(_not_the_extended(out))
        self._reload()

    @property
    def transactions(self) -> list[str]:
        """One for each step that is entered, unless the release has a salt."""
        log = self.manifest.log_of(self.release.digest)
        return log.transactions if log else []

    def has(self, index: int) -> bool:
        if self.release.plan.salt:
            return self.entry_of(index) is not None
        return index < len(self.transactions)

    def entry_of(self, index: int) -> Deployed | None:
        """Of the first contract that a step creates, if the manifest has it."""
        creates, directory = self.release.plan.steps[index].creates, self.release.directory
        return self.manifest.contracts.get(directory.name(creates[0].address)) if creates else None

    def lacks_record(self, hash_: str) -> bool:
        return bool(self.out and not record_file(records_beside(self.out), hash_).exists())

    def enter(self, outcome: Outcome) -> None:
        """Add a matched transaction: its record first, so that the manifest never lacks one."""
        assert outcome.mined is not None
        entries, mined = {}, outcome.mined
        as_seen = {it.address: it.last_arguments for it in (outcome.observed or Effects()).creates}
        for new in (new for step in outcome.plan.steps for new in step.creates):
            name, runtime_hash = self.release.directory.name(new.address), new.code_hash
            if new.unknown_bytes:
                runtime_hash = hash_of(self.node.ask(calls.code(new.address, self.head(mined))))
            arguments = self.release.plan.contracts[name].encoded_arguments
            if new.last_arguments and (
                seen := as_seen.get(new.address)
            ):  # they move with the block
                arguments = (
                    arguments[: -2 * len(seen)] + seen.hex() if arguments != "0x" else arguments
                )
            entries[name] = self.new_entry(
                name,
                encoded_arguments=arguments,
                runtime_hash=runtime_hash,
                block=mined.header.number,
                transaction_hash=mined.transaction.hash,
                deployer=_deployer(self.release.plan.sender, mined),
            )
        self.keep_record(outcome)
        self.add(entries, None if self.release.plan.salt else outcome)

    def new_entry(self, name: str, **as_mined: str | int | None) -> Deployed:
        previewed = self.release.contracts.named(name).entry
        assert previewed is not None
        return previewed.model_copy(update=as_mined)

    def add(self, entries: dict[str, Deployed], logged: Outcome | None = None) -> None:
        self._reload()  # another deployment may have written to the path since
        recipes = self.release.recipes
        builds = {name: recipes[name].build for name in entries if name in recipes}
        if entries:
            self.manifest = self.manifest.adding(entries, [b.compiler for b in builds.values()])
        self.manifest = self.release.taught(self.manifest)
        if logged:
            self.manifest = self.manifest.logging(self._log_with(logged))
        if self.out is None:
            return
        for name, build in builds.items():
            keep_published(self.out, name, build, entries[name], self.say)
        documents.save(self.manifest, self.out)
        self._stamp = _stamp_of(self.out)

    def keep_record(self, outcome: Outcome) -> None:
        """A record of the sender's own transaction is never replaced by one that anyone made."""
        if self.out and (record := outcome.record):
            path = record_file(records_beside(self.out), outcome.transaction_hash)
            if record.plan.approved or not path.exists():
                documents.save(record, path)

    def head(self, mined: Mined | None = None) -> int:
        return snapshot.pin(self.node, self.manifest.chain_id, mined.header.number if mined else 0)

    def _log_with(self, outcome: Outcome) -> ReleaseLog:
        release, made = self.release, [outcome.transaction_hash] * len(outcome.plan.steps)
        transactions = [*self.transactions, *made]
        finished = outcome.mined if len(transactions) == len(release.plan.steps) else None
        return ReleaseLog(
            preview_digest=release.digest,
            steps=len(release.plan.steps),
            transactions=transactions,
            views=self._views_at(finished.header.number) if finished and self.out else [],
        )

    def _views_at(self, block: int) -> list[ViewAnswer]:
        """What was approved counts, so that an audit shows a change made during the release."""
        release, answers = self.release, []
        exact = (change for change in release.plan.changes or () if not change.approximate)
        approved = {(change.contract, change.view): change.after for change in exact}
        read = read_views(self.node, release.views, block, self.manifest.contracts)
        for view, returned in zip(release.views, read, strict=True):
            actual = view.shown(returned)
            answer = approved.get((view.contract, view.name), actual)
            if actual not in (None, answer):
                self.say(
                    f"Warning: {view.contract}.{view.name} is {actual}, not {answer} as previewed"
                )
            if answer is not None:
                answers.append(ViewAnswer(contract=view.contract, view=view.name, answer=answer))
        return answers

    def _reload(self) -> None:
        """Take up the manifest at `out`, if this release may add to it."""
        out, chain_id = self.out, self.release.plan.chain_id
        if out is None or not out.exists() or documents.is_empty(out):
            return
        if self._stamp == (stamp := _stamp_of(out)):
            return
        manifest, self._stamp = documents.load(Manifest, out), stamp
        head, why = self.head(), f"it is for chain {manifest.chain_id}"
        conflicts = (self._conflict(*each, head) for each in manifest.contracts.items())
        if manifest.chain_id != chain_id or (why := next(filter(None, conflicts), "")):
            raise Refused(f"{out} is another deployment's manifest: {why}; choose another --out")
        listed = {name: manifest.contract(name) for name in manifest.contracts}
        if any(listed.get(name) != at for name, at in self.release.plan.existing.items()):
            raise Refused(_not_the_extended(out))
        log = manifest.log_of(self.release.digest)
        if log and not self.node.ask(calls.receipt(log.transactions[-1])):
            why = "the node does not show the last transaction of this release"
            raise Refused(f"{out} is another deployment's manifest: {why}; choose another --out")
        self.manifest = manifest

    def _conflict(self, name: str, deployed: Deployed, head: int) -> str | None:
        code = self.node.ask(calls.code(deployed.address, head))
        if hash_of(code) != deployed.runtime_hash:
            return f"its {name} is not on this chain"
        if not (creation := self.release.plan.contracts.get(name)):
            return None
        if (creation.address, creation.build_hash) != (deployed.address, deployed.build_hash):
            return f"it has another {name}"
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
