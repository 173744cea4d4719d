"""JSON-RPC over HTTP, for this computer only.

A fork makes thousands of small requests and lasts a moment, so the server is the standard
library's: uvicorn is slower to start, to answer and to stop.
"""

import secrets
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.client import parse_headers
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from weakref import WeakSet

from pydantic_core import from_json, to_json

from shiftora import loopback
from shiftora.jsonrpc import PARSE_ERROR, Answerer, respond, unreadable

MAX_BODY = 5 * 2**20
PROGRAMS = r"(?!null$)[^:]*"
"""Origins that no page has. titanoboa gives its name there."""
LOCAL_PAGES = rf"{PROGRAMS}|https?://{loopback.NAMES}|(chrome|moz|safari-web)-extension://[\w-]+"

_HEADERS = {
    "Content-Type": "application/json",
    "Allow": "OPTIONS, POST",
    "Access-Control-Allow-Headers": "*",
    "Access-Control-Allow-Private-Network": "true",
}


@contextmanager
def listen(
    handle: Callable[[Any], Any], port: int, origins: str = LOCAL_PAGES, secret: str = ""
) -> Iterator[int]:
    """Serve from background threads. Yields the port; 0 picks a free one."""
    with _Server(handle, loopback.bind(port), origins, secret) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.socket.getsockname()[1]
        finally:
            server.shutdown()
            for connection in list(server.connections):
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


@contextmanager
def serving(answer: Answerer, secret: bool = True) -> Iterator[str]:
    """Yields the URL. No web page is answered, and a `secret` path keeps other programs out."""
    path = f"/{secrets.token_hex(16)}" if secret else ""
    with listen(partial(respond, answer), 0, PROGRAMS, path) as port:
        yield f"http://{loopback.HOST}:{port}{path}"


class _Server(ThreadingTCPServer):
    daemon_threads = True

    def __init__(
        self, handle: Callable[[Any], Any], listener: socket.socket, origins: str, secret: str
    ) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.handle, self.origins, self.secret = listener, handle, origins, secret
        self.connections: WeakSet[socket.socket] = WeakSet()

    def process_request(self, request: Any, client_address: Any) -> None:
        self.connections.add(request)
        super().process_request(request, client_address)

    def handle_error(self, *_: Any) -> None:
        """A client that is killed only loses its connection."""


class _Unanswered(Exception):
    """With an HTTP status, and the problem."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self) -> None:
        try:
            self._admit()
            response = self._response(self._body()) if self.command == "POST" else None
        except _Unanswered as refusal:
            status, problem = refusal.args
            self._send(status, unreadable(problem), {"Connection": "close"})
            # Closing with a body unread would reset the connection, and lose the answer.
            self.connection.settimeout(1)
            while self.connection.recv(2**16):
                pass
        else:
            origin = self.headers["Origin"]
            self._send(200, response, {"Access-Control-Allow-Origin": origin} if origin else {})

    do_GET = do_OPTIONS = do_POST  # noqa: N815 (the names are http.server's)

    def _admit(self) -> None:
        hosts, origins = self.headers.get_all("Host", []), self.headers.get_all("Origin", [])
        if problem := loopback.refusal(hosts, origins, self.server.origins):
            raise _Unanswered(HTTPStatus.FORBIDDEN, problem)
        if self.server.secret not in ("", self.path.rstrip("/")):
            raise _Unanswered(HTTPStatus.FORBIDDEN, "this server is private")
        if self.command == "GET":
            raise _Unanswered(HTTPStatus.METHOD_NOT_ALLOWED, "this is a JSON-RPC node: POST to it")

    def _body(self) -> bytes | bytearray:
        try:
            if self.headers.get("Transfer-Encoding", "").lower() != "chunked":
                return self._read(int(self.headers.get("Content-Length", 0)), MAX_BODY)
            body = bytearray()
            while size := int(self.rfile.readline(256).partition(b";")[0], 16):
                body += self._read(size, MAX_BODY - len(body))
                self.rfile.readline(2)
        except ValueError:
            raise _Unanswered(HTTPStatus.BAD_REQUEST, "a length is not a number") from None
        parse_headers(self.rfile)  # the trailers
        return body

    def _read(self, size: int, room: int) -> bytes:
        if size < 0:
            raise ValueError(size)
        if size > room:
            problem = f"a body may have at most {MAX_BODY} bytes"
            raise _Unanswered(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)
        return self.rfile.read(size)

    def _response(self, body: bytes | bytearray) -> Any:
        try:
            # py-evm lifts the recursion limit so far that deep nesting would crash `json.loads`.
            payload = from_json(body, allow_inf_nan=False)
        except ValueError as error:
            return unreadable(f"parse error: {error}", PARSE_ERROR)
        return self.server.handle(payload)

    def _send(self, status: int, response: Any, headers: dict[str, str]) -> None:
        body = b"" if response is None else to_json(response)
        self.send_response_only(status)
        for name, value in (_HEADERS | headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
