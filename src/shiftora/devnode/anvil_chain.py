"""The user's own anvil as a local chain: with a development chain id, and closed to web sites.

anvil lets any page open a WebSocket to it, and tells whoever asks its fork's URL. So it listens
on a port that no browser will connect to, and the user's port is served by Shiftora.
"""

import os
import re
import socket
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from shiftora import loopback
from shiftora.devnode.accounts import ANVIL_CHAIN_ID, DEVELOPMENT_CHAIN_IDS
from shiftora.devnode.anvil import Anvil, started
from shiftora.errors import BadInput, Refused
from shiftora.jsonrpc import respond
from shiftora.jsonrpc.server import LOCAL_PAGES, listen

BLOCKED_BY_BROWSERS = (6665, 6666, 6667, 6668, 6669, 6697, 6566, 4045, 3659, 1719, 1720, 1723)
"""Some of the Fetch standard's "bad ports"."""
_REFUSED_FLAGS = {
    "--host": "the chain listens on 127.0.0.1 only",
    "--port": "give --port before the --",
    "-p": "give --port before the --",
    "--config-out": "it would write a fork's URL to a file",
}


@contextmanager
def running(port: int, flags: Sequence[str] = ()) -> Iterator[tuple[int, Anvil]]:
    """Start anvil with the user's further flags. Yields the port; 0 picks a free one."""
    words = [word for flag in flags for word in flag.split("=", 1)]
    for flag, why in _REFUSED_FLAGS.items():
        if flag in words:
            raise BadInput(f"anvil's {flag} is not passed on: {why}")
    if (chain_id := _value(words, "--chain-id")) is None:  # a fork would take its network's id
        flags = ["--chain-id", str(ANVIL_CHAIN_ID), *flags]
    elif chain_id not in map(str, DEVELOPMENT_CHAIN_IDS):
        raise BadInput(
            "--chain-id must be 31337 or 1337: "
            "what is signed for another id could be replayed on a real network"
        )
    loopback.bind(port).close()  # before anvil starts, as it overwrites --dump-state when it stops
    origins = LOCAL_PAGES
    if site := _value(words, "--allow-origin"):
        origins += "|" + (".*" if site == "*" else re.escape(site.lower()))
    with _port_that_browsers_block() as hidden, started(hidden, flags, dict(os.environ)) as anvil:
        try:
            with listen(partial(respond, partial(_forward, anvil)), port, origins) as bound:
                yield bound, anvil
        finally:
            anvil.process.terminate()  # on which it saves what --state asks for
            with suppress(subprocess.TimeoutExpired):
                anvil.process.wait(30)


def _value(words: list[str], flag: str) -> str | None:
    return [*words, ""][words.index(flag) + 1] if flag in words else None


@contextmanager
def _port_that_browsers_block() -> Iterator[int]:
    for port in BLOCKED_BY_BROWSERS:
        # Holding its UDP twin keeps a chain that starts at the same moment off the port.
        with socket.socket(type=socket.SOCK_DGRAM) as claim:
            try:
                claim.bind((loopback.HOST, port))
                loopback.bind(port).close()
            except (OSError, BadInput):
                continue
            yield port
            return
    raise Refused(f"{len(BLOCKED_BY_BROWSERS)} chains on anvil are running already; stop one")


def _forward(anvil: Anvil, method: str, params: list[Any]) -> dict[str, Any]:
    answer: dict[str, Any] = anvil({"jsonrpc": "2.0", "id": 0, "method": method, "params": params})
    if fault := answer.get("error"):
        if "://" in fault["message"] and "data" not in fault:  # a revert's words are a contract's
            fault["message"] = anvil.redacted(fault["message"])
    elif method == "anvil_nodeInfo" and (fork := answer["result"]["forkConfig"]).get("forkUrl"):
        fork["forkUrl"] = "<URL>"
    return answer
