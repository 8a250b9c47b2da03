"""Real Apache Kafka brokers on loopback, in KRaft mode. They need Java 17 and Maven.

`python -m tests.services.kafka` runs one on localhost:9092 until it is interrupted.
"""

import argparse
import base64
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sensestream.core.settings import cache_dir
from tests.services.ports import free_port

VERSION = "4.1.0"
POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>local</groupId><artifactId>broker</artifactId><version>1</version>
<dependencies><dependency>
<groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>2.0.17</version>
</dependency><dependency>
<groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{VERSION}</version>
</dependency></dependencies></project>"""
JAVA = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
JAVA += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=error"]

PASSWORD = "only-for-tests"
ADMIN, GUEST = "admin", "guest"
"""The users of a secured broker. The guest may do only what a test grants."""
shared_brokers = []
"""Those that many tests use, until the last of them is done."""


class Unavailable(Exception):
    """This machine cannot run a broker."""


def jars():
    """The folder of Kafka's jars, fetched on first use."""
    folder = cache_dir() / f"kafka-{VERSION}"
    for program in ["java"] if folder.is_dir() else ["java", "mvn"]:
        if not shutil.which(program):
            raise Unavailable(f"A Kafka broker needs {program} on PATH.")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            Path(scratch, "pom.xml").write_text(POM)
            command = ["mvn", "-B", "-q", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
            maven = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
            if maven.returncode:
                raise Unavailable(f"Maven could not fetch Kafka:\n{maven.stdout[-2000:]}")
            if not folder.is_dir():
                Path(scratch, "jars").rename(folder)
    return folder


def make_certificate(folder, name):
    """A self-signed certificate for localhost. Returns its file and its key's."""
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    command += ["-subj", f"/CN={name}", "-addext", "subjectAltName=DNS:localhost"]
    subprocess.run([*command, "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return certificate, key


class Quorum(NamedTuple):
    """What the nodes of one cluster share: its id, and their controllers' ports."""

    id: str
    ports: dict

    @classmethod
    def of(cls, size):
        id = base64.urlsafe_b64encode(b"\0" + uuid.uuid4().bytes[1:]).decode().rstrip("=")
        return cls(id, {node: free_port() for node in range(1, size + 1)})


class Broker:
    """Listens in plain text at `address`.

    A `secured` one also has `sasl_address` (TLS with PLAIN or SCRAM) and `mutual_address` (TLS
    with a client certificate), both under `certificate`, and enforces access control lists.
    `settings` add to its configuration, and `plugins` is a folder of classes for them to name.
    """

    def __init__(
        self, folder, *, port=None, secured=False, settings=(), plugins=None, quorum=None, node=1
    ):
        quorum = quorum or Quorum.of(1)
        self.node = node
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = port or free_port()
        self.address = f"localhost:{self.port}"
        self.process = None
        self._java = [
            *JAVA,
            "-cp",
            os.pathsep.join(map(str, filter(None, [f"{jars()}/*", plugins]))),
        ]
        self._config = self.folder / "server.properties"

        listeners = {"PLAINTEXT": self.port, "CONTROLLER": quorum.ports[node]}
        voters = [f"{voter}@127.0.0.1:{port}" for voter, port in quorum.ports.items()]
        config = {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": ",".join(voters),
            "controller.listener.names": "CONTROLLER",
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": len(voters),
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.min.isr": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "broker.heartbeat.interval.ms": 500,
            "broker.session.timeout.ms": 4000,
            "initial.broker.registration.timeout.ms": 120_000,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "log.index.size.max.bytes": 1 << 20,
            **dict(settings),
        }
        users = []
        if secured:
            listeners |= {"SASL_SSL": free_port(), "SSL": free_port()}
            self.sasl_address = f"localhost:{listeners['SASL_SSL']}"
            self.mutual_address = f"localhost:{listeners['SSL']}"
            config |= self._security()
            for bits in (256, 512):
                users += ["--add-scram", f"SCRAM-SHA-{bits}=[name={ADMIN},password={PASSWORD}]"]
        for key, host in [("listeners", "127.0.0.1"), ("advertised.listeners", "localhost")]:
            config[key] = ",".join(f"{name}://{host}:{port}" for name, port in listeners.items())
        self._config.write_text("".join(f"{key}={value}\n" for key, value in config.items()))

        command = ["kafka.tools.StorageTool", "format", "-t", quorum.id, "-c", self._config, *users]
        subprocess.run([*self._java, *command], check=True, capture_output=True)

    def _security(self):
        self.certificate, self.key = make_certificate(self.folder, "localhost")
        keystore = self.folder / "keystore.pem"
        keystore.write_text(self.key.read_text() + self.certificate.read_text())
        listener, modules = "listener.name.sasl_ssl", "org.apache.kafka.common.security"
        scram = f"{modules}.scram.ScramLoginModule required;"
        return {
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
            "SASL_SSL:SASL_SSL,SSL:SSL",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": keystore,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.certificate,
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
            f"{listener}.plain.sasl.jaas.config": f"{modules}.plain.PlainLoginModule required "
            f'user_{ADMIN}="{PASSWORD}" user_{GUEST}="{PASSWORD}";',
            f"{listener}.scram-sha-256.sasl.jaas.config": scram,
            f"{listener}.scram-sha-512.sasl.jaas.config": scram,
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{ADMIN};User:CN=localhost",
        }

    @property
    def nodes(self):
        return [self]

    def batches(self, topic):
        """The record batches of a topic as they lie on disk."""
        from kafka.record import MemoryRecords

        found = []
        for segment in sorted(self.folder.glob(f"data/{topic}-*/*.log")):
            with suppress(FileNotFoundError):  # the cleaner replaces segments
                found += iter(MemoryRecords(segment.read_bytes()).next_batch, None)
        return found

    def launch(self):
        with (self.folder / "broker.log").open("ab") as output:
            command = [*self._java, "kafka.Kafka", self._config]
            self.process = subprocess.Popen(command, stdout=output, stderr=output)

    def start(self):
        from kafka import KafkaAdminClient

        if self.process is None:
            self.launch()
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
                KafkaAdminClient(
                    bootstrap_servers=self.address, bootstrap_timeout_ms=90_000
                ).close()
                return self
            time.sleep(0.2)
        self.stop()
        log = (self.folder / "broker.log").read_text()
        raise RuntimeError(f"The broker did not start:\n{log[-2000:]}")

    def stop(self, how=signal.SIGKILL):
        if self.process is not None:
            self.process.send_signal(how)
            self.process.wait()
            self.process = None

    __enter__ = start

    def __exit__(self, *error):
        self.stop()


class ThreeBrokers:
    """A cluster in which each node is a broker and a controller. Any one may be down."""

    def __init__(self, folder):
        self.folder, quorum = Path(folder), Quorum.of(3)
        settings = {"offsets.topic.num.partitions": 3, "min.insync.replicas": 2}
        self.nodes = [
            Broker(self.folder / str(node), settings=settings, quorum=quorum, node=node)
            for node in quorum.ports
        ]
        self.address = ",".join(node.address for node in self.nodes)

    def start(self, nodes=None):
        for node in nodes or self.nodes:  # none comes up without a majority
            node.launch()
        try:
            for node in nodes or self.nodes:
                node.start()
        except BaseException:
            self.stop()
            raise
        return self

    def stop(self, how=signal.SIGKILL):
        for node in self.nodes:
            node.stop(how)

    __enter__ = start

    def __exit__(self, *error):
        self.stop()


def broker_or_skip(folder, kind=Broker, **options):
    """A broker for a test. Where there can be none the test is skipped, but in CI it fails."""
    import pytest

    try:
        return kind(folder, **options)
    except Unavailable as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--port", type=int, default=9092)
    port = arguments.parse_args().port
    with socket.socket() as probe:
        if probe.connect_ex(("127.0.0.1", port)) == 0:
            raise SystemExit(f"Port {port} is taken. Choose another with --port.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory() as folder, Broker(folder, port=port) as broker:
            print(f"Kafka is on {broker.address}. Ctrl-C stops it and drops its data.", flush=True)
            broker.process.wait()
    except Unavailable as error:
        raise SystemExit(str(error)) from None
    except KeyboardInterrupt:
        pass


if __name__ == "__main__":
    main()
