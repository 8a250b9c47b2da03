"""Runs the Compose file's Kafka and workers as processes, for want of a container engine.

Commands and variables are those of the Compose file and the Dockerfile. Only what an engine would
provide is replaced: a container's addresses by one on loopback, and its volumes by folders.
"""

import json
import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

from tests.services.deployment import ROOT, Worker
from tests.services.kafka import JAVA, Unavailable, jars
from tests.services.programs import output_of, unavailable

DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()
WORKERS = ["parse", "count", "rebuild", "disambiguate"]
_BUILT = {"PATH", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"}
"""Where the image keeps what its build made. This machine's own places stand in for them."""


def compose_services(folder):
    """As Compose reads them. It reads a copy, beside which lies no one's sensestream.env."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy")
    arguments = ["--file", "docker-compose.yml", "config", "--format", "json"]
    return json.loads(output_of("docker-compose", *arguments, cwd=folder))["services"]


def image_environment():
    def pairs(instruction):
        lines = re.findall(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)
        return dict(pair.split("=") for line in lines for pair in line.split())

    arguments = {f"${name}": value for name, value in pairs("ARG").items()}
    return {k: arguments.get(v, v) for k, v in pairs("ENV").items() if k not in _BUILT}


class Stack:
    def __init__(self, services, folder):
        self.services, self.folder = services, folder
        self.containers = []
        self._network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self.kafka = f"{self._network}.1"

    def __enter__(self):
        try:
            socket.create_server((self.kafka, 0)).close()
        except OSError:
            unavailable("This system has only one loopback address.")
        return self

    def __exit__(self, *error):
        for container in self.containers:
            container.stop(signal.SIGKILL)

    def running(self, name):
        return [each for each in self.containers if each.kind == name and each.running]

    def _place(self, name, variables):
        """A new container's address and folder, and its variables as they must be here."""
        address = f"{self._network}.{len(self.containers) + 1}"
        folder = self.folder / f"{name}-{len(self.containers)}"
        folder.mkdir()
        volumes = {v["target"]: v["source"] for v in self.services[name].get("volumes", [])}

        def here(value):
            if value in volumes:
                (self.folder / volumes[value]).mkdir(exist_ok=True)
                return str(self.folder / volumes[value])
            if value.startswith("/"):
                return f"{folder}{value}"
            own = re.sub(r"0\.0\.0\.0|127\.0\.0\.1|localhost", address, value)
            return re.sub(r"\bkafka:", f"{self.kafka}:", own)

        return address, folder, {key: here(value) for key, value in variables.items()}

    def _run(self, name, command, environment, address, folder):
        container = Worker(name, command, environment, folder / "log")
        container.address, container.environment = address, environment
        self.containers.append(container)
        return container

    def start_kafka(self):
        """The image's way: each KAFKA_ variable is a property, and CLUSTER_ID formats the disk."""
        try:
            java = [*JAVA, "-cp", f"{jars()}/*"]
        except Unavailable as error:
            unavailable(str(error))
        address, folder, variables = self._place("kafka", self.services["kafka"]["environment"])
        cluster, file = variables.pop("CLUSTER_ID"), folder / "server.properties"
        names = {key: key.removeprefix("KAFKA_").lower().replace("_", ".") for key in variables}
        file.write_text("".join(f"{names[key]}={value}\n" for key, value in variables.items()))
        formatting = [*java, "kafka.tools.StorageTool", "format", "-t", cluster, "-c", file]
        subprocess.run(formatting, check=True, capture_output=True)
        return self._run("kafka", [*java, "kafka.Kafka", file], os.environ, address, folder)

    def start(self, name):
        service = self.services[name]
        address, folder, variables = self._place(name, image_environment() | service["environment"])
        (entrypoint,) = json.loads(re.search(r"^ENTRYPOINT (.*)", DOCKERFILE, re.MULTILINE)[1])
        command = [Path(sys.executable).with_name(entrypoint), *service["command"]]
        machine = {k: v for k, v in os.environ.items() if not k.startswith("SENSESTREAM_")}
        return self._run(name, command, machine | variables, address, folder)

    def healthy(self, container):
        """What the service's health check says."""
        how, program, *arguments = self.services[container.kind]["healthcheck"]["test"]
        assert how == "CMD"
        command = [sys.executable if program == "python" else program]
        command += [argument.replace("127.0.0.1", container.address) for argument in arguments]
        check = subprocess.run(command, env=container.environment, capture_output=True)
        return check.returncode == 0

    def from_host(self, *arguments):
        """Run a command against the port that Kafka publishes."""
        (port,) = self.services["kafka"]["ports"]
        command = [sys.executable, "-m", "sensestream", *map(str, arguments)]
        command += ["--brokers", f"{self.kafka}:{port['target']}"]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=180
        )
        assert result.returncode == 0, result.stderr
        return result.stdout
