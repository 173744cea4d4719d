"""A one-node Kafka cluster in KRaft mode, from Apache's own jars, fetched by Maven."""

import shutil
import subprocess
from pathlib import Path

import click
from filelock import FileLock

from shiftora import loopback
from tests.tools.broker.process import LOOPBACK, TOOLS, BrokerProcess, NotInstalled

VERSION = "4.3.2"
JARS = TOOLS / f"kafka-{VERSION}"
CLUSTER_ID = "shiftora-throwaway-000"
"""Any 16 bytes in URL-safe base64."""

# A small heap and the quick compiler alone: the broker starts sooner, and shares its cores.
JAVA = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
JAVA += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", str(JARS / "*")]


class KafkaBroker(BrokerProcess):
    title = "Kafka"
    scheme = "kafka"
    default_port = 9092

    def __init__(self, folder: Path, port: int) -> None:
        super().__init__(folder, port)
        self._controller = f"{LOOPBACK}:{loopback.reserved(0)}"

    @staticmethod
    def install() -> Path:
        if not shutil.which("java"):
            raise NotInstalled("Kafka needs Java 17 or later, and `java` is not on the PATH")
        TOOLS.mkdir(exist_ok=True)
        with FileLock(f"{JARS}.lock"):
            if not JARS.exists():
                _fetch_jars()
        return JARS

    def _settings(self) -> dict[str, object]:
        return {
            "process.roles": "broker,controller",
            "node.id": 1,
            "listeners": f"PLAINTEXT://{LOOPBACK}:{self.port},CONTROLLER://{self._controller}",
            "advertised.listeners": f"PLAINTEXT://{LOOPBACK}:{self.port}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{self._controller}",
            "log.dirs": "data",
            # By default, old segments are looked for after 30 seconds and then every 5 minutes.
            "log.initial.task.delay.ms": 1000,
            "log.retention.check.interval.ms": 2000,
            # Everything is allowed until someone adds an access rule.
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "allow.everyone.if.no.acl.found": "true",
            # For other clients' consumer groups. The default of 3 cannot be met by one node.
            "offsets.topic.replication.factor": 1,
        }

    def _launch(self) -> None:
        self.install()
        settings = self._folder / "server.properties"
        settings.write_text("".join(f"{key}={value}\n" for key, value in self._settings().items()))
        if not (self._folder / "data").exists():
            options = ["--cluster-id", CLUSTER_ID, "--config", settings.name]
            self._spawn([*JAVA, "kafka.tools.StorageTool", "format", *options])
            if self._processes[-1].wait():
                raise self._did_not_start()
            self._processes.pop()
        self._spawn([*JAVA, "kafka.Kafka", settings.name])


def _fetch_jars() -> None:
    if not shutil.which("mvn"):
        raise NotInstalled("Kafka is fetched with Maven, and `mvn` is not on the PATH")
    click.echo(f"Installing Kafka {VERSION} into {JARS} (first run only)", err=True)
    partial = Path(f"{JARS}.part")
    shutil.rmtree(partial, ignore_errors=True)
    fetch = ["mvn", "--batch-mode", "--quiet", "--strict-checksums"]
    fetch += ["--file", str(Path(__file__).with_name("pom.xml")), "dependency:copy-dependencies"]
    fetch += [f"-Dkafka.version={VERSION}", f"-DoutputDirectory={partial}"]
    maven = subprocess.run(fetch, capture_output=True, text=True, errors="replace")
    if maven.returncode:
        said = (maven.stdout + maven.stderr)[:2000]
        raise NotInstalled(f"Maven could not fetch Kafka {VERSION}:\n{said}")
    partial.rename(JARS)
