"""Serving HTTP to this computer alone: what every server here shares."""

import re
import socket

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


def reserved(port: int) -> int:
    """A port for another program to listen on. Port 0 picks a free one.

    A connection that this end closes first leaves it in TIME_WAIT, so for a minute the system
    picks it for nobody else. What then answers there is that program.
    """
    with bind(port) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])


def refusal(hosts: list[str], origins: list[str], allowed: str | None = None) -> str | None:
    """Why a request with these headers is not answered, if it may be a web site's.

    No server here has a login, and any site that the user visits can make their browser call
    loopback. Such a call carries that site's Origin, or its Host if the site has rebound its name
    to 127.0.0.1. Only the server's own pages may call, or else those that match `allowed`.
    """
    host = ",".join(hosts).lower()
    if not re.fullmatch(NAMES, host):
        return "the Host must be localhost, 127.0.0.1 or [::1]"
    allowed = allowed or re.escape(f"http://{host}")
    if not all(re.fullmatch(allowed, origin.lower()) for origin in origins):
        return "requests from another Origin are refused"
    return None
