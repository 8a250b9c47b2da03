"""The count worker: features into the store, exactly once, since its offsets are in there too."""

import shutil
import time
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from sensestream.core.errors import StoreError
from sensestream.core.logs import log, log_fields
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Version
from sensestream.core.store.writer import Applied, Writer
from sensestream.workers.kafka.cluster import Cluster, Offsets, Watermarks
from sensestream.workers.kafka.connection import UnreachableError
from sensestream.workers.kafka.letters import Rejection, RejectionLog, Unusable, dead_letter
from sensestream.workers.kafka.reader import OutOfRange, TopicReader
from sensestream.workers.kafka.records import KafkaRecord, Sender
from sensestream.workers.runtime.metrics import CountMetrics
from sensestream.workers.runtime.process import Runtime
from sensestream.workers.runtime.watch import TopicWatch, follow_announcements
from .bookmark import RECOVERY, Bookmark, sole_counter
from .envelope import ForeignFeaturesError, Part, join, unwrap

BATCH_BYTES = 8 << 20
"""About 700,000 tokens."""
LINGER = 2.0
"""Seconds for which a busy topic may fill a batch. Few large blocks need less merging."""


def work(runtime: Runtime) -> None:
    metrics = CountMetrics()
    cluster = runtime.start(metrics, ["features", "dead-letters"])
    with sole_counter(runtime.config.home.dir) as store:
        counter = runtime.patiently(lambda: _Counter(runtime, cluster, store, metrics))
        runtime.background(counter.run)
        runtime.background(lambda: follow_announcements(cluster, metrics))
        counter.count_for_ever()


