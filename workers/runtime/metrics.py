"""What the workers show Prometheus. Every series is labelled `worker`, and none by word."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import get_args

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from sensestream.core.messages import EventKind, ModelNotice
from sensestream.workers.kafka.letters import Reason
from sensestream.workers.settings import WorkerKind

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 7200)
CONFIDENCE = (0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1)


class Metrics:
    """What every worker reports."""

    def __init__(self, kind: WorkerKind) -> None:
        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self.kind, self.registry = kind, CollectorRegistry()
        prometheus_client.ProcessCollector(registry=self.registry)
        release = self._gauges("worker_info", "The worker's release.", "version")
        release.labels(kind, version("sensestream")).set(1)
        self.live = self._gauge("worker_live", "1 unless the worker is stuck.")
        self.ready = self._gauge("worker_ready", "1 while the worker can do its work.")
        # These have no sample until there is a model.
        self._version = self._gauges("model_version", "The model in use, or else the newest.")
        self._age = self._gauges("model_age_seconds", "Time since that model was published.")
        self._words = self._gauges("model_words", "Words in that model.")
        self._senses = self._gauges("model_senses", "Senses in that model.")

    def show_model(self, notice: ModelNotice) -> None:
        self._version.labels(self.kind).set(notice.model)
        self._age.labels(self.kind).set_function(lambda: time.time() - notice.time.timestamp())
        self._words.labels(self.kind).set(notice.words)
        self._senses.labels(self.kind).set(notice.senses)

    def _gauges(self, name: str, help: str, *labels: str) -> Gauge:
        return Gauge(f"sensestream_{name}", help, ["worker", *labels], registry=self.registry)

    def _gauge(self, name: str, help: str) -> Gauge:
        return self._gauges(name, help).labels(self.kind)

    def _counter(self, name: str, help: str) -> Counter:
        family = Counter(f"sensestream_{name}", help, ["worker"], registry=self.registry)
        return family.labels(self.kind)

    def _counters(
        self, name: str, help: str, label: str, values: Iterable[str]
    ) -> dict[str, Counter]:
        """One counter a value, each shown from zero so that its first rise is seen."""
        family = Counter(f"sensestream_{name}", help, ["worker", label], registry=self.registry)
        return {value: family.labels(self.kind, value) for value in values}

    def _histogram(self, name: str, help: str, buckets: tuple[float, ...] = SECONDS) -> Histogram:
        return Histogram(
            f"sensestream_{name}", help, ["worker"], registry=self.registry, buckets=buckets
        ).labels(self.kind)


class ConsumerMetrics(Metrics):
    """What the workers that read a topic report."""

    def __init__(self, kind: WorkerKind) -> None:
        super().__init__(kind)
        self.messages = self._counter("messages_total", "Messages handled, repeats included.")
        self.lag = self._gauge("consumer_lag_messages", "Messages that the whole group has left.")
        self.missed = self._counter("missed_messages_total", "Messages that expired unread.")
        self.dead_letters = self._counters(
            "dead_letters_total", "Messages set aside.", "reason", get_args(Reason)
        )
        self._batch = self._histogram("batch_duration_seconds", "Time to handle one batch.")
        self._latency = self._histogram(
            "message_latency_seconds", "From a message's timestamp to its answer."
        )

    @contextmanager
    def batch(self, timestamps_ms: list[int]) -> Iterator[None]:
        with self._batch.time():
            yield
        now = time.time()
        self.messages.inc(len(timestamps_ms))
        for timestamp in timestamps_ms:
            self._latency.observe(max(0.0, now - timestamp / 1000))


class DocumentMetrics(ConsumerMetrics):
    def __init__(self, kind: WorkerKind) -> None:
        super().__init__(kind)
        self.documents = self._counter("documents_total", "Documents parsed, or counted.")
        self.tokens = self._counter("tokens_total", "Tokens parsed, or counted.")


class CountMetrics(DocumentMetrics):
    def __init__(self) -> None:
        super().__init__("count")
        self.replaced = self._counter("replaced_documents_total", "Documents given new text.")
        self.erased = self._counter("erased_documents_total", "Documents erased by a tombstone.")
        self.duplicates = self._counter("duplicates_total", "Versions that the store already had.")
        self.stale = self._counter("stale_versions_total", "Versions older than the one held.")
        self.unmatched = self._counter("unmatched_tombstones_total", "Tombstones of no document.")
        self.store_documents = self._gauge("store_documents", "Documents in the store.")
        self.store_tokens = self._gauge("store_tokens", "Tokens in the store.")
        self.store_size = self._gauge("store_size_bytes", "The store's size on disk.")
        self.disk_free = self._gauge("disk_free_bytes", "Free space on the store's disk.")
        self.disk_size = self._gauge("disk_size_bytes", "The size of the store's disk.")


class RebuildMetrics(Metrics):
    def __init__(self) -> None:
        super().__init__("rebuild")
        self.rebuilds = self._counters(
            "rebuilds_total", "Rebuilds.", "outcome", ["published", "unchanged", "failed"]
        )
        self.events = self._counters(
            "sense_events_total", "Events announced.", "event", get_args(EventKind)
        )
        self.duration = self._gauge("rebuild_duration_seconds", "The last published one's time.")
        self.last_success = self._gauge(
            "rebuild_last_success_timestamp_seconds", "When a rebuild last ended without failing."
        )
        self.stages = self._gauges(
            "rebuild_stage_duration_seconds", "Each stage's time when it last ran.", "stage"
        )


class DisambiguateMetrics(ConsumerMetrics):
    def __init__(self) -> None:
        super().__init__("disambiguate")
        self.contexts = self._counter("contexts_total", "Contexts tagged.")
        self.mentions = self._counters(
            "mentions_total", "Words asked about.", "outcome", ["tagged", "unsure", "unknown"]
        )
        self.nouns = self._counter("nouns_total", "Nouns in the contexts.")
        self.unknown_nouns = self._counter("unknown_nouns_total", "Those that have no senses.")
        self.confidence = self._histogram(
            "mention_confidence", "Confidence on words with several senses.", CONFIDENCE
        )
        self.oversized = self._counter("oversized_annotations_total", "Annotations cut to fit.")
        self.refused_models = self._counter("refused_models_total", "Models that did not load.")
