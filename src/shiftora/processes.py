"""Running another program so that nothing of it outlives its use, even if this one is killed."""

import os
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

_CLEAN_UP_WHEN_INPUT_ENDS = 'read _; kill -s KILL -- "-$0"; [ -z "$1" ] || rm -rf -- "$1"'


@contextmanager
def supervised(
    command: Sequence[str], scratch: str | None = None, **options: Any
) -> Iterator["subprocess.Popen[bytes]"]:
    """The program has no input and no terminal. On leaving, it is killed with its children.

    A watchdog does that too, when its pipe closes: the system closes it however this process ends.
    The watchdog then also removes `scratch`, a temporary folder that the program uses.
    """
    with (
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, start_new_session=True, **options
        ) as process,
        subprocess.Popen(
            ["/bin/sh", "-c", _CLEAN_UP_WHEN_INPUT_ENDS, str(process.pid), scratch or ""],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as watchdog,
    ):
        try:
            yield process
        finally:
            kill_group(process)
            watchdog.kill()


def kill_group(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):  # macOS refuses an emptied group
        os.killpg(process.pid, signal.SIGKILL)