class _Counter(TopicWatch):
    metrics: CountMetrics

    def __init__(
        self, runtime: Runtime, cluster: Cluster, store: Store, metrics: CountMetrics
    ) -> None:
        super().__init__(runtime, cluster, "features", metrics)
        self._store, self._name = store, cluster.topics.name("features")
        self._bookmark = Bookmark.load(store, self._name) or self._first_bookmark()
        self._bookmark.check(self._name, self.watermarks)
        given = runtime.config.parse.pipeline  # models must say where one with no name is
        self._pipeline_folder = (
            str(Path(given).resolve()) if given and Path(given).is_dir() else None
        )
        self._partitions: set[int] = set()
        self._letter_limit = cluster.size_limit("dead-letters")
        self._reader, self._sender = TopicReader(cluster, "features"), Sender(cluster)
        self._rejections = RejectionLog()

    def _first_bookmark(self) -> Bookmark:
        if expired := sum(self.watermarks.first.values()):
            log.warning(
                f"This store is new to {self._name}, from which {expired:,} messages have expired. "
                f"To count those too, {RECOVERY}."
            )
        bookmark = Bookmark(self.watermarks.id, self.watermarks.first)
        with self._store.write() as writer:
            bookmark.save(writer, self._name)
        return bookmark

    def count_for_ever(self) -> None:
        health = self.runtime.health
        log.info(f"Counting into {self._store.path.parent}.")
        health.waiting = None
        while True:
            self.runtime.check()
            records = self._gather()
            if records:
                try:
                    with self.metrics.batch([record.time_ms for record in records]):
                        self._count(records)
                except UnreachableError:  # for a dead letter, so nothing was committed
                    self._seek()
            offsets = self._bookmark.offsets
            if records or all(offsets.get(p, 0) >= end for p, end in self.watermarks.end.items()):
                health.beat()

    def _count(self, records: list[KafkaRecord]) -> None:
        reached = {record.partition: record.offset + 1 for record in records}
        after = replace(self._bookmark, offsets=self._bookmark.offsets | reached)
        with self._store.write() as writer:
            # 1. Whole versions are applied. The parts of a long one wait in the store.
            versions, pipeline, rejected = self._assemble(records, writer)
            writer.totals.pipeline_folder = self._pipeline_folder or writer.totals.pipeline_folder
            applied = writer.apply(versions, pipeline=pipeline)
            # 2. The brokers hold what was set aside.
            self._sender.deliver(dead_letter(r, "count", self._letter_limit) for r in rejected)
            # 3. The offsets move in the same transaction as the counts, or neither does.
            after.save(writer, self._name)
        self._bookmark = after
        self._report(applied, rejected)
        with suppress(UnreachableError):  # the watch will try again
            self._show_offsets(after.offsets)

    def _assemble(
        self, records: list[KafkaRecord], writer: Writer
    ) -> tuple[list[Version], str | None, list[Rejection]]:
        versions, rejected, pipeline = [], [], writer.totals.pipeline
        for record in records:
            try:
                part = unwrap(record.value)
                if pipeline and part.pipeline not in (None, pipeline):
                    raise ForeignFeaturesError(
                        f"come from the pipeline {part.pipeline}, and the store from {pipeline}"
                    )
                pipeline = pipeline or part.pipeline
                if (whole := _whole(part, writer)) is not None:
                    versions.append(join(part, whole))
            except Unusable as why:
                rejected.append(Rejection(record, why))
            except ForeignFeaturesError as error:
                if record.offset >= self._bookmark.rewound_at.get(record.partition, 0):
                    raise StoreError(
                        f"The features at {self._name}, partition {record.partition}, offset "
                        f"{record.offset} {error}. Give the parse workers the store's --pipeline "
                        f"and this worker's release; to recover, {RECOVERY}."
                    ) from None
        return versions, pipeline, rejected

    def _gather(self) -> list[KafkaRecord]:
        if (partitions := self.watermarks.end.keys()) - self._partitions:
            self._partitions = set(partitions)
            self._seek()
        records: list[KafkaRecord] = []
        size, deadline = 0, time.monotonic() + LINGER
        try:
            while size < BATCH_BYTES and time.monotonic() < deadline and not self.runtime.stopping:
                more = self._reader.poll(0.5)
                if not more:
                    break
                records += more
                size += sum(len(record.value or b"") for record in more)
            # Offsets alone would not tell a new topic of the old name.
            if not records or self.cluster.topic_id("features") == self._bookmark.topic_id:
                return records
        except (OutOfRange, UnreachableError):
            pass
        # The watch finds out what happened, and ends the worker if messages are gone.
        self.runtime.idle(1)
        self._seek()
        return []

    def _seek(self) -> None:
        self._reader.seek({p: self._bookmark.offsets.get(p, 0) for p in self._partitions})

    def _report(self, applied: Applied, rejected: list[Rejection]) -> None:
        metrics = self.metrics
        metrics.documents.inc(applied.added + applied.replaced)
        metrics.tokens.inc(applied.tokens)
        metrics.replaced.inc(applied.replaced)
        metrics.erased.inc(applied.erased)
        metrics.duplicates.inc(applied.unchanged)
        metrics.stale.inc(applied.stale)
        metrics.unmatched.inc(len(applied.unmatched))
        if applied.stale:
            log.info(
                f"Messages that were older than the version that stands: {applied.stale:,}.",
                extra=log_fields(stale_versions=applied.stale),
            )
        if applied.unmatched:
            _, partition, offset = applied.unmatched[0]
            log.warning(
                f"Tombstones that matched no document: {len(applied.unmatched):,}. The first is at "
                f"{self.cluster.topics.name('documents')}, partition {partition}, offset {offset}.",
                extra=log_fields(unmatched_tombstones=len(applied.unmatched)),
            )
        for rejection in rejected:
            metrics.dead_letters[rejection.why.reason].inc()
            self._rejections.note(rejection)

    def _show_offsets(self, offsets: Offsets) -> None:
        """A copy for lag monitors and `produce --wait`. We never read from it."""
        self.cluster.commit(self.cluster.topics.group("count"), "features", offsets)

    def position(self, watermarks: Watermarks) -> Offsets:
        return self._bookmark.offsets

    def look(self) -> None:
        totals, disk = self._store.totals(), shutil.disk_usage(self._store.path)
        self.metrics.store_documents.set(totals.documents)
        self.metrics.store_tokens.set(totals.tokens)
        self.metrics.store_size.set(self._store.size())
        self.metrics.disk_free.set(disk.free)
        self.metrics.disk_size.set(disk.total)
        bookmark = self._bookmark  # before the watermarks, which must not be older
        super().look()
        if bookmark is self._bookmark:
            bookmark.check(self._name, self.watermarks)
            self._show_offsets(bookmark.offsets)


def _whole(part: Part, writer: Writer) -> bytes | None:
    if part.count == 1:
        return part.data
    return writer.stage(part.id, part.stamp, part.index, part.count, part.data, topic=part.topic)
