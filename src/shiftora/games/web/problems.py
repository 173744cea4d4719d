"""Every fault as problem+json (RFC 9457), in responses and in the OpenAPI document."""

import json
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from shiftora.errors import BadInput, NotKnownYet, ShiftoraError
from shiftora.games.practice import UnknownGame

MEDIA_TYPE = "application/problem+json"

_STATUSES = ((UnknownGame, 404), (BadInput, 400), (NotKnownYet, 503), (ShiftoraError, 409))
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_SCHEMA = {
    "title": "Problem",
    "type": "object",
    "required": ["type", "title", "status", "detail"],
    "properties": {
        "type": {"type": "string"},
        "title": {"type": "string"},
        "status": {"type": "integer"},
        "detail": {"type": "string", "description": "What was wrong, for a person to read."},
    },
}


def problem(
    status: int,
    detail: str,
    facts: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
) -> Response:
    standard = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    body = {**(facts or {}), **standard, "detail": detail}
    # json.dumps escapes what UTF-8 cannot encode, such as half a surrogate pair from a request.
    return Response(json.dumps(body), status, headers, MEDIA_TYPE)


def documented(meanings: Mapping[int | str, str]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`. Including "default" also keeps FastAPI's 422 out of the document."""
    content = {MEDIA_TYPE: {"schema": _SCHEMA}}
    return {key: {"description": text, "content": content} for key, text in meanings.items()}


def answer_with_problems(app: FastAPI) -> None:
    @app.exception_handler(ShiftoraError)
    async def foreseen(_: Request, error: ShiftoraError) -> Response:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        return problem(status, str(error), error.facts)

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        return problem(400, "; ".join(_explain(fault) for fault in error.errors()[:3]))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        headers = dict(error.headers or {})
        if error.status_code == 405:  # Starlette names the methods of only one route on the path
            headers["Allow"] = ", ".join(_allowed(request)) or "GET, HEAD"
        return problem(error.status_code, error.detail, headers=headers)

    @app.exception_handler(Exception)
    async def unforeseen(_: Request, error: Exception) -> Response:
        return problem(500, "the server failed; its log has the cause")


def _explain(fault: Mapping[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']}"
    if isinstance(fault.get("input"), bytes):
        return "send the body as JSON, with Content-Type: application/json"
    where = ".".join(map(str, fault["loc"][1:] or fault["loc"]))
    return f"{where[:80]}: {fault['msg']}"


def _allowed(request: Request) -> list[str]:
    def routed(method: str) -> bool:
        scope = {**request.scope, "method": method}
        return any(route.matches(scope)[0] is Match.FULL for route in request.app.routes)

    return [method for method in _METHODS if routed(method)]
