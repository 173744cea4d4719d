"""Every form of `verify`: choosing the node and the manifest, and then the check."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from shiftora.errors import BadInput, ShiftoraError
from shiftora.evidence.checks import Report
from shiftora.evidence.document import kind_of
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.plan import Plan
from shiftora.evidence.record import Record
from shiftora.rpc import calls
from shiftora.rpc.flight import Wait
from shiftora.rpc.node import Node
from shiftora.workflows.check.files import NothingToVerify, Target, read_verifiable
from shiftora.workflows.check.manifests import verify_manifest
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.plans import verify_plan
from shiftora.workflows.check.records import verify_record
from shiftora.workflows.check.release.files import ReleaseFiles
from shiftora.workflows.check.release.sent_elsewhere import finish_with
from shiftora.workflows.check.transactions import verify_against, verify_transaction
from shiftora.workflows.connect import connect, find_node
from shiftora.workflows.deployment import Deployment
from shiftora.workflows.predict.opening import opened
from shiftora.workflows.predict.proposal import Proposal
from shiftora.workflows.store import documents
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import default_manifest, manifest_beside, reserve_record

_GRAVITY = (1, 2, 3, 0)


def gravest_status(first: int, second: int) -> int:
    return min(first, second, key=_GRAVITY.index)


class Result(NamedTuple):
    target: Path | str
    exit_status: int
    report: Report | None = None
    complaint: str | None = None
    error: ShiftoraError | None = None
    """With exit status 0, the file is of another kind and was passed over."""


@dataclass
class Verifier:
    rpc: str | None
    manifest: Path | None
    wait: Wait
    say: Callable[[str], None] = lambda _: None
    from_environment: frozenset[str] = frozenset()
    """Those of `rpc` and `manifest` that no flag names. They serve only their own chain."""
    needs_node: bool = False
    connected: Deployment | None = None
    """A node and a manifest that are already open, in place of `rpc` and `manifest`."""
    _notes: set[str] = field(default_factory=set, init=False)
    _loaded: dict[Path | None, Contracts] = field(default_factory=dict, init=False)

    def verify(self, target: Target) -> Report:
        path = target.what
        if isinstance(path, str):
            return verify_transaction(self.node(), self._named_or_served, path, self.wait)
        fields = read_verifiable(path, target.named)
        with documents.naming(path):
            return self.verify_document(fields, path)

    def verify_document(self, fields: dict[str, Any], path: Path | None = None) -> Report:
        """`path` is its file, if it has one. A user's own builds are kept beside that."""
        if kind_of(fields) == "manifest":
            listed = Contracts(documents.opened(Manifest, fields, path), path)
            return verify_manifest(self.node(), listed, self.wait)
        if kind_of(fields) != "record":
            return self._verify_plan(fields, path)[0]
        record = documents.opened(Record, fields, path)
        chain_id = record.plan.chain_id
        contracts = self._contracts_for(chain_id)
        if path and record.plan.preview_digest and not contracts.manifest:
            contracts = self._load(manifest_beside(path))
        return verify_record(record, self._node_for(chain_id), self.wait, contracts)

    def result_of(self, target: Target, strict: bool) -> Result:
        """One of many, so an error is a result like any other."""
        try:
            report = self.verify(target)
        except ShiftoraError as error:
            skipped = isinstance(error, NothingToVerify) and not target.named
            return Result(target.what, 0 if skipped else error.exit_status, error=error)
        complaint = report.complaint(strict)
        return Result(target.what, 1 if complaint else report.exit_status, report, complaint)

    def verify_into_markdown(
        self, path: Path, out: Path, render: Callable[[Proposal, Report], str]
    ) -> Report:
        """A plan whose figures do not follow from its builds is not written out."""
        documents.reserve_markdown(out)
        if (kind := kind_of(fields := read_verifiable(path, True))) not in ("preview", "review"):
            raise BadInput(f"--markdown goes with a preview or a review, and {path} is a {kind}")
        with documents.naming(path):
            report, proposal = self._verify_plan(fields, path)
        if proposal:
            documents.save_markdown(render(proposal, report), out)
        return report

    def verify_one(self, target: Target, out: Path | None) -> Report:
        """With `out`, its record is saved there."""
        reserve_record(out)
        report = self.verify(target)
        if isinstance(report, Outcome):
            return report.saved(out, self.say)
        if out:
            self.say(f"Nothing was saved at {out}: this outcome has no record")
        return report

    def verify_against(
        self, hashes: Sequence[str], sources: Sequence[Path], out: Path | None
    ) -> tuple[Report, Path | None]:
        """Against reviews, `out` takes the record. Against a preview it takes the manifest, and
        is returned."""
        files = [(path, documents.read_fields(path)) for path in sources]
        if any(kind_of(fields) == "preview" for _, fields in files):
            if files[1:]:
                raise BadInput("--against takes one preview, or else reviews")
            return self._verify_release(hashes, *files[0], out)
        if hashes[1:]:
            raise BadInput("--against REVIEW goes with one target")
        reviews = []
        for path, fields in files:
            with documents.naming(path):
                reviews.append(documents.opened(Plan, fields, path, "review"))
        plan = Plan.joined(reviews)
        contracts = self._contracts_for(plan.chain_id)
        reserve_record(out)
        outcome = verify_against(self.node(), contracts, hashes[0], plan, self.wait)
        return outcome.saved(out, self.say), None

    def node(self) -> Node:
        return self.connected.node if self.connected else self._answering()[0]

    def _answering(self) -> tuple[Node, int]:
        """A node that is down is waited for once, not once for each file."""
        if isinstance(self._reached, ShiftoraError):
            raise self._reached.with_traceback(None)
        return self._reached

    def _verify_release(
        self, hashes: Sequence[str], path: Path, fields: dict[str, Any], out: Path | None
    ) -> tuple[Report, Path | None]:
        with documents.naming(path):
            release = opened(fields, "preview", path)
        out = out or (self.manifest if release.plan.existing else None)
        files = ReleaseFiles(self.node(), release, out)
        outcomes = finish_with(files, hashes, self.wait)
        report = verify_manifest(self.node(), Contracts(files.manifest, out or path), self.wait)
        return report.made_by(outcomes, release.directory), out

    def _verify_plan(
        self, fields: dict[str, Any], path: Path | None
    ) -> tuple[Report, Proposal | None]:
        """Only a manifest says which transactions a Safe made a release's steps in."""
        plan = documents.opened(Plan, fields, path, kind_of(fields))
        contracts = self._contracts_for(plan.chain_id)
        beside = path and path.with_name(default_manifest(plan.chain_id).name)
        with suppress(BadInput):
            if plan.kind == "preview" and not contracts.manifest and beside and beside.is_file():
                contracts = self._load(beside)
        return verify_plan(plan, fields["digest"], path, self._node_for(plan.chain_id), contracts)

    @cached_property
    def _reached(self) -> tuple[Node, int] | ShiftoraError:
        try:
            node = find_node(self.rpc)
            return node, node.ask(calls.chain_id())
        except ShiftoraError as error:
            return error

    def _node_for(self, chain_id: int) -> Node | None:
        """A node that was named has to answer, if only to say that it is on another chain."""
        if self.connected:
            return self.connected.node
        if not (self.rpc or self.needs_node):
            return None
        node, its_chain = self._answering()
        if its_chain == chain_id or self.needs_node or "rpc" not in self.from_environment:
            return node
        why = f"it is on chain {its_chain}, not {chain_id}"
        self._note(f"Checking offline, without SHIFTORA_RPC: {why}")
        return None

    def _load(self, manifest: Path | None) -> Contracts:
        if manifest not in self._loaded:
            self._loaded[manifest] = Contracts.load(manifest)
        return self._loaded[manifest]

    @cached_property
    def _named_or_served(self) -> Contracts:
        if self.manifest:
            return self._load(self.manifest)
        try:
            return connect(self.rpc, None).contracts
        except BadInput:
            return self._load(None)

    def _contracts_for(self, chain_id: int) -> Contracts:
        if self.connected:
            return self.connected.contracts
        named = self._load(self.manifest).manifest
        if named and "manifest" in self.from_environment and named.chain_id != chain_id:
            self._note(f"Checking without SHIFTORA_DEPLOYMENT: it is not for chain {chain_id}")
            return self._load(None)
        return self._load(self.manifest)

    def _note(self, note: str) -> None:
        if note not in self._notes:
            self._notes.add(note)
            self.say(note)
