"""Answering JSON-RPC 2.0: requests, batches and errors."""

from collections.abc import Callable
from typing import Any

MAX_BATCH = 1000

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
REJECTED = -32000

Answerer = Callable[[str, list[Any]], dict[str, Any]]
"""From a method and its parameters to an object with a `result` or an `error`."""


def error(message: str, code: int = REJECTED) -> dict[str, Any]:
    return {"error": {"code": code, "message": message}}


def unreadable(problem: str, code: int = INVALID_REQUEST) -> dict[str, Any]:
    """The response to something that has no id to answer."""
    return {"jsonrpc": "2.0", "id": None} | error(problem, code)


def respond(answer: Answerer, payload: object) -> Any:
    """The response to a decoded request or batch, or None if it held only notifications."""
    if not isinstance(payload, list):
        return _respond(answer, payload)
    if not 0 < len(payload) <= MAX_BATCH:
        return unreadable(f"a batch holds 1 to {MAX_BATCH} requests")
    return [response for each in payload if (response := _respond(answer, each))] or None


def _respond(answer: Answerer, request: object) -> dict[str, Any] | None:
    if not (
        isinstance(request, dict)
        and request.get("jsonrpc") == "2.0"
        and isinstance(request.get("method"), str)
        and type(request.get("id")) in (str, int, type(None))
    ):
        return unreadable('a request is an object with "jsonrpc": "2.0", a method and an id')
    params = request.get("params") or []
    try:
        if isinstance(params, list):
            outcome = answer(request["method"], params)
        else:
            outcome = error("invalid params: params must be a list", INVALID_PARAMS)
    except Exception as fault:  # it must cost one request, not the server
        outcome = error(f"internal error: {type(fault).__name__}: {fault}", INTERNAL_ERROR)
    return outcome | {"jsonrpc": "2.0", "id": request["id"]} if "id" in request else None
