"""How to reach Kafka, what its topics are called, and how a worker runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar, get_args

from sensestream.core.durations import parse_duration
from sensestream.core.errors import UsageError
from sensestream.core.pipeline.settings import RebuildSettings
from sensestream.core.reading.fields import FieldSettings
from sensestream.core.settings import Checked, Home, setting
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.text.settings import ParseSettings

WorkerKind = Literal["parse", "count", "rebuild", "disambiguate"]
Topic = Literal[
    "documents",
    "features",
    "contexts",
    "annotations",
    "models",
    "sense-events",
    "dead-letters",
    "replays",
]
PublicTopic = Literal[
    "documents", "contexts", "annotations", "models", "sense-events", "dead-letters"
]
InputTopic = Literal["documents", "contexts"]
Start = Literal["earliest", "latest"]
T = TypeVar("T", bound=Topic)

INPUTS: dict[WorkerKind, Topic] = {
    "parse": "documents",
    "count": "features",
    "disambiguate": "contexts",
}

MIN_MESSAGE_BYTES = 1_000_000
"""Just under a stock broker's limit."""
MAX_MESSAGE_BYTES = 64 << 20
"""Brokers and clients refuse requests of 100 MB."""


@dataclass(frozen=True)
class KafkaSettings:
    """Kafka."""

    brokers: str = setting("localhost:9092", "Bootstrap servers: HOST:PORT, comma-separated.")
    tls: bool = setting(False, "Connect over TLS. The brokers' certificates are verified.")
    tls_ca: Path | None = setting(None, "Trust this PEM file, not the system's. Implies --tls.")
    tls_cert: Path | None = setting(None, "Our own PEM certificate. Implies --tls.")
    tls_key: Path | None = setting(None, "Its key, unless the certificate's file holds it.")
    sasl_username: str | None = setting(None, "Log in as this user. Implies --tls.")
    sasl_password: str | None = setting(
        None, "The user's password. Best set as SENSESTREAM_SASL_PASSWORD.", secret=True
    )
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = setting(
        "PLAIN", "How to log in."
    )
    sasl_plaintext: bool = setting(False, "Log in without TLS, in view of the network.")
    compression: Literal["gzip", "zstd", "lz4", "snappy", "none"] = setting(
        "gzip", "How what we send is compressed. Every client reads gzip."
    )

    def __post_init__(self) -> None:
        if (self.sasl_username is None) != (self.sasl_password is None):
            raise UsageError("Set both --sasl-username and --sasl-password, or neither.")
        if self.tls_key and not self.tls_cert:
            raise UsageError("--tls-key needs --tls-cert.")

    @property
    def encrypted(self) -> bool:
        logs_in = self.sasl_username is not None and not self.sasl_plaintext
        return bool(self.tls or self.tls_ca or self.tls_cert or logs_in)

    @property
    def codec(self) -> str | None:
        return None if self.compression == "none" else self.compression

    @property
    def addresses(self) -> list[tuple[str, int]]:
        return [_address(server.strip()) for server in self.brokers.split(",")]


def _address(server: str) -> tuple[str, int]:
    host, _, port = server.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise UsageError(f'The broker "{server}" is not HOST:PORT, such as localhost:9092.')
    return host.strip("[]"), int(port)


