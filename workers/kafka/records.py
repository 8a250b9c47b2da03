"""Kafka messages as the workers see them, whichever client carries them."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from kafka.errors import KafkaError

from sensestream.workers.settings import Topic
from .cluster import Cluster
from .connection import KafkaFailure

Headers = Sequence[tuple[str, bytes]]

OWN_SHAPE = ("sensestream-shape", b"1")
"""The header on what `produce` sends, to which --text-field and the like do not apply again."""

IN_FLIGHT_BYTES = 16 << 20
IN_FLIGHT_MESSAGES = 5000


class KafkaRecord(NamedTuple):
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
    def of(cls, read: Any) -> "KafkaRecord":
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
    """Sends with kafka-python, in bounded memory. After an outage a message may go twice."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._producer = cluster, cluster.producer()
        self._pending: list[Message] = []
        self._pending_bytes = 0
        self._receipts: list[Any] = []
        """For the pending messages that the present producer has taken."""

    def send(self, message: Message) -> None:
        self._pending.append(message)
        self._pending_bytes += message.size
        if self._pending_bytes > IN_FLIGHT_BYTES or len(self._pending) >= IN_FLIGHT_MESSAGES:
            self.flush()
        else:
            self._push(wait=False)

    def flush(self) -> None:
        """Return once the brokers hold every message sent so far."""
        self._push(wait=True)
        self._forget()

    def deliver(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.send(message)
        self.flush()

    def close(self) -> None:
        producer, self._producer, self._receipts = self._producer, None, []
        if producer is not None:
            producer.close(timeout=0)

    def _push(self, *, wait: bool) -> None:
        if not self._pending:
            return
        name = self._cluster.topics.name(self._pending[-1].topic)
        try:
            self._cluster.retrying(f"write to {name}", lambda: self._attempt(wait))
        except KafkaFailure:
            self._forget()  # the caller hears of it, and decides
            raise

    def _attempt(self, wait: bool) -> None:
        self._producer = self._producer or self._cluster.producer()
        try:
            for topic, key, value, time_ms, headers in self._pending[len(self._receipts) :]:
                name = self._cluster.topics.name(topic)
                self._receipts.append(
                    self._producer.send(name, value, key, list(headers), timestamp_ms=time_ms)
                )
            for receipt in self._receipts if wait else ():
                receipt.get()
        except KafkaError:
            self.close()  # its sequence numbers may have a gap, so another sends all again
            raise

    def _forget(self) -> None:
        self._pending, self._pending_bytes, self._receipts = [], 0, []
