"""Runs the Compose file's Kafka and workers as processes, for want of a container engine.

Commands and variables are those of the Compose file and the Dockerfile. Only what an engine would
provide is replaced: a container's addresses by one on loopback, and its volumes by folders.
"""

import itertools
import json
import os
import random
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys

from tests.deploy.procedures import MACHINE, in_container
from tests.services import processes
from tests.services.deployment import ROOT, Worker
from tests.services.kafka import JAVA, Unavailable, jars
from tests.services.programs import output_of, unavailable

DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()
WORKERS = ["parse", "count", "rebuild", "disambiguate"]
_BUILT = {"PATH", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"}
"""Where the image keeps what its build made. This machine's own places stand in for them."""
_EXEC_OR_RUN = re.compile(
    r"docker compose (exec|run --rm)( -T)?(?: --entrypoint (\w+))? (\w+) (.*)"
)


def compose_services(folder):
    """As Compose reads them from a copy in `folder`, with any sensestream.env that is there."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    shutil.copytree(ROOT / "deploy", folder / "deploy")
    arguments = ["--file", "docker-compose.yml", "config", "--format", "json"]
    return json.loads(output_of("docker-compose", *arguments, cwd=folder))["services"]


def from_image(instruction):
    return re.search(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)[1]


def image_environment():
    def pairs(instruction):
        lines = re.findall(rf"^{instruction} (.*)", DOCKERFILE, re.MULTILINE)
        return dict(pair.split("=") for line in lines for pair in line.split())

    arguments = {f"${name}": value for name, value in pairs("ARG").items()}
    return {k: arguments.get(v, v) for k, v in pairs("ENV").items() if k not in _BUILT}


class Stack:
    def __init__(self, services, folder):
        self.services, self.folder = services, folder
        self.containers, self._numbers = [], itertools.count(2)
        self._network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
        self.kafka = f"{self._network}.1"

    def __enter__(self):
        try:
            socket.create_server((self.kafka, 0)).close()
        except OSError:
            unavailable("This system has only one loopback address.")
        return self

    def __exit__(self, *error):
        self.kill()

    def kill(self):
        for container in self.containers:
            container.stop(signal.SIGKILL)

    def running(self, name):
        return [each for each in self.containers if each.kind == name and each.running]

    def volume(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def _volumes(self, name):
        mounts = self.services[name].get("volumes", [])
        return {mount["target"]: self.volume(mount["source"]) for mount in mounts}

    def _place(self, name, variables):
        """A new container's address and folder, and its variables as they must be here."""
        number = next(self._numbers)
        address = self.kafka if name == "kafka" else f"{self._network}.{number}"
        folder, volumes = self.folder / f"{name}-{number}", self._volumes(name)
        folder.mkdir()

        def here(value):
            if value in volumes:
                return str(volumes[value])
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
        kafka = self._run("kafka", [*java, "kafka.Kafka", file], os.environ, address, folder)
        kafka.wait_for(lambda: self.healthy(kafka))

    def start(self, name):
        service = self.services[name]
        address, folder, variables = self._place(name, image_environment() | service["environment"])
        command = [*json.loads(from_image("ENTRYPOINT")), *service["command"]]
        return self._run(name, command, MACHINE | variables, address, folder)

    def translate(self, line):
        """A line of the docs, for a shell here. One that starts or stops services is done now."""
        match line.split():
            case ["docker", "compose", "stop", *names]:
                for container in (each for name in names for each in self.running(name)):
                    container.stop()
            case ["docker", "compose", "up", "--detach"]:
                for name in (name for name in WORKERS if not self.running(name)):
                    self.start(name)
            case _:
                return _EXEC_OR_RUN.sub(self._in_service, line)
        return ""

    def _in_service(self, found):
        how, no_terminal, entrypoint, name, command = found.groups()
        assert no_terminal or not {"<", ">"} & set(command), "A terminal would garble the bytes."
        service = self.services[name]
        if how == "exec":
            assert self.running(name)
        else:
            assert not self.running("count") + self.running("rebuild"), "Process ids may clash."
            command = f"{entrypoint or shlex.join(json.loads(from_image('ENTRYPOINT')))} {command}"
        return in_container(
            command,
            volumes=self._volumes(name),
            working_dir=service.get("working_dir", from_image("WORKDIR")),
            variables=self._place(name, image_environment() | service["environment"])[2],
        )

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
        brokers = "--brokers", f"{self.kafka}:{port['target']}"
        result = processes.run(*arguments, *brokers, cwd=self.folder, timeout=180)
        assert result.returncode == 0, result.stderr
        return result.stdout
