"""Reading a whole topic from given offsets, outside any consumer group."""

import time
from collections.abc import Generator
from contextlib import closing

from kafka import TopicPartition, errors

from sensestream.workers.settings import Topic
from .cluster import RETRY_PAUSE, Cluster, Offsets
from .connection import UnreachableError
from .records import KafkaRecord


class OutOfRange(Exception):
    """The next message to read is no longer in the topic."""


class TopicReader:
    def __init__(self, cluster: Cluster, topic: Topic) -> None:
        self._cluster, self._name = cluster, cluster.topics.name(topic)
        self._consumer = cluster.consumer()

    def seek(self, offsets: Offsets) -> None:
        """Read just these partitions, from these offsets."""
        with self._cluster.asking(f"read {self._name}"):
            self._consumer.assign([TopicPartition(self._name, partition) for partition in offsets])
            for partition, offset in offsets.items():
                self._consumer.seek(TopicPartition(self._name, partition), offset)

    def poll(self, seconds: float) -> list[KafkaRecord]:
        with self._cluster.asking(f"read {self._name}"):
            try:
                found = self._consumer.poll(timeout_ms=seconds * 1000, max_records=5000)
            except (errors.OffsetOutOfRangeError, errors.LogTruncationError):
                raise OutOfRange from None
        return [KafkaRecord.of(record) for records in found.values() for record in records]

    def position(self) -> Offsets:
        """Past the last message, and past any transaction markers after it."""
        with self._cluster.asking(f"read {self._name}"):
            return {p.partition: self._consumer.position(p) for p in self._consumer.assignment()}

    def partitions(self) -> set[int]:
        with self._cluster.asking(f"describe {self._name}"):
            return set(self._consumer.partitions_for_topic(self._name))

    def close(self) -> None:
        self._consumer.close()


def read(
    cluster: Cluster, topic: Topic, start: Offsets, end: Offsets | None = None
) -> Generator[KafkaRecord, None, None]:
    """The messages that the topic holds from `start` up to `end`, or else for ever."""
    with closing(TopicReader(cluster, topic)) as reader:
        position = start
        while True:
            watermarks = cluster.watermarks(topic)
            partitions = watermarks.first if end is None else end
            position = {p: max(position.get(p, 0), watermarks.first.get(p, 0)) for p in partitions}
            position = {p: o if o <= watermarks.end.get(p, o) else 0 for p, o in position.items()}
            reader.seek(position)
            try:
                while end is not None or reader.partitions() <= position.keys():
                    if end is not None and all(position[p] >= end[p] for p in end):
                        return
                    for record in reader.poll(0.5):
                        position[record.partition] = record.offset + 1
                        if end is None or record.offset < end[record.partition]:
                            yield record
                    position = reader.position()
            except OutOfRange:
                continue
            except UnreachableError:
                time.sleep(RETRY_PAUSE)
