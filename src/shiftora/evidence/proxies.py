"""Which code a proxy runs, as some steps show it."""

from collections.abc import Sequence

from shiftora.builds.standards import declared_event
from shiftora.evidence.effects import Effects

_UPGRADED = declared_event("Upgraded(address *implementation)")
"""ERC-1967's."""


def implementations_in(steps: Sequence[Effects]) -> dict[str, list[str]]:
    """For each proxy, the code that ran for it or that it says it has taken, the latest first."""
    found: dict[str, list[str]] = {}
    for step in reversed(steps):
        pairs = [(proxy, at) for proxy, ran in step.implementations.items() for at in ran]
        # A step from before storage was predicted keeps the views that were approved with it.
        for log in (each.log for each in step.events or () if step.storage is not None):
            pairs += [(log.address, at) for at in (_UPGRADED.fields(log.raw) or {}).values()]
        for proxy, address in reversed(pairs):
            found[proxy] = list(dict.fromkeys([*found.get(proxy, ()), str(address)]))
    return found
