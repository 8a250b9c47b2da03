"""A thread that keeps an eye on the cluster for a worker: connection, lag and newest model."""

import time
from contextlib import suppress

import msgspec

from sensestream.core.logs import log, log_fields
from sensestream.core.messages import ModelNotice
from sensestream.workers.kafka.cluster import Cluster, Offsets, Watermarks
from sensestream.workers.kafka.connection import KafkaFailure, UnreachableError
from sensestream.workers.kafka.reader import read
from sensestream.workers.settings import Topic, WorkerKind
from .metrics import ConsumerMetrics, Metrics
from .process import Runtime

INTERVAL = 2.0
PROGRESS_EVERY = 30.0

_OUTPUTS: dict[WorkerKind, Topic] = {"parse": "features", "disambiguate": "annotations"}


class Watch:
    """Calls `look` every few seconds, and tells the worker's health whether Kafka answered."""

    def __init__(self, runtime: Runtime, cluster: Cluster) -> None:
        self.runtime, self.cluster = runtime, cluster

    def look(self) -> None:
        self.cluster.watermarks("models")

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
    """Keeps the watermarks of the topic that a worker reads, and its group's lag."""

    def __init__(
        self, runtime: Runtime, cluster: Cluster, topic: Topic, metrics: ConsumerMetrics
    ) -> None:
        super().__init__(runtime, cluster)
        self.topic, self.metrics = topic, metrics
        self.watermarks = cluster.watermarks(topic)
        self._logged, self._log_due = 0, 0.0

    def position(self, watermarks: Watermarks) -> Offsets:
        raise NotImplementedError

    def look(self) -> None:
        watermarks = self.cluster.watermarks(self.topic)
        lag = watermarks.left(self.position(watermarks))
        self.metrics.lag.set(lag)
        self.watermarks = watermarks
        self._log_progress(lag)

    def _log_progress(self, lag: int) -> None:
        """Soon after messages start to pass, and then at intervals until they stop."""
        (counter,) = self.metrics.messages.collect()
        handled = int(counter.samples[0].value)
        if handled > self._logged and time.monotonic() >= self._log_due:
            log.info(
                f"Handled {handled - self._logged:,} more messages of "
                f"{self.cluster.topics.name(self.topic)}; {lag:,} are waiting.",
                extra=log_fields(handled=handled - self._logged, lag=lag),
            )
            self._logged, self._log_due = handled, time.monotonic() + PROGRESS_EVERY


class GroupWatch(TopicWatch):
    """For the workers whose offsets Kafka keeps."""

    _accounted: Offsets | None = None

    def position(self, watermarks: Watermarks) -> Offsets:
        if watermarks.id != self.watermarks.id:
            start = "--tag-from" if self.topic == "contexts" else "--from"
            raise KafkaFailure(
                f"The topic {self.cluster.topics.name(self.topic)} was deleted and made again. "
                f"Start this worker again, with {start} earliest, to read it from its beginning, "
                "and send again whatever was still unread in the old one."
            )
        done = self.cluster.committed(self.cluster.topics.group(self.metrics.kind), self.topic)
        known, self._accounted = self._accounted or {}, watermarks.first
        passed = {p: max(offset, known.get(p, 0)) for p, offset in done.items()}
        self._report_missed(sum(max(0, watermarks.first.get(p, 0) - o) for p, o in passed.items()))
        return done

    def same_topic(self) -> bool:
        """Offsets of a deleted topic, if committed, would skip the start of its successor."""
        try:
            return self.cluster.topic_id(self.topic) == self.watermarks.id
        except UnreachableError:
            return False

    def begin(self) -> None:
        """Fix where a new group starts, so that a crash before its first commit skips nothing."""
        cluster, kind = self.cluster, self.metrics.kind
        group, name = cluster.topics.group(kind), cluster.topics.name(self.topic)
        # In this order: a worker that starts beside us commits before it writes.
        has_worked = any(cluster.watermarks(_OUTPUTS[kind]).end.values())
        if cluster.committed(group, self.topic):
            return
        if cluster.may_read("replays") and not cluster.committed(group, "replays"):
            end = cluster.watermarks("replays").end  # what it holds was for others
            cluster.commit(group, "replays", end)
        latest = self.runtime.config.group.start_of(kind) == "latest"
        start = self.watermarks.end if latest else self.watermarks.first
        if cluster.commit(group, self.topic, start) and has_worked and any(start.values()):
            log.warning(
                f"The group {group} has no offsets in {name}, though a {kind} worker has run "
                f"before. It starts at the topic's {'end' if latest else 'beginning'}, and "
                "cannot tell which earlier messages were read."
            )
            self._report_missed(sum(self.watermarks.first.values()))

    def _report_missed(self, missed: int) -> None:
        if missed:
            self.metrics.missed.inc(missed)
            log.error(
                f"Up to {missed} messages left {self.cluster.topics.name(self.topic)} before they "
                "were read. Raise its retention, and send them again with "
                f'"sensestream produce {self.topic} FILES".'
            )


def follow_announcements(cluster: Cluster, metrics: Metrics) -> None:
    """Show the newest announced model in the metrics of a worker that loads none."""
    while True:
        # The worker needs nothing from this topic, and may not even be allowed to read it.
        with suppress(KafkaFailure):
            last = {p: max(0, end - 1) for p, end in cluster.watermarks("models").end.items()}
            newest = 0
            for record in read(cluster, "models", last):
                with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
                    notice = msgspec.json.decode(record.value or b"", type=ModelNotice)
                    if notice.model > newest:
                        newest = notice.model
                        metrics.show_model(notice)
        time.sleep(30)
