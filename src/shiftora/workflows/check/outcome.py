"""An outcome: the judge's answer about a transaction, with its plan and its record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, Self

from shiftora.errors import Refused, ShiftoraError
from shiftora.evidence.chain_logs import chains_own
from shiftora.evidence.checks import PASSED, Report
from shiftora.evidence.directory import NODES_WORD, Directory
from shiftora.evidence.effects import BlockTime, Effects, Emitted, words_of
from shiftora.evidence.events import Event
from shiftora.evidence.facts import Log, Mined, account_topic
from shiftora.evidence.judge.differences import Alteration, alterations
from shiftora.evidence.judge.execution import calls_inside, execution_of
from shiftora.evidence.judge.moves import JudgedWrite
from shiftora.evidence.plan import Plan, PlannedStep, Step
from shiftora.evidence.record import Record
from shiftora.evidence.summary import summary_json
from shiftora.workflows.store import documents

ReadLog = tuple[Log, Event]


@dataclass(frozen=True)
class Outcome(Report):
    transaction_hash: str
    plan: Plan
    directory: Directory
    mined: Mined | None = None
    writes: Sequence[JudgedWrite] = ()
    confirmations: int | None = None
    """None when the block is not known to be canonical."""
    board_changed: bool | None = None
    """Whether the board has changed since the transaction; None when that is not known."""
    observed: Effects | None = None
    record: Record | None = None
    saved_at: Path | None = None
    sent: bool | None = None
    """Whether a transaction for this request has reached a node. None if it is only verified."""
    resumed: bool = False
    """Whether an earlier run signed it."""

    @property
    def settled(self) -> bool:
        """Whether the nonce is spent, so that sending the same bytes again can do nothing."""
        return self.finding.verdict not in ("pending", "reorged")

    @property
    def first(self) -> PlannedStep | None:
        return next(iter(self.plan.steps), None)

    @property
    def subject(self) -> JudgedWrite | None:
        """What the answer is about: the steps, or else the transaction's own call."""
        verdict = self.finding.verdict
        if first := self.first:
            steps = [first] if self.plan.only_moves else self.plan.steps
            action = "; ".join(map(self.directory.title, steps))
            batch = f"a batch of {len(steps):,} steps: " * (len(steps) > 1)
            return JudgedWrite(first.contract, self.plan.sender, batch + action, verdict)
        if self.mined is None:
            return None
        _, sent, receipt = self.mined
        if calls := calls_inside(sent):
            action = "; ".join(map(self.directory.describe, calls))
            return JudgedWrite(calls[0].to, str(sent.to), action, verdict)
        action = self.directory.describe(Step(sent.to, sent.value, sent.data))
        return JudgedWrite(sent.to or receipt.contract_address, str(sent.sender), action, verdict)

    @property
    def predicted_events(self) -> list[ReadLog]:
        """Once it is mined, a field that follows the block has the value that it should have."""
        steps = self.plan.steps[:1] if self.plan.only_moves else self.plan.steps
        when = self.mined and BlockTime.of(self.mined.header)
        return [
            (log, self.directory.event(log))
            for step in steps
            for predicted in step.events or ()
            for log in [predicted.in_block(when) if when else predicted.log]
        ]

    @property
    def actual_events(self) -> list[ReadLog]:
        """Those that the plan is about."""
        if self.mined is None:
            return []
        logs: Sequence[Log] = self.mined.receipt.logs
        if self.first is None:
            logs = [log for log in logs if not chains_own(log, self.plan.chain_id)]
        elif self.plan.only_moves:
            wallet = self.first.to, self.plan.sender
            logs = [log for log in logs if (log.address, log.account) == wallet]
        else:
            logs = execution_of(self.plan, self.mined).logs
        return [(log, self.directory.event(log)) for log in logs]

    @property
    def effects(self) -> Effects:
        """What it was seen to do, or else what was predicted."""
        if self.observed is None or self.mined is None:
            happened = self.mined is None or self.finding.verdict in ("matched", "not checked")
            return self.plan.effects if happened else Effects()
        paths = {write.place: write.path for write in self.plan.effects.storage or ()}
        seen = self.observed.model_copy(
            update={"events": [Emitted.of(log) for log, _ in self.actual_events]}
        )
        keys = seen.possible_keys(BlockTime.of(self.mined.header))
        keys = [
            *map(account_topic, filter(None, [self.plan.sender])),
            *words_of(self.mined.transaction.data[4:]),
            *keys,
        ]
        storage = []
        for address, own in groupby(seen.storage or (), lambda write: write.address):
            writes = [it.model_copy(update={"path": paths.get(it.place, [])}) for it in own]
            storage += [write for write in writes if write.place in paths]
            others = [write for write in writes if write.place not in paths]
            storage += self.directory.variables(address).with_paths(others, keys)
        return seen.model_copy(update={"storage": storage})

    @property
    def varied(self) -> list[str]:
        return self.directory.varied(self.plan.steps)

    @property
    def chain_events(self) -> list[ReadLog]:
        logs = self.mined.receipt.logs if self.mined else ()
        return [(log, event) for log in logs if (event := chains_own(log, self.plan.chain_id))]

    @property
    def differences(self) -> list[Alteration]:
        if self.first is None or self.mined is None or self._by_safe:
            return []  # a Safe's transaction is its executor's, whose fees and nonce are their own
        return alterations(self.plan, self.mined.transaction)

    @property
    def value(self) -> int | None:
        """The ether that the account sent."""
        if self.mined and self._by_safe:
            return sum(call.value for call in execution_of(self.plan, self.mined).calls or ())
        return self.mined.transaction.value if self.mined else None

    @property
    def _by_safe(self) -> bool:
        return bool(self.first and self.mined and execution_of(self.plan, self.mined).by_safe)

    @property
    def seconds_late(self) -> int | None:
        """How long after a review expired its block was made; None if there is no review."""
        if self.mined is None or self.plan.expires_at is None:
            return None
        return max(self.mined.header.timestamp - self.plan.expires_at, 0)

    def saved(self, path: Path | None, say: Callable[[str], None]) -> Self:
        """With its record saved at `path`. No trouble with the file hides the verdict."""
        if path is None:
            return self
        try:
            if self.record is None:
                raise Refused("this outcome has no record")
            if self.record.verdict != self.finding.verdict:
                raise Refused(f"read offline, its record would say {self.record.verdict}")
            documents.save(self.record, path)
        except ShiftoraError as error:
            say(f"Nothing was saved at {path}: {error}")
            return self
        return replace(self, saved_at=path)

    def as_json(self) -> dict[str, Any]:
        first, subject, mined = self.first, self.subject, self.mined
        predicted = list(map(event_json, self.predicted_events))
        late, proven = self.seconds_late, self.checks.get("inclusion") == PASSED
        return super().as_json() | {
            "chain_id": self.plan.chain_id,
            "contract": subject and subject.contract,
            "account": subject and subject.account,
            "action": subject and subject.action,
            "predicted_by": first and first.predicted_by,
            "caveat": NODES_WORD if first and first.predicted_by == "simulation" else None,
            "transaction_hash": self.transaction_hash,
            **({} if self.sent is None else {"sent": self.sent, "resumed": self.resumed}),
            "replaces": self.record and self.record.replaces,
            "block": mined and mined.header.number,
            "gas_used": mined and mined.receipt.gas_used,
            "value": mined and str(self.value),
            "confirmations": self.confirmations,
            "inclusion": self.record and ("proven" if proven else "not proven"),
            "predicted_event": predicted[0] if predicted and self.plan.only_moves else None,
            "predicted_events": predicted,
            "predicted_result": first and self.directory.result(first),
            "actual_events": list(map(event_json, self.actual_events)),
            "chain_events": list(map(event_json, self.chain_events)),
            **summary_json(self.effects, self.directory),
            "varied": self.varied,
            "writes": [write._asdict() for write in self.writes],
            "differences": [each._asdict() for each in self.differences],
            "late": None if late is None else late > 0,
            "board_changed": self.board_changed,
            "record": self.saved_at and str(self.saved_at),
        }


def event_json(read: ReadLog) -> dict[str, Any]:
    """A log for people to read: raw, and decoded where it can be."""
    log, event = read
    raw = log.as_json()
    where = {"address": raw.pop("address"), "emitter": event.emitter}
    fields = event.fields if event.name else {}
    return {"name": event.name, "fields": fields, **raw, **(where if event.emitter else {})}
