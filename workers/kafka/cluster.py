"""A connected Kafka cluster: our topics on it, their offsets, and clients for them."""

import copy
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Lock
from typing import Any, Self, TypeVar

import kafka
from kafka import OffsetAndMetadata, OffsetSpec, TopicPartition, errors

from sensestream.workers.settings import MIN_MESSAGE_BYTES, KafkaSettings, Topic, TopicSettings
from .connection import KafkaFailure, UnreachableError, error_name, is_transient, probe, security
from .creation import configuration, create_missing

T = TypeVar("T")
Offsets = dict[int, int]
"""By partition, the offset of the next message."""

FRAMING = 1024
"""Room within a size limit for Kafka's own framing of a message."""
NO_ID = "None"
"""The id of every topic on brokers that give none, as stores have saved it."""
RETRY_PAUSE = 0.5


@dataclass(frozen=True)
class Watermarks:
    """What a topic holds. Its `id` changes when it is deleted and made again."""

    id: str
    first: Offsets
    end: Offsets

    def left(self, done: Offsets) -> int:
        """How many of its offsets a reader that has reached `done` has yet to pass."""
        return sum(max(0, end - max(done.get(p, 0), self.first[p])) for p, end in self.end.items())


class _Admin:
    """An admin client that is replaced after a failure.

    kafka-python's never forgets a group's coordinator or the controller, which restarts move.
    """

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings, self._lock = settings, Lock()
        self._client: Any = None
        self.advertised: list[tuple[str, int]] = []

    @property
    def options(self) -> dict[str, Any]:
        """For any client. It can start from the other brokers while the given ones are down."""
        known = dict.fromkeys([*self._settings.addresses, *self.advertised])
        return {
            "bootstrap_servers": [f"[{h}]:{p}" if ":" in h else f"{h}:{p}" for h, p in known],
            "client_id": "sensestream",
            "reconnect_backoff_max_ms": 2000,
            **security(self._settings),
        }

    def run(self, request: Callable[[Any], T]) -> T:
        with self._lock:
            if self._client is None:
                self._client = kafka.KafkaAdminClient(
                    **self.options, bootstrap_timeout_ms=8000, request_timeout_ms=10_000
                )
                brokers = self._client._manager.cluster.brokers()
                self.advertised = [(node.host, node.port) for node in brokers]
            try:
                return request(self._client)
            except errors.KafkaError as error:
                missing = isinstance(error, errors.UnknownTopicOrPartitionError)
                if is_transient(error) and not missing:
                    self.close()
                raise

    def close(self) -> None:
        client, self._client = self._client, None
        if client is not None:
            client.close()


