"""Starting, watching and killing a broker's processes."""

import os
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

import click

TOOLS = Path(__file__).resolve().parents[3] / ".tools"
LOOPBACK = "127.0.0.1"
START_SECONDS = 180


class NotInstalled(click.ClickException):
    pass


class BrokerProcess(ABC):
    """A broker that can be killed, and started again on the same port and files."""

    title: ClassVar[str]
    scheme: ClassVar[str]
    default_port: ClassVar[int]

    def __init__(self, folder: Path, port: int) -> None:
        self.port = port
        self.url = f"{self.scheme}://{LOOPBACK}:{port}"
        self._folder = folder
        self._log = folder / "log"
        self._processes: list[subprocess.Popen[bytes]] = []

    @staticmethod
    @abstractmethod
    def install() -> Path:
        """Where the program is, fetching it on first use. Raises `NotInstalled`."""

    @abstractmethod
    def _launch(self) -> None:
        """Write the settings, and `_spawn` each process."""

    def start(self) -> None:
        try:
            socket.create_server((LOOPBACK, self.port)).close()
        except OSError as error:
            raise click.ClickException(f"port {self.port} is taken; choose another") from error
        self._launch()
        deadline = time.monotonic() + START_SECONDS
        while not self._listening():
            if not self.running or time.monotonic() > deadline:
                raise self._did_not_start()
            time.sleep(0.1)

    @property
    def running(self) -> bool:
        return bool(self._processes) and all(each.poll() is None for each in self._processes)

    def send_signal(self, number: int) -> None:
        for process in self._processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, number)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)
        # RabbitMQ is a child of its start script, so only its port tells when it has gone.
        deadline = time.monotonic() + 10
        while self._processes and self._listening() and time.monotonic() < deadline:
            time.sleep(0.01)
        while self._processes:
            self._processes.pop().wait()

    def _spawn(self, command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
        with self._log.open("ab") as output:
            process = subprocess.Popen(
                command,
                cwd=self._folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self._processes.append(process)

    def _did_not_start(self) -> click.ClickException:
        ending = self._log.read_text(errors="replace")[-2000:]
        return click.ClickException(f"{self.title} did not start. Its log ends:\n{ending}")

    def _listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0
