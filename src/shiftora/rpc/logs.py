"""Contracts' logs, newest first, within whatever limits the node puts on queries."""

import time
from collections.abc import Iterator, Sequence

from shiftora.errors import NotKnownYet, Refused
from shiftora.progress import report
from shiftora.retries import retry
from shiftora.rpc import calls
from shiftora.rpc import node as nodes
from shiftora.rpc.calls import MinedLog
from shiftora.rpc.limits import Pace, Span
from shiftora.rpc.node import Denied, Node, NodeError, Pruned, Throttled

NEAR, FAR = 10, 10_000
"""First spans: the usual cap of a free tier for what is recent, and of a paid one for the rest."""
LONGEST_WAIT = 60
"""Seconds. A node that asks for more has run out of quota, and is not merely busy."""
_THROTTLED_TRIES, _DOUBTED_TRIES = 7, 3


class LogsGone(Refused):
    """The node serves recent logs, but not those before some block."""

    def __init__(self, first_served: int, said: str) -> None:
        self.said = said
        super().__init__(
            f"the node serves no logs before block {first_served} ({said}); "
            "use one that keeps more history"
        )


class Scanner:
    def __init__(self, node: Node, account: str | None, first_span: int) -> None:
        self.node, self._account = node, account
        self._span, self._pace = Span(first_span), Pace()
        self._asked_at, self._served_any = 0.0, False
        self._doubts_refusals = True
        self.seconds_a_query = 0.0
        """How long the last one took, or the pause between two if that is longer."""

    @property
    def span(self) -> int:
        """How many blocks one query is known to cover."""
        return self._span.served or self._span.blocks

    def back(
        self, addresses: Sequence[str], first: int, last: int
    ) -> Iterator[tuple[int, list[MinedLog]]]:
        """For each query, from `last` towards `first`: the block that it reached, and its logs."""
        end = last
        try:
            while end >= first:
                start = max(end - self._span.blocks + 1, first)
                logs = self._query(addresses, start, end)
                if logs is not None:
                    asked_for = (log for log in logs if start <= log.block <= end)
                    yield start, [log for log in asked_for if log.address in addresses]
                    report(last - start + 1, last - first + 1)
                    end = start - 1
        finally:
            report(last - first + 1, last - first + 1)

    def _query(self, addresses: Sequence[str], first: int, last: int) -> list[MinedLog] | None:
        """None if the span has had to shrink, as it does at any refusal that lasts."""
        blocks = last - first + 1
        try:
            logs = self._patiently(calls.logs(addresses, self._account, first, last), blocks)
        except (Denied, Throttled):
            raise
        except (NodeError, NotKnownYet) as error:
            if blocks == 1:
                if isinstance(error, NodeError) and self._served_any:
                    raise LogsGone(last + 1, error.said) from None
                raise
            if isinstance(error, NotKnownYet):
                self.node.ask(calls.chain_id())  # go on only if the query was at fault
                blocks //= 2  # such a failure may be a time-out, which is slow to come
            self._span.was_refused(blocks)
            if self._span.blocks < NEAR < blocks and not self._span.served:
                self._span.blocks = NEAR  # the commonest cap is tried on the way down
            return None
        self._span.was_served(blocks)
        self._pace.was_served()
        self._served_any = True
        self.seconds_a_query = max(time.monotonic() - self._asked_at, self._pace.interval)
        return logs

    def _patiently(self, query: nodes.Call[list[MinedLog]], blocks: int) -> list[MinedLog]:
        """Wait out a limit on the rate, so that it is never taken for a cap on the range."""

        def ask() -> list[MinedLog]:
            time.sleep(max(self._asked_at + self._pace.interval - time.monotonic(), 0))
            self._asked_at = time.monotonic()
            return self.node.ask(query, retry=False)

        def pause_after(error: Exception, retried: int) -> float | None:
            if not self._is_worth_waiting(error, retried, blocks):
                return None
            if not retried:
                self._pace.was_throttled()
            asked_for = error.wait if isinstance(error, Throttled) else 0
            return asked_for or nodes.PAUSES[0] * 2.0**retried

        return retry(ask, pause_after)

    def _is_worth_waiting(self, error: Exception, retried: int, blocks: int) -> bool:
        if isinstance(error, Throttled):
            return retried < _THROTTLED_TRIES and error.wait <= LONGEST_WAIT
        if isinstance(error, Denied | Pruned) or not isinstance(error, NodeError | NotKnownYet):
            return False
        # The node has served so wide a query, so this may be throttling in new words.
        doubted = blocks == 1 or (blocks <= self._span.served and self._doubts_refusals)
        if doubted and retried >= _DOUBTED_TRIES:
            self._doubts_refusals = False
        return doubted and retried < _DOUBTED_TRIES
