"""What the Kafka benchmarks share: text, a broker of their own, and the workers' CPU time."""

import json
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psutil

from sensestream.core.reading.documents import Read, read_documents
from tests.services.deployment import Deployment
from tests.services.kafka import Broker

NO_HURRY = 24 * 3600


def documents_of(paths):
    for item in read_documents(paths):
        if isinstance(item, Read):
            yield {"id": item.value.id, "text": item.value.text}


def up_to(words, documents):
    for document in documents:
        if words <= 0:
            return
        words -= len(document["text"].split())
        yield document


def write_lines(path, records):
    with path.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


@contextmanager
def scratch_broker():
    with tempfile.TemporaryDirectory() as scratch, Broker(Path(scratch, "broker")) as broker:
        yield broker


def deploy(broker, name):
    """Workers with the product's own partitions and session timeout."""
    deployment = Deployment(broker, broker.folder.parent / name, partitions=12)
    del deployment.environment["SENSESTREAM_SESSION_TIMEOUT"]
    return deployment


def cpu_seconds(worker):
    times = psutil.Process(worker.process.pid).cpu_times()
    return times.user + times.system
