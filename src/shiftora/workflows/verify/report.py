"""What every answer of `verify` has: a verdict, and the named checks behind it."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from shiftora.evidence.checks import Checks, Status
from shiftora.evidence.verdict import Finding


@dataclass(frozen=True)
class Report:
    finding: Finding
    checks: Checks = field(default_factory=dict, kw_only=True)
    """Those that apply."""

    def reasons(self, status: Status) -> dict[str, str]:
        """The checks that came out so, and why."""
        return {name: check.reason for name, check in self.checks.items() if check.status == status}

    @property
    def failure(self) -> str | None:
        return next(iter(self.reasons("failed").values()), None)

    @property
    def exit_status(self) -> int:
        return 1 if self.failure else {"matched": 0, "pending": 3}.get(self.finding.verdict, 1)

    def checked(self, checks: Checks) -> Self:
        """With more checks. Nothing stays `matched` once one has failed."""
        report = replace(self, checks=self.checks | checks)
        if report.failure and self.finding.verdict in ("matched", "pending"):
            return replace(report, finding=Finding("diverged", report.failure))
        return report

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.finding.verdict,
            "reason": self.finding.reason,
            "checks": {name: check.status for name, check in self.checks.items()},
            "check_reasons": self.reasons("failed") | self.reasons("not checked"),
        }
