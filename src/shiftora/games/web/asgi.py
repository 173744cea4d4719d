"""Running an ASGI application for this computer alone."""

from collections.abc import Callable

import uvicorn
from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from shiftora import loopback


def config(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,  # logging belongs to the command that runs the server
        log_level="error",
        lifespan="off",
        ws="none",
        proxy_headers=False,
        timeout_keep_alive=300,
        timeout_graceful_shutdown=15,
    )


class Guard:
    """Keeps web sites out, and limits a request's body."""

    def __init__(self, app: ASGIApp, refuse: Callable[[int, str], Response], max_body: int) -> None:
        self._app = RequestBodyLimitMiddleware(app, max_body)
        self._refuse, self._max_body = refuse, max_body

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        if problem := loopback.refusal(headers.getlist("host"), headers.getlist("origin")):
            return self._refuse(403, problem)
        # Starlette would refuse this too, but in plain text, and the server promises its JSON.
        if int(headers.get("content-length", 0)) > self._max_body:
            return self._refuse(413, f"a body may have at most {self._max_body} bytes")
        return None
