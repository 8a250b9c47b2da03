"""Feeds text through real workers and brokers while things fail, then checks the guarantees."""

import json
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle, islice
from threading import Event

from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from sensestream.workers.kafka.records import Message
from sensestream.workers.settings import INPUTS
from tests.services import crash
from tests.services.deployment import until
from tests.stores import recount_digest

KINDS = ("parse", "count", "rebuild", "disambiguate")
AIMED = [
    ("count", crash.UNCOMMITTED),
    ("rebuild", crash.HALF_PUBLISHED),
    ("count", crash.MERGING),
    ("rebuild", crash.UNSETTLED),
    ("rebuild", crash.UNMARKED),
]


class Traffic:
    """Adds, replacements, erasures and contexts. Each change goes twice."""

    def __init__(self, deployment, texts, chance):
        self.survivors, self.asked = {}, set()
        self._deployment, self._texts, self._chance = deployment, cycle(texts), chance
        self._history = []
        self._clock = time.time_ns() // 1_000_000

    def send(self, documents):
        changes = [self._change() for _ in range(documents)]
        self._history += changes
        self._deployment.deliver([*changes, *changes])
        contexts = [
            {"id": f"q{len(self.asked) + number}", "text": next(self._texts)[:300]}
            for number in range(documents)
        ]
        self._deployment.send("contexts", *contexts)
        self.asked |= {context["id"] for context in contexts}

    def _change(self):
        self._clock += 1
        luck, id = self._chance.random(), f"d{self._clock}"
        if luck < 0.25 and self._history:
            id = self._chance.choice(self._history).key.decode()
        if luck < 0.1:
            self.survivors.pop(id, None)
            return Message("documents", id.encode(), None, self._clock)
        self.survivors[id] = {"id": id, "text": next(self._texts)}
        return Message(
            "documents", id.encode(), json.dumps(self.survivors[id]).encode(), self._clock
        )


