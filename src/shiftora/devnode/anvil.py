"""Starting anvil on loopback, asking it, and ending it."""

import re
import socket
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from itertools import repeat
from typing import Any

from pydantic_core import from_json, to_json

from shiftora import loopback
from shiftora.devnode.installed import anvil_program
from shiftora.errors import Refused
from shiftora.processes import kill_group, supervised
from shiftora.retries import poll

_PATIENCE = 300
"""Seconds. One request to a fork may wait for many reads of a slow node."""


class Anvil:
    """The process. Its output holds a fork's URL, so none of it is shown or stored as it is."""

    def __init__(self, process: "subprocess.Popen[bytes]", port: int, flags: Sequence[str]) -> None:
        self.process, self.port, self._flags = process, port, flags
        self._idle: list[HTTPConnection] = []
        self._errors: deque[bytes] = deque(maxlen=50)
        self._reader = threading.Thread(target=self._errors.extend, args=(process.stderr,))
        self._reader.daemon = True
        self._reader.start()

    def __call__(self, payload: Any) -> Any:
        """Any thread may ask. `requests` would take five times as long."""
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = HTTPConnection(loopback.HOST, self.port, _PATIENCE)
        connection.request("POST", "/", to_json(payload), {"Content-Type": "application/json"})
        answer = from_json(connection.getresponse().read())
        self._idle.append(connection)
        return answer

    def require_running(self) -> None:
        if self.process.poll() is None:
            return
        self._reader.join(1)
        # The first two paragraphs say what and why; the rest is usage or a backtrace.
        said = b"".join(self._errors).decode(errors="replace")
        words = " ".join(re.split(r"\n(?:Usage|Location|For more)", said)[0].split())
        why = self.redacted(words)[:300] or f"exit status {self.process.returncode}"
        raise Refused(f"anvil stopped: {why}")

    def redacted(self, text: str) -> str:
        """Less any URL, and any part of a flag that is like a URL or a header."""
        private = " ".join(
            re.sub("^(--[a-z-]+=|-f)", "", flag) for flag in self._flags if re.search("[/:]", flag)
        )
        text = re.sub(r"\w+://[^\s)']+", "<URL>", text)
        for part in sorted(re.findall(r"[^\s/:?&=@]{4,}", private), key=len, reverse=True):
            text = text.replace(part, "***")
        return text

    def is_starting(self) -> bool:
        self.require_running()
        with suppress(OSError), socket.create_connection((loopback.HOST, self.port), 1):
            return False
        return True

    def close(self) -> None:
        for connection in self._idle:
            connection.close()
        self._reader.join(1)


@contextmanager
def started(
    port: int, flags: Sequence[str], env: dict[str, str], scratch: str | None = None
) -> Iterator[Anvil]:
    """Port 0 picks a free one. `scratch` is a folder for it to run in, which ends with it."""
    port = loopback.reserved(port)
    command = [anvil_program(), "--host", loopback.HOST, "--port", str(port), *flags]
    output = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with supervised(
        command, scratch, cwd=scratch, env=env | {"NO_COLOR": "1"}, **output
    ) as process:
        anvil = Anvil(process, port, flags)
        try:
            # With no deadline: a fork may be slow to start, and anvil gives up on one by itself.
            poll(anvil.is_starting, bool, pauses=repeat(0.005))
            yield anvil
        finally:
            kill_group(process)
            anvil.close()
