"""Serving HTTP to this computer alone: what the page's server and the embedded chain share."""

import re
import socket
from collections.abc import Callable

import uvicorn
from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from shiftora.errors import BadInput

HOST = "127.0.0.1"
NAMES = r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?"


def bind(port: int) -> socket.socket:
    """A socket that listens on loopback. Port 0 picks a free one."""
    if not 0 <= port <= 65535:
        raise BadInput(f"port {port} is not between 0 and 65535")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise BadInput(f"cannot listen on port {port}: {cause}; choose another --port") from error
    # Connections inherit this. Without it, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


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
    """Keeps web sites out, and limits a request's body.

    Neither server has a login, and any site that the user visits can make their browser call
    loopback. Such a call carries that site's Origin, or its Host if the site has rebound its name
    to 127.0.0.1. Only the server's own pages may call, or else those that match `origins`.
    """

    def __init__(
        self,
        app: ASGIApp,
        refuse: Callable[[int, str], Response],
        max_body: int,
        origins: str | None = None,
    ) -> None:
        self._app = RequestBodyLimitMiddleware(app, max_body)
        self._refuse, self._max_body, self._origins = refuse, max_body, origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        host = ",".join(headers.getlist("host")).lower()
        if not re.fullmatch(NAMES, host):
            return self._refuse(403, "the Host must be localhost, 127.0.0.1 or [::1]")
        allowed = self._origins or re.escape(f"http://{host}")
        if not all(re.fullmatch(allowed, origin.lower()) for origin in headers.getlist("origin")):
            return self._refuse(403, "requests from another Origin are refused")
        # Starlette would refuse this too, but in plain text, and each server promises its JSON.
        if int(headers.get("content-length", 0)) > self._max_body:
            return self._refuse(413, f"a body may have at most {self._max_body} bytes")
        return None
