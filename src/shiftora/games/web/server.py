"""The application, and the loopback server that runs it."""

import socket
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from shiftora import loopback
from shiftora.games.practice import Practice, open_practice
from shiftora.games.web import asgi
from shiftora.games.web.guards import add_guards
from shiftora.games.web.page import StrictHeaders, add_page
from shiftora.games.web.problems import answer_with_problems
from shiftora.games.web.routes import games, puzzles, records
from shiftora.games.web.routes.chain import reads, writes
from shiftora.games.web.routes.chain.site import Site
from shiftora.games.web.routes.chain.site import router as deployment_router

_DESCRIPTION = """\
Practice Sudoku, puzzles, and the routes of the page. Rows and columns count from 1.

Every error is `application/problem+json`. A body may be 256 KiB. The `Host` must be `127.0.0.1`,
`localhost` or `[::1]`, and an `Origin` the server's own. That keeps other web sites out, but
there is no login: any program on the machine can use these routes.

An answer that holds a game has an `ETag`, which changes with each move, note and change of
position. A write with a stale `If-Match` gets 412 and does nothing. A write without one applies
to the game as it stands. The `/chain` routes exist only if `/deployment` is not null.
"""


def create_app(practice: Practice, site: Site | None = None) -> FastAPI:
    """Without a site there are no chain routes, and nothing here can reach a node."""
    # FastAPI's /docs and /redoc load their scripts from another host.
    app = FastAPI(
        title="Shiftora",
        version=version("shiftora"),
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.practice, app.state.site = practice, site
    for router in (games.router, puzzles.router, records.router, deployment_router):
        app.include_router(router)
    if site:
        app.include_router(reads.router)
        app.include_router(writes.router)
    if site and site.developer:
        app.include_router(writes.development_router)
    add_page(app)
    answer_with_problems(app)
    add_guards(app)
    app.add_middleware(StrictHeaders)  # the last one added runs first
    return app


async def run_server(
    port: int, data: Path | None, transport: str, site: Site | None, ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. `ready` is given the URL once requests will be answered."""
    with loopback.bind(port) as listener:
        async with open_practice(data, transport) as practice:
            config = asgi.config(create_app(practice, site))
            ready(f"http://{loopback.HOST}:{listener.getsockname()[1]}")
            await _StreamingServer(config, practice).serve([listener])


class _StreamingServer(uvicorn.Server):
    """Ends the event streams when it stops: uvicorn waits for every open response."""

    def __init__(self, config: uvicorn.Config, practice: Practice) -> None:
        super().__init__(config)
        self._practice = practice

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._practice.stop_following()
        await super().shutdown(sockets)