class Cluster:
    """A request is tried again for `patience` seconds, to outlast a restart or an election."""

    def __init__(
        self, settings: KafkaSettings, topics: TopicSettings, *, patience: float = 60.0
    ) -> None:
        self.settings, self.topics, self._patience = settings, topics, patience
        probe(settings, settings.addresses)
        self._admin = _Admin(settings)
        try:
            self._admin.run(lambda admin: None)
        except errors.KafkaError:
            raise UnreachableError(
                f"Kafka at {settings.brokers} took our connection but no request. It may be "
                "starting, or need a login (--sasl-username and --sasl-password)."
            ) from None
        # A broker in a container often answers at one address and advertises another.
        try:
            probe(settings, self._admin.advertised)
        except KafkaFailure as error:
            self.close()
            raise type(error)(f"{error} That address is the one that Kafka advertises.") from None

    @property
    def servers(self) -> list[str]:
        return list(self._admin.options["bootstrap_servers"])

    def with_topics(self, topics: TopicSettings) -> Self:
        """The same connection, for topics of other names."""
        other = copy.copy(self)
        other.topics = topics
        return other

    def close(self) -> None:
        self._admin.close()

    @contextmanager
    def asking(self, what: str) -> Iterator[None]:
        """Turn the client's errors into ours. `what` completes "Kafka did not let us"."""
        try:
            yield
        except errors.KafkaError as error:
            if is_transient(error):
                raise UnreachableError(
                    f"Kafka at {self.settings.brokers} did not answer when we tried to {what} "
                    f"({error_name(error)})."
                ) from None
            raise KafkaFailure(f"Kafka did not let us {what} ({error_name(error)}).") from None

    def retrying(self, what: str, step: Callable[[], T]) -> T:
        deadline = None
        while True:
            try:
                with self.asking(what):
                    return step()
            except UnreachableError:
                deadline = deadline or time.monotonic() + self._patience
                if time.monotonic() > deadline:
                    raise
            time.sleep(RETRY_PAUSE)

    def ask(self, what: str, request: Callable[[Any], T]) -> T:
        """Make a request with kafka-python's admin client."""
        return self.retrying(what, lambda: self._admin.run(request))

    def prepare(self, needed: Collection[Topic]) -> None:
        """Create the missing topics. Only one that is `needed` may fail us, and none is altered."""
        self.ask("create our topics", lambda admin: create_missing(admin, self.topics, needed))

    def size_limit(self, topic: Topic) -> int:
        """The most bytes of key and value that one message on this topic can hold."""
        name = self.topics.name(topic)

        def limit(admin: Any) -> int:
            _describe(admin, name)  # a broker that has yet to hear of it would give no limit
            return configuration(admin, "topic", name, "max.message.bytes") or MIN_MESSAGE_BYTES

        return min(self.ask(f"describe {name}", limit), self.topics.max_message_bytes) - FRAMING

    def may_read(self, topic: Topic) -> bool:
        """Whether the topic is there, and we have the right to read it."""
        name = self.topics.name(topic)
        (found,) = self.ask(f"describe {name}", lambda admin: admin.describe_topics([name]))
        return not found["error_code"] and "READ" in (found["authorized_operations"] or ["READ"])

    def topic_id(self, topic: Topic) -> str:
        name = self.topics.name(topic)
        return self.ask(f"describe {name}", lambda admin: _id(_describe(admin, name)))

    def watermarks(self, topic: Topic) -> Watermarks:
        name = self.topics.name(topic)

        def measure(admin: Any) -> Watermarks:
            found = _describe(admin, name)
            partitions = [TopicPartition(name, p["partition_index"]) for p in found["partitions"]]
            ask, level = admin.list_partition_offsets, kafka.IsolationLevel.READ_COMMITTED
            specs = OffsetSpec.EARLIEST, OffsetSpec.LATEST
            first, end = (ask(dict.fromkeys(partitions, spec), level, 10_000) for spec in specs)
            return Watermarks(_id(found), _by_partition(first), _by_partition(end))

        return self.ask(f"read the offsets of {name}", measure)

    def group_offsets(self, group: str) -> dict[str, Offsets]:
        """By the name of each topic that the group has read."""
        what = f"read the offsets of the group {group}"
        offsets: dict[str, Offsets] = {}
        marks = self.ask(what, lambda admin: admin.list_group_offsets(group))[group]
        for at, mark in marks.items():
            if mark.offset >= 0:
                offsets.setdefault(at.topic, {})[at.partition] = mark.offset
        return offsets

    def committed(self, group: str, topic: Topic) -> Offsets:
        return self.group_offsets(group).get(self.topics.name(topic), {})

    def commit(self, group: str, topic: Topic, offsets: Offsets) -> bool:
        """Set a group's offsets from outside it. False if it has members, who would not know."""
        name = self.topics.name(topic)
        marks = {TopicPartition(name, p): OffsetAndMetadata(o, "", -1) for p, o in offsets.items()}

        def alter(admin: Any) -> bool:
            for outcome in admin.alter_group_offsets(group, marks).values():
                if outcome in (errors.UnknownMemberIdError, errors.RebalanceInProgressError):
                    return False
                if outcome is not errors.NoError:
                    raise outcome
            return True

        return self.ask(f"set the offsets of the group {group}", alter)

    def producer(self) -> Any:
        return self._client(
            kafka.KafkaProducer,
            max_request_size=self.topics.max_message_bytes,
            compression_type=self.settings.codec,
            batch_size=256 << 10,
            linger_ms=2,
        )

    def consumer(self) -> Any:
        """A consumer in no group, which reads only from where it is told to."""
        return self._client(
            kafka.KafkaConsumer,
            auto_offset_reset="none",
            enable_auto_commit=False,
            isolation_level="read_committed",
            metadata_max_age_ms=5000,
            fetch_max_bytes=16 << 20,
        )

    def _client(self, kind: Any, **options: Any) -> Any:
        options |= {"allow_auto_create_topics": False, "metrics_enabled": False}
        return self.retrying("connect", lambda: kind(**self._admin.options, **options))


def _describe(admin: Any, name: str) -> Any:
    (found,) = admin.describe_topics([name])
    if found["error_code"]:
        raise errors.for_code(found["error_code"])
    return found


def _id(description: Any) -> str:
    return str(description.get("topic_id"))


def _by_partition(found: dict[Any, Any]) -> Offsets:
    return {partition.partition: mark.offset for partition, mark in found.items()}
