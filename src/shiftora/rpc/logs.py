"""One account's logs over any stretch of blocks, under whatever cap the node puts on a query."""

from collections.abc import Callable, Iterator

from shiftora.errors import NotKnownYet
from shiftora.rpc import calls
from shiftora.rpc.node import Node, NodeError

FIRST_SPAN = 10_000
_CALM = 8
"""Answers in a row after which a span that had to shrink may grow again."""


def scan(
    node: Node,
    address: str,
    account: str,
    first: int,
    last: int,
    reached: Callable[[int], None],
) -> Iterator[calls.MinedLog]:
    """Logs in order. Providers word their caps in many ways, so any refusal halves the span."""
    span, streak = FIRST_SPAN, _CALM
    while first <= last:
        span = min(span, last - first + 1)
        try:
            query = calls.logs(address, account, first, first + span - 1)
            logs = node.ask(query, retry=span == 1)
        except (NodeError, NotKnownYet) as error:
            if span == 1:
                raise
            if isinstance(error, NotKnownYet):
                node.ask(calls.chain_id())  # go on only if the query was at fault, not the node
                span //= 2
            span, streak = max(span // 2, 1), 0
            continue
        yield from logs
        first, streak = first + span, streak + 1
        reached(first - 1)
        if streak >= _CALM:
            span *= 2
