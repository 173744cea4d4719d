"""What is refused before any route sees it."""

import pydantic_core
from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.middleware.base import RequestResponseEndpoint
from starlette.requests import ClientDisconnect

from shiftora.games.web.asgi import Guard
from shiftora.games.web.problems import problem

MAX_BODY_BYTES = 256 * 1024
_HARMLESS_BRACKETS = 200


def add_guards(app: FastAPI) -> None:
    app.middleware("http")(_refuse_deep_json)
    app.add_middleware(Guard, refuse=problem, max_body=MAX_BODY_BYTES)


async def _refuse_deep_json(request: Request, route: RequestResponseEndpoint) -> Response:
    """py-evm lifts the recursion limit so far that deep nesting would crash FastAPI's parser."""
    try:
        body = await request.body()
        is_json = "json" in (request.headers.get("content-type") or "json").lower()
        if is_json and body.count(b"[") + body.count(b"{") > _HARMLESS_BRACKETS:
            pydantic_core.from_json(body)  # has a depth limit of its own
    except HTTPException as error:
        return problem(error.status_code, f"a body may have at most {MAX_BODY_BYTES} bytes")
    except (ValueError, ClientDisconnect) as error:
        return problem(400, f"the body is not JSON: {error}")
    return await route(request)
