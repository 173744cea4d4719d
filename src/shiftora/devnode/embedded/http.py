"""The embedded chain over HTTP, for programs and pages on this computer only."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from pydantic_core import from_json
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import request_response
from starlette.types import ASGIApp

from shiftora import loopback
from shiftora.devnode.embedded.faults import INVALID_REQUEST, PARSE_ERROR, RpcError
from shiftora.devnode.embedded.rpc import EmbeddedChain

MAX_BODY = 5 * 1024 * 1024

_ORIGINS = rf"https?://{loopback.NAMES}|(chrome|moz|safari-web)-extension://[\w-]+"
_ALLOW = {"Allow": "OPTIONS, POST"}


@contextmanager
def listen(chain: EmbeddedChain, port: int) -> Iterator[int]:
    """Serve a chain on 127.0.0.1 from a background thread. Yields the port; 0 picks a free one."""
    server = uvicorn.Server(loopback.config(_app(chain)))
    with loopback.bind(port) as listener:
        bound = listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield bound
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


def _app(chain: EmbeddedChain) -> ASGIApp:
    async def answer(request: Request) -> Response:
        if request.method == "OPTIONS":
            return Response(headers=_ALLOW)
        if request.method != "POST":
            return _refuse(405, "this is a JSON-RPC node: POST a request")
        try:
            # py-evm lifts the recursion limit so far that deep nesting would crash `json.loads`.
            payload = from_json(await request.body(), allow_inf_nan=False)
        except HTTPException as error:
            return _refuse(error.status_code, f"a body may have at most {MAX_BODY} bytes")
        except (ValueError, ClientDisconnect) as error:
            return JSONResponse(RpcError(PARSE_ERROR, f"parse error: {error}").response())
        # The chain takes one request at a time, so nothing is lost by blocking the loop.
        response = chain.handle(payload)
        return Response() if response is None else JSONResponse(response)

    app = CORSMiddleware(
        request_response(answer),
        allow_origin_regex=_ORIGINS,
        allow_methods=["POST"],
        allow_headers=["*"],
        allow_private_network=True,
    )
    return loopback.Guard(app, _refuse, MAX_BODY, _ORIGINS)


def _refuse(status: int, problem: str) -> Response:
    return JSONResponse(RpcError(INVALID_REQUEST, problem).response(), status, _ALLOW)
