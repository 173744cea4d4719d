"""The application, and the loopback server that runs it."""

import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from shiftora.errors import BadInput
from shiftora.practice import Practice, open_practice
from shiftora.web.guards import BodyLimit, SameOrigin
from shiftora.web.nesting import NestingLimit
from shiftora.web.page import StrictHeaders, add_page
from shiftora.web.problems import answer_with_problems
from shiftora.web.routes import games, puzzles
from shiftora.web.routes.chain import reads, writes
from shiftora.web.routes.chain.site import Site
from shiftora.web.routes.chain.site import router as deployment_router

HOST = "127.0.0.1"


def create_app(practice: Practice, site: Site | None = None) -> FastAPI:
    """Without a site there are no chain routes, and nothing here can reach a node."""
    # FastAPI's /docs and /redoc load their scripts from another host.
    app = FastAPI(
        title="Shiftora",
        version=version("shiftora"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.practice, app.state.site = practice, site
    for router in (games.router, puzzles.router, deployment_router):
        app.include_router(router)
    if site:
        app.include_router(reads.router)
        app.include_router(writes.router)
    if site and site.developer:
        app.include_router(writes.development_router)
    add_page(app)
    answer_with_problems(app)
    app.add_middleware(NestingLimit)
    app.add_middleware(BodyLimit)
    app.add_middleware(SameOrigin)
    app.add_middleware(StrictHeaders)  # the last one added runs first
    return app


async def run_server(
    port: int, data: Path | None, transport: str, site: Site | None, ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. `ready` is given the URL once requests will be answered."""
    with _listen(port) as listener:
        async with open_practice(data, transport) as practice:
            config = uvicorn.Config(
                create_app(practice, site),
                log_level="warning",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=15,
            )
            ready(f"http://{HOST}:{listener.getsockname()[1]}")
            await _Server(config, practice).serve([listener])


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise BadInput(f"cannot listen on port {port}: {cause}; choose another --port") from error
    # Connections inherit this. Without it, a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    """Ends the event streams when it stops: uvicorn waits for every open response."""

    def __init__(self, config: uvicorn.Config, practice: Practice) -> None:
        super().__init__(config)
        self._practice = practice

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._practice.stop_following()
        await super().shutdown(sockets)
