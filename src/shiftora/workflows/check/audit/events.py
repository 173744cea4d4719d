"""The events that a manifest's contracts logged outside the transactions that have records."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from shiftora.evidence.facts import Log
from shiftora.evidence.manifest import Deployed
from shiftora.rpc.calls import MinedLog
from shiftora.rpc.logs import FAR, Scanner
from shiftora.rpc.node import Node
from shiftora.text import plural
from shiftora.workflows.check.audit.scope import UNKNOWN_EVENT, Scope, Subject
from shiftora.workflows.store.contracts import Contracts

_ADDRESSES_A_QUERY = 100
_QUERIES_UNTOLD = 5
"""A scan of more says what it will cost, and never speaks more often than this."""


class Unrecorded(NamedTuple):
    contract: str
    event: str | None
    fields: dict[str, Any]
    block: int
    transaction_hash: str
    watched: bool

    @property
    def subject(self) -> Subject:
        return Subject(self.contract, self.event or UNKNOWN_EVENT)


def unrecorded(
    node: Node,
    contracts: Contracts,
    listed: Sequence[Deployed],
    recorded: Collection[str],
    head: int,
    scope: Scope,
    say: Callable[[str], None],
) -> list[Unrecorded]:
    scanner, logs, found = Scanner(node, None, FAR), set[MinedLog](), []
    for first in range(0, len(listed), _ADDRESSES_A_QUERY):
        scanned = _scan(scanner, listed[first : first + _ADDRESSES_A_QUERY], head, say)
        logs.update(log for log in scanned if log.transaction_hash not in recorded)
    for log in sorted(logs):
        event = contracts.directory.event(Log(log.address, log.topics, log.data))
        where = log.block, log.transaction_hash
        each = Unrecorded(contracts.names[log.address], event.name, event.fields, *where, False)
        found.append(each._replace(watched=scope.watches(each.subject)))
    return found


def _scan(
    scanner: Scanner, listed: Sequence[Deployed], head: int, say: Callable[[str], None]
) -> Iterator[MinedLog]:
    first = min(each.block for each in listed)
    total, told = head - first + 1, None
    for reached, logs in scanner.back([each.address for each in listed], first, head):
        yield from logs
        left, done = math.ceil((reached - first) / scanner.span), head - reached + 1
        if told is None and left > _QUERIES_UNTOLD:
            lasting = timedelta(seconds=math.ceil(left * scanner.seconds_a_query))
            say(
                f"The node gives {plural(scanner.span, 'block')} of logs a query, so the scan of "
                f"{total:,} blocks for events may take {left:,} more queries, or about {lasting}"
            )
            told = done
        elif told and left and done - told >= max(total / 10, _QUERIES_UNTOLD * scanner.span):
            say(f"Scanned {done:,} of {total:,} blocks")
            told = done
