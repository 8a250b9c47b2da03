"""Real workers as processes, on topics of their own, for tests and benchmarks."""

import json
import os
import re
import signal
import sys
import time
import urllib.error
import urllib.request
import uuid
from functools import cached_property
from pathlib import Path

from kafka import KafkaProducer, TopicPartition
from kafka.admin import ConfigResource
from prometheus_client.parser import text_string_to_metric_families

from sensestream.core.store.store import Store
from sensestream.workers.kafka.client import backlog
from sensestream.workers.kafka.cluster import Cluster
from sensestream.workers.kafka.reader import read
from sensestream.workers.kafka.records import Message, Sender
from sensestream.workers.settings import KafkaSettings, TopicSettings
from tests.services import processes

ROOT = Path(__file__).parents[2]
PATIENCE = 180
_LOOPBACK = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, seconds=PATIENCE):
    """The first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {condition.__qualname__}.")
        time.sleep(0.1)
    return result


class Worker:
    def __init__(self, kind, command, environment, log):
        self.kind, self._log = kind, log
        self.process = processes.start(command, env=environment, cwd=log.parent, stdout=log)

    @property
    def log(self):
        return self._log.read_text()

    @property
    def running(self):
        return self.process.poll() is None

    def wait_for(self, condition):
        """Like `until`, but it fails at once if the worker has ended."""

        def met():
            running, result = self.running, condition()
            assert result or running, f"{self.kind} ended ({self.process.returncode}):\n{self.log}"
            return result

        return until(met)

    def said(self, pattern):
        return self.wait_for(lambda: re.search(pattern, self.log))

    def get(self, path):
        port = self.said(r"Metrics are at http://[^ ]+:(\d+)/")[1]
        try:
            with _LOOPBACK.open(f"http://127.0.0.1:{port}{path}", timeout=30) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()
        except OSError as error:
            raise AssertionError(f"{self.kind} does not answer:\n{self.log}") from error

    def ready(self):
        self.wait_for(lambda: self.get("/ready")[0] == 200)
        return self

    def metric(self, name, **labels):
        """The sum of the samples with these labels, or None if there are none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics")[1])
            for sample in family.samples
            if sample.name in (name, f"sensestream_{name}")
            and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def ended(self):
        return self.process.wait(PATIENCE)

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.ended()