class FaultRun:
    def __init__(self, deployment, texts, seed, burst):
        self.deployment, self.chance, self.burst = deployment, random.Random(seed), burst
        self.traffic = Traffic(deployment, texts, self.chance)
        self.suffered = Counter()
        deployment.environment["SENSESTREAM_SESSION_TIMEOUT"] = "4"
        self.traffic.send(300)  # enough for a model with senses, which disambiguate waits for
        self.workers = {kind: self._start(kind) for kind in KINDS}
        self._extra = None
        self._aims = cycle(AIMED)

    def _start(self, kind, **options):
        return self.deployment.start(kind, "--connect-timeout", 120, **options)

    def kill(self, kind):
        """Mostly in the thick of its work; now and then while it starts."""
        worker = self.workers[kind]
        if self.chance.random() < 0.85:
            worker.ready()
        self.traffic.send(self.burst)
        time.sleep(self.chance.expovariate(1 / (0.6 if kind in ("count", "rebuild") else 0.1)))
        self.check_running()
        how = self.chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM])
        assert worker.stop(how) in (0, -how), worker.log
        self.workers[kind] = self._start(kind)
        self.suffered[f"{how.name} of {kind}"] += 1

    def kill_at_worst_moment(self):
        kind, moment = next(self._aims)
        self.workers[kind].stop()
        doomed = self._start(kind, through=crash.crashing(moment))
        while doomed.running:
            self.traffic.send(self.burst)
            self.deployment.drained("parse", "documents")
        assert doomed.ended() == -signal.SIGKILL, doomed.log
        self.workers[kind] = self._start(kind)
        self.suffered[f"SIGKILL after {moment.partition(':')[2]}"] += 1

    def restart_broker(self):
        """One worker starts while there is no broker; the others must sit it out."""
        kind = self.chance.choice(KINDS)
        for worker in self.workers.values():
            worker.said("Connected")
        self.traffic.send(self.burst)
        how = self.chance.choice([signal.SIGKILL, signal.SIGTERM])
        # The last node of three would wait for minutes to hand over to no one.
        self.deployment.broker.stop(signal.SIGKILL if self.deployment.broker.nodes[1:] else how)
        self.workers[kind].stop(signal.SIGKILL)
        self.workers[kind] = self._start(kind)
        time.sleep(2)
        self.deployment.broker.start()
        until(self.in_sync)
        self.suffered["broker restart"] += 1

    def kill_leader(self):
        """SIGKILL the leader of a partition that we use, or a coordinator of groups."""
        topics = self.deployment.topics
        name = self.chance.choice([*map(topics.name, INPUTS.values()), "__consumer_offsets"])
        (topic,) = self.deployment.admin("describe_topics", [name])
        leader = self.chance.choice(topic["partitions"])["leader_id"]
        self._restart_node(self.deployment.broker.nodes[leader - 1], signal.SIGKILL)
        self.suffered["SIGKILL of a leader"] += 1

    def roll_brokers(self):
        for node in self.deployment.broker.nodes:
            self._restart_node(node, signal.SIGTERM)
        self.suffered["rolling restart"] += 1

    def _restart_node(self, node, how):
        """Under load throughout. The workers must get on without it, and then with it."""
        with self._load():
            node.stop(how)
            self.deployment.counted()
            node.start()
            until(self.in_sync)
        self.check_running()

    @contextmanager
    def _load(self):
        done = Event()

        def send():
            while not done.is_set():
                self.traffic.send(4)
                done.wait(0.5)

        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(send)
            try:
                yield
            finally:
                done.set()
            sending.result()

    def in_sync(self):
        topics = self.deployment.admin("describe_topics")
        partitions = [partition for topic in topics for partition in topic["partitions"]]
        return all(len(p["isr_nodes"]) == len(p["replica_nodes"]) for p in partitions)

    def check_running(self):
        for kind, worker in self.workers.items():
            assert worker.running, f"{kind} died by itself:\n{worker.log}"

    def join_or_leave(self):
        self.traffic.send(self.burst)
        if self._extra:
            self._extra.stop()
            self._extra = None
        else:
            self._extra = self._start(self.chance.choice(["parse", "disambiguate"]))
        self.suffered["worker joining or leaving"] += 1

    def add_partitions(self):
        cluster = self.deployment.cluster
        for topic in ("documents", "features", "contexts"):
            wanted = len(self.deployment.watermarks(topic).end) + 1
            self.deployment.admin("create_partitions", {cluster.topics.name(topic): wanted})
        self.deployment.reconnect()
        self.traffic.send(self.burst)
        self.suffered["partitions added"] += 1

    def repeat_features(self):
        """Old versions arrive after newer ones and after their erasure."""
        records = self.deployment.records("features")
        again = self.chance.sample(records, min(len(records), 200))
        self.deployment.deliver(Message("features", record.key, record.value) for record in again)
        self.suffered["old features sent again"] += 1

    def endure(self, kills, upsets, aimed):
        """`upsets` of each other kind of fault, and `aimed` more kills, fall among the `kills`."""
        others = [
            self.restart_broker,
            self.join_or_leave,
            self.add_partitions,
            self.repeat_features,
        ]
        if len(self.deployment.broker.nodes) > 1:
            others += [self.roll_brokers, self.kill_leader, self.kill_leader]
        faults = [*islice(cycle(KINDS), kills), *others * upsets]
        faults += [self.kill_at_worst_moment] * aimed
        self.chance.shuffle(faults)
        for fault in faults:
            self.kill(fault) if isinstance(fault, str) else fault()

    def verify(self):
        deployment, traffic = self.deployment, self.traffic
        clean = deployment.folder / "clean"
        survivors = deployment.folder / "survivors.jsonl"
        survivors.write_text("\n".join(map(json.dumps, traffic.survivors.values())))
        deployment.run("learn", survivors, "--dir", clean, "--no-rebuild", timeout=None)
        expected, found = Store.open(clean).totals(), deployment.counted()
        assert (found.documents, found.digest) == (expected.documents, expected.digest)
        with deployment.store.snapshot() as snapshot:
            assert recount_digest(snapshot) == expected.digest

        answers = deployment.answers()
        assert answers.keys() == traffic.asked
        assert not any("error" in answer for answer in answers.values())
        assert deployment.values("dead-letters") == []

        repository = ModelRepository(Home(deployment.dir))
        until(
            lambda: (
                repository.manifest(repository.numbers()[-1]).provenance.digest == expected.digest
            )
        )
        for number in repository.numbers():
            repository.open(number, verify=True)
        used = {answer["model"] for answer in answers.values()} | set(repository.numbers())
        until(lambda: used <= {notice["model"] for notice in deployment.values("models")})
        self.check_running()
        return found
