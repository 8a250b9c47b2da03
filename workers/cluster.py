"""A connected Kafka cluster: our topics on it, their offsets, and clients for them."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, get_args

from kafka import (
    IsolationLevel,
    KafkaAdminClient,
    KafkaConsumer,
    KafkaProducer,
    OffsetAndMetadata,
    OffsetSpec,
    TopicPartition,
    errors,
)
from kafka.admin import ConfigResource

from sensestream.workers.connection import KafkaFailure, UnreachableError, probe, security
from sensestream.workers.settings import MIN_MESSAGE_BYTES, KafkaSettings, Topic, TopicSettings

Offsets = dict[int, int]
"""By partition, the offset of the next message."""

FRAMING = 1024
"""Room within a size limit for Kafka's own framing of a message."""

NO_ID = "None"
"""The id of every topic on brokers that give none, as stores have saved it."""

DAY_MS = 86_400_000
RETENTION_MS: dict[Topic, int] = {"models": -1, "sense-events": -1, "dead-letters": 30 * DAY_MS}
ONE_PARTITION: set[Topic] = {"models", "sense-events", "dead-letters"}


@dataclass(frozen=True)
class Extent:
    """What a topic holds. Its `id` changes when it is deleted and made again."""

    id: str
    first: Offsets
    end: Offsets


