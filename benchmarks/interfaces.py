"""The CPU-seconds that each interface takes to learn or tag the same texts."""

import json
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

from benchmarks.cost import cpu, sensestream
from benchmarks.kafka_rig import NO_HURRY, cpu_seconds, deploy, scratch_broker
from benchmarks.web import ask
from sensestream import Document, Model, learn
from tests.web.serving import serving

REQUESTS = 60


class Job(NamedTuple):
    texts: list[str]
    file: Path
    """The same, as JSON Lines. Stores are made beside it."""
    dir: Path
    """Holds the model."""


def learn_command(job: Job) -> float:
    return sensestream("learn", job.file, "--no-rebuild", "--dir", job.file.with_suffix("")).cpu


def learn_python(job: Job) -> float:
    dir = job.file.with_suffix(".python")
    return cpu(lambda: learn(map(Document, job.texts), dir=dir, rebuild=False))


def learn_kafka(job: Job) -> float:
    with scratch_broker() as broker, deploy(broker, "learn") as deployment:
        workers = deployment.start("parse"), deployment.start("count")
        deployment.run("produce", "documents", job.file, timeout=None)
        deployment.counted(NO_HURRY)
        assert deployment.values("dead-letters") == []
        return sum(map(cpu_seconds, workers))


def tag_command(job: Job) -> float:
    return sensestream("tag", "--input", job.file, "--dir", job.dir).cpu


def tag_python(job: Job) -> float:
    return cpu(lambda: sum(1 for _ in Model.open(job.dir).tag_stream(job.texts)))


def tag_kafka(job: Job) -> float:
    with scratch_broker() as broker, deploy(broker, "tag") as deployment:
        worker = deployment.start("disambiguate", "--models", (job.dir / "models").resolve())
        deployment.run("produce", "contexts", job.file, timeout=None)
        deployment.drained("disambiguate", "contexts", NO_HURRY)
        assert deployment.values("dead-letters") == []
        return cpu_seconds(worker)


def tag_http(job: Job) -> float:
    """The server's time, for lists of contexts. Its limit on a request is raised for the book."""
    step = -(-len(job.texts) // REQUESTS)
    lists = (job.texts[at : at + step] for at in range(0, len(job.texts), step))
    requests = [("/api/tag", json.dumps([{"text": t} for t in own]).encode()) for own in lists]
    with (
        serving(job.dir, "--max-request", 10**7) as server,
        closing(HTTPConnection("127.0.0.1", server.port)) as connection,
    ):
        assert set(ask(connection, requests)) == {200}
        return cpu_seconds(server)


LEARNING = {"learn --no-rebuild": learn_command, "learn()": learn_python, "Kafka": learn_kafka}
TAGGING = {
    "tag --input": tag_command,
    "Model.tag_stream": tag_python,
    "Kafka": tag_kafka,
    "HTTP": tag_http,
}
