"""Auditing a manifest: every record, none missing, the sources, and what changed unrecorded."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from shiftora.builds.standards import standard_abi
from shiftora.errors import Refused, ShiftoraError
from shiftora.rpc import snapshot
from shiftora.workflows.check.audit.events import Unrecorded, unrecorded
from shiftora.workflows.check.audit.recorded import Recorded
from shiftora.workflows.check.audit.scope import (
    UNKNOWN_EVENT,
    Scope,
    Subject,
    declared_in,
    last_part,
)
from shiftora.workflows.check.audit.sources import SourceFault, not_compiled, source_faults
from shiftora.workflows.check.audit.storage import Overwritten, StorageLedger
from shiftora.workflows.check.audit.views import Drift, ViewAudit
from shiftora.workflows.check.files import Target, targets_in
from shiftora.workflows.check.verifier import Result, Verifier
from shiftora.workflows.predict.views import views_of
from shiftora.workflows.rulebook import rulebook
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import records_beside


@dataclass(frozen=True)
class Audit:
    """What is found beside the verdict on each file."""

    block: int
    missing: list[str]
    unfinished: list[str]
    sources: list[SourceFault]
    storage: list[Overwritten]
    drift: list[Drift]
    not_compiled: list[str]
    unrecorded: list[Unrecorded] = field(default_factory=list)

    @property
    def to_allow(self) -> list[str]:
        """What `--allow` would have to name, for every unrecorded change to be accepted."""
        changes: list[Overwritten | Drift | Unrecorded]
        changes = [*self.storage, *self.drift, *self.unrecorded]
        return list(dict.fromkeys(each.subject.full_name for each in changes if each.watched))

    @property
    def failed(self) -> bool:
        return bool(self.missing or self.unfinished or self.sources or self.to_allow)

    def as_json(self) -> dict[str, Any]:
        return {
            "block": self.block,
            "missing": self.missing,
            "unfinished": self.unfinished,
            "sources": [each._asdict() for each in self.sources],
            "not_compiled": self.not_compiled,
            "storage": [each.as_json() for each in self.storage],
            "drift": [each.as_json() for each in self.drift],
            "unrecorded": [each._asdict() for each in self.unrecorded],
            "allow": self.to_allow,
        }


def audit(
    verifier: Verifier,
    path: Path,
    others: Sequence[Path],
    scope: Scope,
    report: Callable[[Result], None],
    report_state: Callable[[Audit], None],
) -> Audit:
    """Each file is verified strictly, and its result is given to `report` as it comes. All but
    the events is given to `report_state`, as the scan for those may be long."""
    contracts = Contracts.load(path)
    assert contracts.manifest is not None
    node, manifest = verifier.node(), contracts.manifest
    snapshot.pin(node, manifest.chain_id)
    recorded, sources = Recorded(manifest), source_faults(contracts)
    own = [records_beside(path)] if records_beside(path).is_dir() else []
    found = [Target(path), *(each for where in (*own, *others) for each in targets_in(where))]
    for target in {Path(each.what).resolve(): each for each in found}.values():
        report(recorded.add(verifier.result_of(target, strict=True)))

    # Moves in a game are nobody's change to a release.
    ours = {
        each.address: each
        for each in manifest.contracts.values()
        if not rulebook().name_of(contracts, each.address, each.runtime_hash)
    }
    directory = contracts.directory
    ledger = StorageLedger(recorded, games=contracts.names.keys() - ours.keys())
    views = {
        view: Subject.named(directory.variables(view.address), view.name)
        for view in views_of(directory, ours)
    }
    if scope.watch or scope.allow:
        seen = [*views.values(), *ledger.subjects(), *_events_of(contracts)]
        scope.require_known(seen, _unwatchable(contracts, recorded))

    # Only now, as a node keeps the state of few blocks.
    newest = max((each.header.number for each in recorded.in_order), default=0)
    head = snapshot.pin(node, manifest.chain_id, newest)
    ledger.compare_with(node, head)
    view_audit = ViewAudit(node, recorded, ledger, head)
    drift = [
        Drift(views[view], left, view_audit.now[view], scope.watches(views[view]))
        for view, left in view_audit.drifted(list(views)).items()
        if left is not None or (scope.watch and scope.watches(views[view]))
    ]
    gaps = recorded.missing(), recorded.unfinished(path.parent)
    state = Audit(head, *gaps, sources, ledger.overwritten(scope), drift, not_compiled(contracts))
    report_state(state)
    try:
        events = unrecorded(
            node, contracts, [*ours.values()], recorded.transactions, head, scope, verifier.say
        )
    except ShiftoraError as error:
        if not state.failed:
            raise
        raise Refused(f"the audit failed before its scan for events, in which {error}") from None
    return replace(state, unrecorded=events)


def _events_of(contracts: Contracts) -> Iterator[Subject]:
    """All that the directory can name a log by."""
    directory = contracts.directory
    for address, name in contracts.names.items():
        abis, on_trust = directory.abis(address), directory.abis_on_trust(address)
        abis += directory.every_abi() if on_trust is None else [*on_trust, standard_abi()]
        yield from (Subject(name, event.name) for abi in abis for event in abi.events)
        yield Subject(name, UNKNOWN_EVENT)


def _unwatchable(contracts: Contracts, recorded: Recorded) -> Iterator[Subject]:
    """Every variable, written or not, and the events that a build may log without declaring."""
    listed = map(contracts.directory.variables, contracts.names)
    for variables in *listed, *recorded.variables.values():
        yield from (Subject.named(variables, last_part(name)) for name in declared_in(variables))
        yield from (Subject(variables.contract, event.name) for event in standard_abi().events)
