"""The named checks behind a verdict."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

Status = Literal["failed", "not checked", "passed"]
STATUSES: tuple[Status, ...] = ("failed", "not checked", "passed")
"""The gravest comes first."""

MEANINGS = {
    "inclusion": "The transaction and its receipt hash to the block's header",
    "rules": "The prediction follows from the build's rules",
    "canonical": "The node's chain holds this block, and agrees with all that the file says of it",
    "code": "The runtime code at the address is the build's",
    "origin": "The build's own init code created the contract",
    "before": "The state before the write is what the chain held",
    "deployment": "The chain and the contract are the manifest's",
    "figures": "Every figure of the preview follows from its builds",
    "deployable": "The preview can still be deployed, or already is",
}


class Check(NamedTuple):
    status: Status
    reason: str = ""
    """Why it did not pass."""


Checks = dict[str, Check]

PASSED = Check("passed")


def failed(reason: object) -> Check:
    return Check("failed", str(reason))


def not_checked(reason: object) -> Check:
    return Check("not checked", str(reason))


def gravest(checks: Iterable[Check]) -> Check:
    """One check made of several, such as one for each contract."""
    return min(checks, key=lambda check: STATUSES.index(check.status), default=PASSED)
