"""Auditing a manifest: every record, none missing, the sources, and what changed unrecorded."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from shiftora.evidence.manifest import Manifest
from shiftora.rpc import snapshot
from shiftora.workflows.check.audit.sources import SourceFault, source_faults
from shiftora.workflows.check.audit.watching import (
    Drift,
    Unrecorded,
    drift,
    require_watchable,
    unrecorded,
)
from shiftora.workflows.check.files import Target, targets_in
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.verifier import Result, Verifier
from shiftora.workflows.store.contracts import Contracts
from shiftora.workflows.store.records import records_beside


@dataclass(frozen=True)
class Audit:
    """What is found beside the verdict on each file."""

    block: int
    missing: list[str]
    unfinished: list[str]
    sources: list[SourceFault]
    unrecorded: list[Unrecorded]
    drift: list[Drift]

    @property
    def failed(self) -> bool:
        watched = any(e.watched for e in self.unrecorded) or any(v.watched for v in self.drift)
        return bool(self.missing or self.unfinished or self.sources or watched)

    def as_json(self) -> dict[str, Any]:
        return {
            "block": self.block,
            "missing": self.missing,
            "unfinished": self.unfinished,
            "sources": [each._asdict() for each in self.sources],
            "unrecorded": [each._asdict() for each in self.unrecorded],
            "drift": [each._asdict() for each in self.drift],
        }


@dataclass
class _Recorded:
    """The transactions whose records hold. The records themselves are not kept in memory."""

    blocks: dict[str, int] = field(default_factory=dict)
    matched: set[str] = field(default_factory=set)
    nonces: dict[tuple[str, str], range] = field(default_factory=dict)
    """By preview and transaction: the previewed nonces of the steps that it made."""

    def add(self, result: Result) -> None:
        outcome = result.report
        if isinstance(outcome, Outcome) and outcome.record and not outcome.exit_status:
            hash_, part = outcome.transaction_hash, outcome.plan
            self.blocks[hash_] = outcome.record.mined.header.number
            self.matched |= {hash_} if outcome.finding.verdict == "matched" else set()
            if part.preview_digest and part.nonce is not None:
                nonces = range(part.nonce, part.nonce + len(part.steps))
                self.nonces[part.preview_digest, hash_] = nonces


def audit(
    verifier: Verifier,
    path: Path,
    others: Sequence[Path],
    watch: Collection[str],
    report: Callable[[Result], None],
) -> Audit:
    """Each file is verified strictly, and its result is given to `report` as it comes."""
    contracts = Contracts.load(path)
    assert contracts.manifest is not None
    require_watchable(contracts, watch)
    node, manifest = verifier.node(), contracts.manifest
    head, recorded = snapshot.pin(node, manifest.chain_id), _Recorded()
    own = [records_beside(path)] if records_beside(path).is_dir() else []
    found = [Target(path), *(each for where in (*own, *others) for each in targets_in(where))]
    for target in {Path(each.what).resolve(): each for each in found}.values():
        result = verifier.result_of(target, strict=True)
        recorded.add(result)
        report(result)
    events = unrecorded(node, contracts, recorded.blocks, head, watch)
    return Audit(
        head,
        _missing(manifest, recorded),
        _unfinished(manifest, recorded),
        source_faults(contracts),
        events,
        drift(node, contracts, recorded.blocks, events, head, watch),
    )


def _missing(manifest: Manifest, recorded: _Recorded) -> list[str]:
    creations = (deployed.transaction_hash for deployed in manifest.contracts.values())
    missing = [hash_ for hash_ in creations if hash_ and hash_ not in recorded.matched]
    for log in manifest.releases:
        missing += [h for h in log.transactions if (log.preview_digest, h) not in recorded.nonces]
    return list(dict.fromkeys(missing))


def _unfinished(manifest: Manifest, recorded: _Recorded) -> list[str]:
    """The releases that stopped part way, or whose records leave out a step in the middle."""
    found = []
    for log in manifest.releases:
        keys = [(log.preview_digest, hash_) for hash_ in dict.fromkeys(log.transactions)]
        nonces = [recorded.nonces[key] for key in keys if key in recorded.nonces]
        gaps = any(first.stop != second.start for first, second in pairwise(nonces))
        miscounted = sum(map(len, nonces)) != len(log.transactions)
        if len(log.transactions) != log.steps or (
            len(nonces) == len(keys) and (gaps or miscounted)
        ):
            found.append(log.preview_digest)
    return found