class Cluster:
    def __init__(self, settings: KafkaSettings, topics: TopicSettings) -> None:
        self.settings, self.topics = settings, topics
        probe(settings, settings.addresses)
        self._options = {
            "bootstrap_servers": [server.strip() for server in settings.brokers.split(",")],
            "client_id": "sensestream",
            "reconnect_backoff_max_ms": 2000,
            **security(settings),
        }
        try:
            self.admin = KafkaAdminClient(
                **self._options, bootstrap_timeout_ms=8000, request_timeout_ms=10_000
            )
        except errors.KafkaError:
            raise UnreachableError(
                f"Kafka at {settings.brokers} took our connection but no request. It may be "
                "starting, or need a login (--sasl-username and --sasl-password)."
            ) from None
        # A broker in a container often answers at one address and advertises another.
        self._brokers = [(node.host, node.port) for node in self.admin._manager.cluster.brokers()]
        try:
            probe(settings, self._brokers)
        except KafkaFailure as error:
            self.close()
            raise type(error)(f"{error} That address is the one that Kafka advertises.") from None

    def close(self) -> None:
        self.admin.close()

    @contextmanager
    def asking(self, what: str) -> Iterator[None]:
        """Turn the client's errors into ours. `what` completes "Kafka did not let us"."""
        try:
            yield
        except errors.KafkaError as error:
            name = type(error).__name__.removesuffix("Error")
            if error.retriable or isinstance(error, errors.KafkaTimeoutError):
                raise UnreachableError(
                    f"Kafka at {self.settings.brokers} did not answer when we tried to {what} "
                    f"({name})."
                ) from None
            raise KafkaFailure(f"Kafka did not let us {what} ({name}).") from None

    def prepare(self, needed: Collection[Topic]) -> None:
        """Create the missing topics. Only one that is `needed` may fail us, and none is altered."""
        roles = {self.topics.name(topic): topic for topic in reversed(get_args(Topic))}
        names = [self.topics.name(topic) for topic in needed]
        with self.asking("create our topics"):
            found = self.admin.describe_topics(list(roles))
            missing = {t["name"]: self._plan(roles[t["name"]]) for t in found if t["error_code"]}
            made = self.admin.create_topics(missing, raise_errors=False) if missing else {}
            for topic in made.get("topics", []):
                refusal = errors.for_code(topic["error_code"])
                fine = refusal in (errors.NoError, errors.TopicAlreadyExistsError)
                if topic["name"] in names and not fine:
                    raise KafkaFailure(
                        f"The topic {topic['name']} is missing or hidden from us, and we cannot "
                        f"create it: {(topic['error_message'] or refusal.__name__).rstrip('.')}. "
                        f"Have it created, or name another with --{roles[topic['name']]}-topic."
                    )
            self.admin.wait_for_topics(names, timeout_ms=30_000)

    def _plan(self, topic: Topic) -> dict[str, Any]:
        replicas = self.topics.replication or min(3, len(self._brokers))
        return {
            "num_partitions": 1 if topic in ONE_PARTITION else self.topics.partitions,
            "replication_factor": replicas,
            "configs": {
                "max.message.bytes": str(self.topics.max_message_bytes),
                "min.insync.replicas": str(max(1, replicas - 1)),
                "retention.ms": str(RETENTION_MS.get(topic, 7 * DAY_MS)),
            },
        }

    def room(self, topic: Topic) -> int:
        """The most bytes of key and value that one message on this topic can hold."""
        name = self.topics.name(topic)
        with self.asking(f"describe {name}"):
            found = self.admin.describe_configs(
                [ConfigResource("topic", name)], config_filter="all"
            )
        limit = found["topic"][name].get("max.message.bytes", {"value": MIN_MESSAGE_BYTES})
        return min(int(limit["value"]), self.topics.max_message_bytes) - FRAMING

    def _describe(self, name: str) -> Any:
        with self.asking(f"describe {name}"):
            (found,) = self.admin.describe_topics([name])
            if found["error_code"]:
                raise errors.for_code(found["error_code"])
        return found

    def identify(self, topic: Topic) -> str:
        return str(self._describe(self.topics.name(topic)).get("topic_id"))

    def extent(self, topic: Topic) -> Extent:
        name = self.topics.name(topic)
        found = self._describe(name)
        with self.asking(f"read the offsets of {name}"):
            partitions = [TopicPartition(name, p["partition_index"]) for p in found["partitions"]]
            first, end = (
                self.admin.list_partition_offsets(
                    dict.fromkeys(partitions, spec), IsolationLevel.READ_COMMITTED, 10_000
                )
                for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
            )
        return Extent(str(found.get("topic_id")), _by_partition(first), _by_partition(end))

    def committed(self, group: str, topic: Topic) -> Offsets:
        name = self.topics.name(topic)
        with self.asking(f"read the offsets of the group {group}"):
            found = _patiently(lambda: self.admin.list_group_offsets(group))[group]
        return _by_partition({p: o for p, o in found.items() if p.topic == name and o.offset >= 0})

    def commit(self, group: str, topic: Topic, offsets: Offsets) -> bool:
        """Set a group's offsets from outside it. False if it has members, who would not know."""
        name = self.topics.name(topic)
        marks = {TopicPartition(name, p): OffsetAndMetadata(o, "", -1) for p, o in offsets.items()}
        with self.asking(f"set the offsets of the group {group}"):
            outcomes = _patiently(lambda: self.admin.alter_group_offsets(group, marks))
            for outcome in outcomes.values():
                if outcome in (errors.UnknownMemberIdError, errors.RebalanceInProgressError):
                    return False
                if outcome is not errors.NoError:
                    raise outcome
        return True

    def producer(self) -> Any:
        with self.asking("connect"):
            return KafkaProducer(
                **self._options,
                max_request_size=self.topics.max_message_bytes,
                batch_size=256 << 10,
                linger_ms=2,
                allow_auto_create_topics=False,
                metrics_enabled=False,
            )

    def consumer(self) -> Any:
        """A consumer in no group, which reads only from where it is told to."""
        with self.asking("connect"):
            return KafkaConsumer(
                **self._options,
                auto_offset_reset="none",
                enable_auto_commit=False,
                isolation_level="read_committed",
                allow_auto_create_topics=False,
                metadata_max_age_ms=5000,
                fetch_max_bytes=16 << 20,
                metrics_enabled=False,
            )


def _by_partition(found: dict[Any, Any]) -> Offsets:
    return {partition.partition: mark.offset for partition, mark in found.items()}


def _patiently(request: Any) -> Any:
    """A broker that has just started needs a moment to find a group's coordinator."""
    for _ in range(40):
        with suppress(
            errors.CoordinatorNotAvailableError,
            errors.CoordinatorLoadInProgressError,
            errors.NotCoordinatorError,
        ):
            return request()
        time.sleep(0.25)
    return request()
