"""A thread that keeps an eye on the cluster for a worker: connection, lag and newest model."""

import time
from contextlib import suppress

import msgspec

from sensestream.core.messages import ModelNotice
from sensestream.workers.cluster import Cluster, Extent, Offsets
from sensestream.workers.connection import KafkaFailure, UnreachableError
from sensestream.workers.logs import log
from sensestream.workers.metrics import ConsumerMetrics, Metrics
from sensestream.workers.reader import read
from sensestream.workers.runtime import Runtime
from sensestream.workers.settings import Topic

INTERVAL = 2.0


class Watch:
    """Calls `look` every few seconds, and tells the worker's health whether Kafka answered."""

    def __init__(self, runtime: Runtime, cluster: Cluster) -> None:
        self.runtime, self.cluster = runtime, cluster

    def look(self) -> None:
        self.cluster.extent("models")

    def run(self) -> None:
        health = self.runtime.health
        while True:
            try:
                self.look()
            except UnreachableError as error:
                if health.connected:
                    log.warning(f"{error} Waiting for it.")
                health.connected = False
            else:
                if not health.connected:
                    log.info("Kafka answers again.")
                health.connected = True
            time.sleep(INTERVAL)


class TopicWatch(Watch):
    """Keeps the extent of the topic that a worker reads, and its group's lag."""

    def __init__(
        self, runtime: Runtime, cluster: Cluster, topic: Topic, metrics: ConsumerMetrics
    ) -> None:
        super().__init__(runtime, cluster)
        self.topic, self.metrics = topic, metrics
        self.extent = cluster.extent(topic)

    def position(self, extent: Extent) -> Offsets:
        raise NotImplementedError

    def look(self) -> None:
        extent = self.cluster.extent(self.topic)
        done = self.position(extent)
        left = (end - max(done.get(p, 0), extent.first[p]) for p, end in extent.end.items())
        self.metrics.lag.set(sum(max(0, messages) for messages in left))
        self.extent = extent


class GroupWatch(TopicWatch):
    """For the workers whose offsets Kafka keeps."""

    _accounted: Offsets | None = None

    def position(self, extent: Extent) -> Offsets:
        name = self.cluster.topics.name(self.topic)
        if extent.id != self.extent.id:
            raise KafkaFailure(
                f"The topic {name} was deleted and made again. Start this worker again to read "
                "it from its beginning, and send again whatever was still unread in the old one."
            )
        done = self.cluster.committed(self.cluster.topics.group(self.metrics.kind), self.topic)
        known, self._accounted = self._accounted or {}, extent.first
        missed = sum(max(0, extent.first[p] - max(o, known.get(p, 0))) for p, o in done.items())
        if missed:
            self.metrics.missed.inc(missed)
            log.error(
                f"Up to {missed} messages left {name} before they were read. Raise its retention, "
                f'and send them again with "sensestream produce {self.topic} FILES".'
            )
        return done


def follow_announcements(cluster: Cluster, metrics: Metrics) -> None:
    """Show the newest announced model in the metrics of a worker that loads none."""
    while True:
        # The worker needs nothing from this topic, and may not even be allowed to read it.
        with suppress(KafkaFailure):
            last = {p: max(0, end - 1) for p, end in cluster.extent("models").end.items()}
            newest = 0
            for record in read(cluster, "models", last):
                with suppress(msgspec.DecodeError):
                    notice = msgspec.json.decode(record.value or b"", type=ModelNotice)
                    if notice.model > newest:
                        newest = notice.model
                        metrics.show_model(notice)
        time.sleep(30)
