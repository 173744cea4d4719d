"""A verdict, and the named checks behind it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

Verdict = Literal[
    "matched", "diverged", "reverted", "replaced", "reorged", "pending", "not checked"
]
Status = Literal["failed", "not checked", "passed"]
STATUSES: tuple[Status, ...] = ("failed", "not checked", "passed")
"""The gravest comes first."""

MEANINGS = {
    "inclusion": "The transaction and its receipt hash to the block's header",
    "effects": "It changed storage, paid ether and created code only as predicted",
    "rules": "The prediction follows from the build's rules",
    "canonical": "The node's chain holds this block, and agrees with all that the file says of it",
    "code": "The runtime code at the address is the build's",
    "same_code": "The code at the address is the code that was reviewed; no build was compared",
    "origin": "The build's own init code created the contract",
    "before": "The state before the write is what the chain held",
    "deployment": "The chain, the contracts and their names are the manifest's",
    "afterwards": "Its release left the views and the rights as previewed",
    "safe": "The Safe's delegate call went to a MultiSend",
    "figures": "Every figure of the preview follows from its builds",
    "deployable": "The preview can still be deployed, or already is",
}


class Finding(NamedTuple):
    verdict: Verdict
    reason: str


class Check(NamedTuple):
    status: Status
    reason: str = ""
    """Why it did not pass, or on whose word it did."""


Checks = dict[str, Check]

PASSED = Check("passed")
RECORDS_WORD = Check("passed", "by the trace that the record keeps, which is its own word")

_UNATTESTED = Finding(
    "not checked", "the record has no proofs, and no node confirmed it, so it may be invented"
)


def failed(reason: object) -> Check:
    return Check("failed", str(reason))


def not_checked(reason: object) -> Check:
    return Check("not checked", str(reason))


def gravest(checks: Iterable[Check]) -> Check:
    """One check made of several. A pass on someone's word is not hidden by a plain one."""
    return min(checks, key=lambda it: (STATUSES.index(it.status), not it.reason), default=PASSED)


def merged(each_ones: Iterable[Checks]) -> Checks:
    """For each name, the gravest of the checks that have it."""
    found = list(each_ones)
    names = dict.fromkeys(name for checks in found for name in checks)
    return {name: gravest(checks[name] for checks in found if name in checks) for name in names}


@dataclass(frozen=True)
class Report:
    """What every answer has, whether it is about a transaction, a manifest or a preview."""

    finding: Finding
    checks: Checks = field(default_factory=dict, kw_only=True)
    """Those that apply."""

    def reasons(self, status: Status) -> dict[str, str]:
        """The checks that have this status, and why."""
        return {name: check.reason for name, check in self.checks.items() if check.status == status}

    @property
    def failure(self) -> str | None:
        return next(iter(self.reasons("failed").values()), None)

    @property
    def exit_status(self) -> int:
        statuses = {"matched": 0, "not checked": 3, "pending": 3}
        return 1 if self.failure else statuses.get(self.finding.verdict, 1)

    def complaint(self, strict: bool) -> str | None:
        """What makes the exit status 1, whatever the verdict."""
        unchecked = self.reasons("not checked")
        would_pass = not self.failure and self.finding.verdict in ("matched", "not checked")
        if strict and unchecked and would_pass:
            return f"--strict needs every check, and these were not made: {', '.join(unchecked)}"
        return self.failure

    def checked(self, checks: Checks) -> Self:
        """With more checks. Nothing stays `matched` once one has failed, or on a receipt that
        neither a proof nor a node stands behind."""
        report, verdict = replace(self, checks=self.checks | checks), self.finding.verdict
        if report.failure and verdict in ("matched", "not checked", "pending"):
            return replace(report, finding=Finding("diverged", report.failure))
        if verdict == "matched" and {"inclusion", "canonical"} <= {*report.reasons("not checked")}:
            return replace(report, finding=_UNATTESTED)
        return report

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.finding.verdict,
            "reason": self.finding.reason,
            "checks": {name: check.status for name, check in self.checks.items()},
            "check_reasons": {name: it.reason for name, it in self.checks.items() if it.reason},
        }
