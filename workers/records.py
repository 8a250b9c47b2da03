"""Kafka messages as the workers see them, whichever client carries them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sensestream.workers.cluster import Cluster
from sensestream.workers.settings import Topic

Headers = Sequence[tuple[str, bytes]]

OWN_SHAPE = ("sensestream-shape", b"1")
"""The header on what `produce` sends, to which --text-field and the like do not apply again."""


class Record(NamedTuple):
    """A message that was read. With no value it is a tombstone."""

    topic: str
    partition: int
    offset: int
    time_ms: int
    key: bytes | None
    value: bytes | None
    headers: Headers = ()
    topic_id: str = ""
    """Kafka's id of the topic, which changes when it is made again. Empty if unknown."""

    @classmethod
    def of(cls, read: Any) -> "Record":
        """From kafka-python's record."""
        where = (read.topic, read.partition, read.offset)
        return cls(*where, read.timestamp, read.key, read.value, read.headers)


class Message(NamedTuple):
    """A message to send."""

    topic: Topic
    key: bytes | None
    value: bytes | None
    time_ms: int | None = None
    headers: Headers = ()

    @property
    def size(self) -> int:
        headers = sum(len(name) + len(value or b"") + 10 for name, value in self.headers)
        return len(self.key or b"") + len(self.value or b"") + headers


class Sender:
    """Sends with kafka-python."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._producer = cluster, cluster.producer()
        self._receipts: list[Any] = []

    def send(self, message: Message) -> None:
        topic, key, value, time_ms, headers = message
        name = self._cluster.topics.name(topic)
        with self._cluster.asking(f"write to {name}"):
            receipt = self._producer.send(name, value, key, list(headers), timestamp_ms=time_ms)
        self._receipts.append(receipt)

    def flush(self) -> None:
        """Return once the brokers hold every message sent so far."""
        receipts, self._receipts = self._receipts, []
        with self._cluster.asking("write a message"):
            for receipt in receipts:
                receipt.get()

    def deliver(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.send(message)
        self.flush()

    def close(self) -> None:
        self._producer.close(timeout=0)
