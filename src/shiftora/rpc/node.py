"""A JSON-RPC client that expects its node to lag, throttle, refuse batches and reorder them."""

import logging
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from shiftora import retries
from shiftora.errors import NotKnownYet, Refused
from shiftora.jsonrpc import METHOD_NOT_FOUND
from shiftora.rpc.http import DENIALS, Http, TooManyRequests, TransientError

T = TypeVar("T")

_logger = logging.getLogger(__name__)

PAUSES = (0.25, 0.5, 1.0, 2.0)
"""Seconds between the tries of one call."""
PATIENCE = 20.0
"""Seconds after which a call is not tried again."""

_LIMIT_EXCEEDED = -32005  # EIP-1474
_PRUNED_HISTORY = 4444  # EIP-4444
_READ = re.compile(
    r"eth_(get\w+|call|estimateGas|chainId|blockNumber|gasPrice|maxPriorityFeePerGas|feeHistory)"
    r"|eth_simulateV1|linea_estimateGas|debug_traceTransaction"
    r"|web3_clientVersion"
)
_PASSING = re.compile(
    r"header not found|header for hash not found|unknown block|block not found|out ?of ?range"
    r"|beyond current head|unfinalized data|missing trie node|indexing is in progress"
    r"|timed? ?out|temporar|unavailable|internal (server )?error",
    re.IGNORECASE,
)
_THROTTLED = re.compile(
    r"rate.?limit|too many requests|request (rate|limit)|per second|throttl", re.IGNORECASE
)
_PRUNED = re.compile(
    r"prun(ed|ing)|history (has |is )?expired|historical state|archive", re.IGNORECASE
)
_REVERTED = re.compile(r"\brevert", re.IGNORECASE)
_INDEXING = "indexing is in progress"
_NO_ROOM_IN_BATCH = re.compile(r"batch|response too large", re.IGNORECASE)


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request, and how to read its result. A result that cannot be read is asked for again."""

    method: str
    params: tuple[Any, ...]
    parse: Callable[[Any], T]
    required: bool = True
    awaited: bool = True
    """Whether an error that a lagging node gives is a reason to ask again."""
    needs_whole_index: bool = True

    def if_indexed(self) -> "Call[T | None]":
        """A look-up by hash that gives None while the node is indexing, which can take hours.

        Until then geth answers with an error for every hash that it does not know.
        """
        return Call(self.method, self.params, self.parse, needs_whole_index=False)

    def optional(self) -> "Call[T | None]":
        """The same call, giving None where the node turns it down."""
        return Call(self.method, self.params, self.parse, required=False)

    def if_kept(self) -> "Call[T | None]":
        """An optional call for old state, which a node that lacks it will never gain."""
        return Call(self.method, self.params, self.parse, required=False, awaited=False)


class NodeError(Refused):
    """The node understood a call and turned it down."""

    REMEDY = ""

    def __init__(self, method: str, said: str) -> None:
        super().__init__(f"the node refused {method}: {said}{self.REMEDY}")
        self.said = said


class Denied(NodeError):
    """The provider turns down this caller, and so every call."""

    REMEDY = "; check the key in the RPC URL, and your plan with its provider"


class Pruned(NodeError):
    """The node has dropped the old blocks, or the old state, that a call is about."""

    REMEDY = "; use a node that keeps more history"


class Throttled(NotKnownYet):
    """The node asks for fewer requests."""

    def __init__(self, message: str, wait: float) -> None:
        super().__init__(message + f"; it asks for a wait of {wait:.0f} s" * bool(wait))
        self.wait = wait


@dataclass
class Node:
    transport: Callable[[Any], Any]
    host: str
    loopback: bool = True
    redact: Callable[[str], str] = str
    read_only: bool = False
    is_named_in: Callable[[str], bool] = lambda _: False
    """Whether a text gives away its URL."""
    _takes_batches: bool = True

    @classmethod
    def at(cls, url: str) -> "Node":
        http = Http(url)
        return cls(http, http.host, http.loopback, http.redact, is_named_in=http.is_named_in)

    def reader(self) -> "Node":
        """The same node, for code that must never broadcast."""
        return replace(self, read_only=True)

    def ask(self, call: Call[T], retry: bool = True) -> T:
        deadline, pauses = time.monotonic() + PATIENCE, PAUSES if retry else ()

        def pause_after(fault: Exception, retried: int) -> float | None:
            if not isinstance(fault, TransientError) or retried == len(pauses):
                return None
            pause = max(pauses[retried], fault.wait)
            return pause if time.monotonic() + pause <= deadline else None

        try:
            request = self._request(call, 0)
            return retries.retry(lambda: self._read(call, self._exchange(request)), pause_after)
        except TransientError as fault:
            message = f"the node at {self.host} did not answer {call.method}: {fault}"
            if isinstance(fault, TooManyRequests):
                raise Throttled(message, fault.wait) from None
            raise NotKnownYet(message) from None

    def batch(self, *calls: Call[Any]) -> list[Any]:
        """Results in order: one round trip, then single requests for whatever that lacked."""
        answers = self._together(calls) if self._takes_batches and len(calls) > 1 else {}
        results = []
        for index, call in enumerate(calls):
            try:
                results.append(self._read(call, answers.get(index)))
            except TransientError:
                results.append(self.ask(call))
        return results

    def in_batches(self, calls: Sequence[Call[T]], size: int = 50) -> list[T]:
        """For more calls than a provider takes in one batch."""
        starts = range(0, len(calls), size)
        return [result for first in starts for result in self.batch(*calls[first : first + size])]

    def _together(self, calls: tuple[Call[Any], ...]) -> dict[Any, Any]:
        try:
            answers = self._exchange([self._request(call, n) for n, call in enumerate(calls)])
        except TransientError as fault:
            time.sleep(min(max(PAUSES[0], fault.wait), PATIENCE))
            return {}
        if isinstance(answers, dict) and _code_and_words(answers.get("error"))[0] in DENIALS:
            self._read(calls[0], answers)
        by_id = {
            answer["id"]: answer
            for answer in (answers if isinstance(answers, list) else ())
            if isinstance(answer, dict)
            and isinstance(answer.get("id"), int)
            and not _NO_ROOM_IN_BATCH.search(str(answer.get("error")))
        }
        self._takes_batches = bool(by_id)
        return by_id

    def _exchange(self, payload: Any) -> Any:
        started = time.monotonic()
        try:
            return self.transport(payload)
        finally:
            methods = [each["method"] for each in (payload if type(payload) is list else [payload])]
            _logger.debug("%4.0f ms  %s", 1000 * (time.monotonic() - started), ", ".join(methods))

    def _request(self, call: Call[Any], id_: int) -> dict[str, Any]:
        if self.read_only and not _READ.fullmatch(call.method):
            raise Refused(f"{call.method} is not a read, and this connection only reads")
        return {"jsonrpc": "2.0", "id": id_, "method": call.method, "params": list(call.params)}

    def _read(self, call: Call[T], answer: Any) -> T:
        if not isinstance(answer, dict) or not answer.keys() & {"result", "error"}:
            raise TransientError("its answer is not JSON-RPC")
        if error := answer.get("error"):
            code, words = _code_and_words(error)
            if _INDEXING in words and not call.needs_whole_index:
                return None  # type: ignore[return-value]  # see Call.if_indexed
            fault = _fault(call, code, self.redact(words)[:300])
            if call.required or isinstance(fault, TransientError | Denied):
                raise fault
            return None  # type: ignore[return-value]  # see Call.optional
        try:
            return call.parse(answer.get("result"))
        except (TypeError, ValueError, LookupError, AttributeError):
            if call.required:
                raise TransientError("its answer is empty or malformed") from None
            return None  # type: ignore[return-value]


def _code_and_words(error: object) -> tuple[object, str]:
    fields = error if isinstance(error, dict) else {}
    return fields.get("code"), str(fields.get("message", error))


def _fault(call: Call[Any], code: object, said: str) -> Exception:
    """Only a few codes mean the same on every node, so the words mostly decide."""
    if code in DENIALS:
        return Denied(call.method, said)
    if _REVERTED.search(said):  # the rest of the words are a contract's
        return NodeError(call.method, said)
    over_limit = code == _LIMIT_EXCEEDED and call.method != "eth_getLogs"  # there, it is the size
    if code == 429 or over_limit or _THROTTLED.search(said):
        return TooManyRequests(said)
    if code == METHOD_NOT_FOUND or said.startswith(f"HTTP {code}:"):
        return NodeError(call.method, said)
    if code == _PRUNED_HISTORY or _PRUNED.search(said):
        return Pruned(call.method, said)
    if call.awaited and _PASSING.search(said):
        return TransientError(said)
    return NodeError(call.method, said)