@dataclass(frozen=True)
class TopicSettings:
    """Topics and consumer groups."""

    topic_prefix: str = setting("sensestream.", "What the topics' names start with.")
    documents_topic: str | None = setting(None, "The whole name of the topic to learn from.")
    contexts_topic: str | None = setting(None, "The topic to tag. It may be the documents topic.")
    annotations_topic: str | None = setting(None, "The topic of answers to contexts.")
    features_topic: str | None = setting(None, "The topic from parse to count.")
    models_topic: str | None = setting(None, "The topic that announces models.")
    sense_events_topic: str | None = setting(None, "The topic of changes to senses.")
    dead_letters_topic: str | None = setting(None, "The topic of unusable messages.")
    replays_topic: str | None = setting(None, "The topic that hands dead letters back to workers.")
    group_prefix: str | None = setting(None, "What groups' names start with, if not the same.")
    parse_group: str | None = setting(None, "The whole name of the parse workers' group.")
    count_group: str | None = setting(None, "The group that shows the count worker's offsets.")
    disambiguate_group: str | None = setting(None, "The disambiguate workers' group.")
    partitions: int = setting(12, "Partitions of a new topic: the most workers that can share it.")
    replication: int | None = setting(None, "Replicas of a new topic. Default: 3, or every broker.")
    max_message_bytes: int = setting(32 << 20, "The size limit of new topics and of our clients.")
    retention: str | None = setting(
        None, "How long a new topic keeps messages, such as 36h, 30d or 6mo. Default: 7d."
    )

    def __post_init__(self) -> None:
        if not MIN_MESSAGE_BYTES <= self.max_message_bytes <= MAX_MESSAGE_BYTES:
            raise UsageError(
                f"--max-message-bytes must be from {MIN_MESSAGE_BYTES} to {MAX_MESSAGE_BYTES}."
            )
        inputs = {self.name("documents"), self.name("contexts")}
        outputs = [topic for topic in get_args(Topic) if topic not in get_args(InputTopic)]
        if len(inputs.union(map(self.name, outputs))) < len(inputs) + len(outputs):
            raise UsageError("Only documents and contexts may share a topic.")
        if len({self.group("parse"), self.group("count"), self.group("disambiguate")}) < 3:
            raise UsageError("Each kind of worker needs a consumer group of its own.")
        if min(self.partitions, self.retention_ms, self.replication or 1) < 1:
            raise UsageError("--partitions, --replication and --retention must be over 0.")

    @property
    def retention_ms(self) -> int:
        kept = parse_duration(self.retention or "7d", "--retention", bare_m=False)
        return round(kept.total_seconds() * 1000)

    def name(self, topic: Topic) -> str:
        return getattr(self, f"{topic.replace('-', '_')}_topic") or self.topic_prefix + topic

    def role(self, given: str, among: Sequence[T]) -> T:
        """The topic that a user means, by its short name or its whole one."""
        for topic in sorted(among, key=lambda topic: topic != given):
            if given in (topic, self.name(topic)):
                return topic
        raise UsageError(f'The topic "{given}" is not one of {", ".join(among)}.')

    def group(self, reader: WorkerKind | Literal["replay"]) -> str:
        prefix = self.topic_prefix if self.group_prefix is None else self.group_prefix
        return getattr(self, f"{reader}_group", None) or prefix + reader


@dataclass(frozen=True)
class WorkerSettings:
    """Workers."""

    metrics_host: str = setting("127.0.0.1", "Serve /metrics, /live and /ready on this address.")
    metrics_port: int | None = setting(
        None,
        "Their port. Default: the first free one from 9600 (parse), 9700 (count), 9800 (rebuild) "
        "or 9900 (disambiguate).",
    )
    log_format: Literal["text", "json"] = setting("text", "How log lines are written.")
    log_clients: bool = setting(False, "Also log the Kafka clients' own warnings.")
    connect_timeout: float = setting(15.0, "Seconds to wait for a broker at start-up.")
    stuck_after: float = setting(600.0, "Seconds without progress until /live turns red.")

    def __post_init__(self) -> None:
        if self.stuck_after <= 0:
            raise UsageError("--stuck-after must be over 0.")


@dataclass(frozen=True)
class GroupSettings:
    """Consumer group."""

    start: Start = setting("earliest", "Where a new consumer group starts to read.", flag="from")
    tag_from: Start | None = setting(None, "The same for disambiguate alone. Default: --from.")
    session_timeout: float = setting(15.0, "Seconds until a dead worker's partitions move.")

    def __post_init__(self) -> None:
        if self.session_timeout <= 0:
            raise UsageError("--session-timeout must be over 0.")

    def start_of(self, kind: WorkerKind) -> Start:
        return (self.tag_from or self.start) if kind == "disambiguate" else self.start


@dataclass(frozen=True)
class ScheduleSettings:
    """Rebuilding."""

    rebuild_every: str = setting("10m", "The pause between rebuilds, such as 30s, 10m or 1h.")

    def __post_init__(self) -> None:
        _ = self.rebuild_seconds

    @property
    def rebuild_seconds(self) -> float:
        unit = "s" if self.rebuild_every[-1:].isdecimal() else ""
        return parse_duration(self.rebuild_every + unit, "--rebuild-every").total_seconds()


@dataclass(frozen=True)
class UpSettings(Checked):
    """Workers."""

    workers: int = setting(1, "Parse workers to run.")

    def __post_init__(self) -> None:
        self.require_at_least(1, "workers")


@dataclass(frozen=True)
class ProduceSettings:
    """Input."""

    replace: bool = setting(False, "Of a file's rows with one id, let the last stand.")


@dataclass(frozen=True)
class ConsumeSettings:
    """Reading."""

    start: Start = setting("earliest", "Where in the topic to start.", flag="from")


@dataclass(frozen=True)
class CommonConfig:
    """The settings that every worker reads."""

    home: Home
    kafka: KafkaSettings
    topics: TopicSettings
    worker: WorkerSettings


@dataclass(frozen=True, kw_only=True)
class Config(CommonConfig):
    """All the settings of a deployment. Those of other workers keep their defaults."""

    group: GroupSettings = field(default_factory=GroupSettings)
    fields: FieldSettings = field(default_factory=FieldSettings)
    parse: ParseSettings = field(default_factory=ParseSettings)
    schedule: ScheduleSettings = field(default_factory=ScheduleSettings)
    rebuild: RebuildSettings = field(default_factory=RebuildSettings)
    tag: TagSettings = field(default_factory=TagSettings)