class Deployment:
    """`topics` are fields of TopicSettings. Leaving the `with` block kills what still runs."""

    def __init__(self, broker, folder, **topics):
        self.broker, self.folder = broker, Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.dir = self.folder / "data"
        topics = {"topic_prefix": f"{uuid.uuid4().hex[:8]}.", "partitions": 4} | topics
        self.topics = TopicSettings(**topics)
        settings = {"brokers": broker.address, "dir": self.dir, "metrics_port": 0} | topics
        settings |= {"session_timeout": 6, "rebuild_every": "1s"}
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("SENSESTREAM_")}
        self.environment |= {f"SENSESTREAM_{k.upper()}": str(v) for k, v in settings.items()}
        self.environment["PYTHONPATH"] = str(ROOT)
        self.workers = []
        self.cluster = Cluster(KafkaSettings(broker.address), self.topics, patience=PATIENCE)
        self._sender = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        for worker in self.workers:
            worker.stop(signal.SIGKILL)
        self.reconnect()
        self.cluster.close()

    def reconnect(self):
        """Have the next message sent by a producer that knows the topics as they are now."""
        if self._sender:
            self._sender.close()
        self._sender = None

    def watermarks(self, topic):
        return self.cluster.watermarks(topic)

    def admin(self, method, *arguments, **options):
        """Call a method of kafka-python's admin client."""
        return self.cluster.ask(method, lambda admin: getattr(admin, method)(*arguments, **options))

    @cached_property
    def store(self):
        return Store.open(self.dir)

    def start(self, kind, *flags, through=("sensestream",)):
        """Start a worker, or `up`. `through` is the module to run, with its own arguments."""
        words = ["up"] if kind == "up" else ["worker", kind]
        return self._launch(kind, *through, *words, *flags)

    def follow(self, topic, *flags):
        """Start `consume`. What it prints is in its log."""
        return self._launch("consume", "sensestream", "consume", topic, *flags)

    def _launch(self, kind, *arguments):
        command = [sys.executable, "-m", *map(str, arguments)]
        log = self.folder / f"{len(self.workers):03}-{kind}.log"
        self.workers.append(Worker(kind, command, self.environment, log))
        return self.workers[-1]

    def run(self, *arguments, status=0, timeout=PATIENCE):
        """Run a command to its end."""
        result = processes.run(*arguments, env=self.environment, cwd=self.folder, timeout=timeout)
        assert result.returncode == status, result.stderr
        return result

    def send(self, topic, *values, key=None, time_ms=None):
        """Send bytes as they are, None as a tombstone, and a dict as JSON under its id."""
        messages = []
        for value in values:
            own = value.get("id") if isinstance(value, dict) else None
            data = json.dumps(value).encode() if isinstance(value, dict) else value
            name = key or own
            messages.append(Message(topic, name and str(name).encode(), data, time_ms))
        self.deliver(messages)

    def deliver(self, messages):
        if self._sender is None:
            self.cluster.prepare(["documents", "contexts", "features"])
            self._sender = Sender(self.cluster)
        self._sender.deliver(messages)

    def expire(self, topic):
        """Have all that a topic holds leave it."""
        name, end = self.topics.name(topic), self.watermarks(topic).end
        self.admin("delete_records", {TopicPartition(name, p): o for p, o in end.items()})

    def configuration(self, topic):
        name = self.topics.name(topic)
        found = self.admin("describe_configs", [ConfigResource("topic", name)], config_filter="all")
        return {key: entry["value"] for key, entry in found["topic"][name].items()}

    def make_topic(self, topic, configs):
        """As its owner would, before any worker starts."""
        plan = {self.topics.name(topic): {"num_partitions": 1, "configs": configs}}
        self.admin("create_topics", plan, wait_for_metadata=True)

    def transact(self, topic, *values, commit=True):
        """Send dicts under their ids in one transaction, to the first partition."""
        name = self.topics.name(topic)
        producer = KafkaProducer(bootstrap_servers=self.broker.address, transactional_id=name)
        producer.init_transactions()
        producer.begin_transaction()
        for value in values:
            sent = producer.send(
                name, json.dumps(value).encode(), value["id"].encode(), partition=0
            )
            offset = sent.get().offset
        producer.commit_transaction() if commit else producer.abort_transaction()
        producer.close()
        until(lambda: self.watermarks(topic).end[0] == offset + 2)  # its marker follows by itself

    def records(self, topic):
        return list(read(self.cluster, topic, {}, self.watermarks(topic).end))

    def values(self, topic):
        return [json.loads(record.value) for record in self.records(topic) if record.value]

    def drained(self, kind, topic, seconds=PATIENCE):
        """Wait until a kind of worker has finished all that the topic now holds."""
        deadline = time.monotonic() + seconds
        for left in backlog(self.cluster, kind, topic):
            own = [worker for worker in self.workers if worker.kind in (kind, "up")]
            working = any(worker.running for worker in own) and time.monotonic() < deadline
            assert working or not left, f"{left} messages left in {topic}:\n{own[-1].log}"

    def counted(self, seconds=PATIENCE):
        """The store's totals, once every document sent so far is in them."""
        self.drained("parse", "documents", seconds)
        self.drained("count", "features", seconds)
        return self.store.totals()

    def answers(self):
        """The last annotation of each id, once every context sent so far has one."""
        self.drained("disambiguate", "contexts")
        return {annotation.get("id"): annotation for annotation in self.values("annotations")}
