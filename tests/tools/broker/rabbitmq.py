"""A RabbitMQ node: the `rabbitmq-server` on PATH, or else conda-forge's, fetched by micromamba."""

import os
import shutil
import subprocess
from pathlib import Path

import click
from filelock import FileLock

from shiftora import loopback
from tests.tools.broker.process import LOOPBACK, TOOLS, BrokerProcess, NotInstalled

VERSION = "4.2.5"
PREFIX = TOOLS / "rabbitmq"


class RabbitMQBroker(BrokerProcess):
    title = "RabbitMQ"
    scheme = "rabbitmq-stream"
    default_port = 5552

    @staticmethod
    def install() -> Path:
        # Debian's copy on PATH is a wrapper that switches to the system's node and user.
        found = shutil.which("rabbitmq-server", path="/usr/lib/rabbitmq/bin")
        if found := found or shutil.which("rabbitmq-server"):
            return Path(found)
        server = PREFIX / "bin" / "rabbitmq-server"
        if not server.exists():
            if not shutil.which("micromamba"):
                raise NotInstalled("install rabbitmq-server, or micromamba to have it fetched")
            TOOLS.mkdir(exist_ok=True)
            create = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(PREFIX)]
            create += ["--override-channels", "--channel", "conda-forge"]
            create += [f"rabbitmq-server={VERSION}"]
            with FileLock(f"{PREFIX}.lock"):
                notice = f"Installing RabbitMQ {VERSION} into {PREFIX} (first run only)"
                click.echo(notice, err=True)
                if not server.exists() and subprocess.run(create).returncode:
                    raise NotInstalled(f"micromamba could not install rabbitmq-server {VERSION}")
        return server

    def _launch(self) -> None:
        server, folder = self.install(), self._folder
        (folder / "plugins").write_text("[rabbitmq_stream].\n")
        (folder / "rabbitmq.conf").write_text(
            "listeners.tcp = none\n"
            f"stream.listeners.tcp.1 = {LOOPBACK}:{self.port}\n"
            f"stream.advertised_host = {LOOPBACK}\n"
            f"stream.advertised_port = {self.port}\n"
            f"distribution.listener.interface = {LOOPBACK}\n"
        )
        environment = {
            "PATH": f"{server.parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "ERL_EPMD_ADDRESS": LOOPBACK,
            "ERL_EPMD_PORT": str(loopback.reserved(0)),
            "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            "ERL_CRASH_DUMP": str(folder / "crash"),
            "RABBITMQ_NODENAME": "shiftora@localhost",
            "RABBITMQ_DIST_PORT": str(loopback.reserved(0)),
            "RABBITMQ_CONF_ENV_FILE": str(folder / "no-env.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "no-advanced.config"),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_LOGS": "-",
        }
        # RabbitMQ would start a port mapper of its own, on every interface, and leave it running.
        self._spawn(["epmd", "-address", LOOPBACK], environment)
        self._spawn([str(server)], environment)
