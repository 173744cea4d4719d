"""The transactions whose records hold, and whether they add up to the manifest's releases."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from shiftora.errors import ShiftoraError
from shiftora.evidence.checks import PASSED
from shiftora.evidence.document import digest_of, kind_of
from shiftora.evidence.effects import Effects
from shiftora.evidence.facts import Header
from shiftora.evidence.manifest import Manifest
from shiftora.evidence.variables import Variables
from shiftora.workflows.check.outcome import Outcome
from shiftora.workflows.check.verifier import Result
from shiftora.workflows.store import documents


class RecordedTransaction(NamedTuple):
    hash: str
    header: Header
    position: tuple[int, int]
    effects: Effects | None
    """Without its events, and without a game's storage. None if it was not observed."""


@dataclass
class Recorded:
    """The records themselves are not kept in memory."""

    manifest: Manifest
    transactions: dict[str, RecordedTransaction] = field(default_factory=dict)
    variables: dict[str, Variables] = field(default_factory=dict)
    """For each address that was written to."""
    _nonces: dict[tuple[str, str], range] = field(default_factory=dict)
    """By preview and transaction: the previewed nonces of the steps that it made."""
    _step_counts: set[tuple[str, int]] = field(default_factory=set)
    """Each preview's digest, with how long a record says that it is."""

    @property
    def in_order(self) -> list[RecordedTransaction]:
        return sorted(self.transactions.values(), key=lambda each: each.position)

    def add(self, result: Result) -> Result:
        """The result, which passes if it is of a diverged step that a later release closed."""
        outcome = result.report
        if not (isinstance(outcome, Outcome) and outcome.record and outcome.mined):
            return result
        if self._is_closed(outcome):
            result = result._replace(exit_status=0, complaint=None)
        elif outcome.exit_status:
            return result
        hash_, part, mined = outcome.transaction_hash, outcome.plan, outcome.mined
        if hash_ not in self.transactions or self.transactions[hash_].effects is None:
            effects = self._effects_of(outcome)
            found = RecordedTransaction(hash_, mined.header, mined.position, effects)
            self.transactions[hash_] = found
        if part.preview_digest and part.nonce is not None:
            nonces = range(part.nonce, part.nonce + len(part.steps))
            self._nonces[part.preview_digest, hash_] = nonces
        if part.preview_digest and part.preview_steps is not None:
            self._step_counts.add((part.preview_digest, part.preview_steps))
        return result

    def _is_closed(self, outcome: Outcome) -> bool:
        record, log = outcome.record, self.manifest.log_of(outcome.plan.preview_digest or "")
        if not (record and log and log.state == "closed"):
            return False
        if record.verdict == "matched":
            return [*outcome.reasons("failed"), *outcome.reasons("not checked")] == ["afterwards"]
        stated = {(each.transaction, each.verdict) for each in log.unmatched}
        return (
            (outcome.transaction_hash, "diverged") in stated
            and record.verdict == "diverged"
            and record.observed in (None, outcome.observed)
            and outcome.checks["inclusion"] == outcome.checks["canonical"] == PASSED
        )

    def _effects_of(self, outcome: Outcome) -> Effects | None:
        if outcome.plan.only_moves:
            return Effects()
        if outcome.observed is None:
            return None
        effects, directory = outcome.effects, outcome.directory
        storage = [it for it in effects.storage or () if it.address not in directory.narrators]
        self.variables |= {at: directory.variables(at) for at in {it.address for it in storage}}
        return effects.model_copy(update={"events": None, "storage": storage})

    def missing(self) -> list[str]:
        creations = (deployed.transaction_hash for deployed in self.manifest.contracts.values())
        missing = [hash_ for hash_ in creations if hash_ and hash_ not in self.transactions]
        for log in self.manifest.releases:
            missing += [h for h in log.transactions if (log.preview_digest, h) not in self._nonces]
        return list(dict.fromkeys(missing))

    def unfinished(self, folder: Path) -> list[str]:
        """The releases that stopped and are not closed, or that leave out one of their steps."""
        found, counts = [], {*self._step_counts, *_step_counts_of_previews(folder)}
        for log in self.manifest.releases:
            keys = [(log.preview_digest, hash_) for hash_ in dict.fromkeys(log.transactions)]
            nonces = [self._nonces[key] for key in keys if key in self._nonces]
            gaps = any(first.stop != second.start for first, second in pairwise(nonces))
            miscounted = sum(map(len, nonces)) != len(log.transactions)
            if (
                log.state == "open"
                or (log.state == "finished" and len(nonces) == len(keys) and (gaps or miscounted))
                or any(of == log.preview_digest and count != log.steps for of, count in counts)
            ):
                found.append(log.preview_digest)
        return found


def _step_counts_of_previews(folder: Path) -> Iterator[tuple[str, int]]:
    """Of those beside a manifest, by digest. Not every record says how long its release was."""
    for path in filter(Path.is_file, folder.glob("*.json")):
        with suppress(ShiftoraError):
            fields = documents.read_fields(path)
            if kind_of(fields) == "preview" and isinstance(steps := fields.get("steps"), list):
                yield digest_of(fields), len(steps)
