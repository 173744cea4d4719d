"""The embedded chain over HTTP, for programs and pages on this computer only."""

import json
import re
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from weakref import WeakSet

from pydantic_core import from_json

from shiftora.devnode.embedded.faults import INVALID_REQUEST, PARSE_ERROR, RpcError
from shiftora.devnode.embedded.rpc import EmbeddedChain
from shiftora.errors import BadInput

MAX_BODY = 5 * 1024 * 1024

_LOOPBACK = r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?"
_HOST = re.compile(_LOOPBACK, re.IGNORECASE)
_ORIGIN = re.compile(rf"https?://{_LOOPBACK}|(chrome|moz|safari-web)-extension://[\w-]+")


@contextmanager
def listen(chain: EmbeddedChain, port: int) -> Iterator[int]:
    """Serve a chain on 127.0.0.1 from a background thread. Yields the port; 0 picks a free one."""
    if not 0 <= port <= 65535:
        raise BadInput(f"port {port} is not between 0 and 65535")
    try:
        server = _Server(chain, port)
    except OSError as error:
        raise BadInput(
            f"cannot listen on port {port}: {error.strerror}; choose another with --port"
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
            server.hang_up()


class _Server(ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, chain: EmbeddedChain, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.chain = chain
        self._connections: WeakSet[socket.socket] = WeakSet()

    def process_request(self, request: Any, client_address: Any) -> None:
        self._connections.add(request)
        super().process_request(request, client_address)

    def hang_up(self) -> None:
        """End kept-alive connections, which would otherwise go on being answered."""
        for connection in self._connections:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 300

    def handle(self) -> None:
        with suppress(OSError):  # the client went away
            super().handle()

    def log_message(self, *_: Any) -> None:
        """Standard error belongs to the command that runs the server."""

    def do_GET(self) -> None:
        self._refuse(HTTPStatus.METHOD_NOT_ALLOWED, "this is a JSON-RPC node: POST a request")

    def do_OPTIONS(self) -> None:
        if self._admit():
            self._reply(HTTPStatus.OK, None)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "the request needs a Content-Length")
        elif int(length) > MAX_BODY:
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the limit is {MAX_BODY} bytes")
        else:
            # Read first: closing on an unread body can reset the connection and lose a refusal.
            body = self.rfile.read(int(length))
            if self._admit():
                self._reply(HTTPStatus.OK, self._answer(body))

    def _answer(self, body: bytes) -> object:
        try:
            # py-evm lifts the recursion limit so far that deep nesting would crash `json.loads`.
            payload = from_json(body, allow_inf_nan=False)
        except ValueError as error:
            return RpcError(PARSE_ERROR, f"parse error: {error}").response()
        return self.server.chain.handle(payload)

    def _admit(self) -> bool:
        """Keep web sites out, whether they call across origins or point their own name here."""
        if not _HOST.fullmatch(self.headers.get("Host", "")):
            self._refuse(HTTPStatus.FORBIDDEN, "the Host must be localhost or 127.0.0.1")
        elif "Origin" in self.headers and not _ORIGIN.fullmatch(self.headers["Origin"]):
            self._refuse(HTTPStatus.FORBIDDEN, "only local pages and browser extensions may call")
        else:
            return True
        return False

    def _refuse(self, status: HTTPStatus, problem: str) -> None:
        self._reply(status, RpcError(INVALID_REQUEST, problem).response())

    def _reply(self, status: HTTPStatus, document: object) -> None:
        body = b"" if document is None else json.dumps(document, separators=(",", ":")).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Allow", "OPTIONS, POST")
        if _ORIGIN.fullmatch(origin := self.headers.get("Origin", "")):
            self.send_header("Access-Control-Allow-Origin", origin)
            self.send_header("Access-Control-Allow-Headers", "*")
        if status != HTTPStatus.OK:  # an unread body must not pass for the next request
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)
