"""Creating our topics, with as many replicas and as large messages as the cluster allows."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

from kafka import errors
from kafka.admin import ConfigResource

from sensestream.workers.settings import MIN_MESSAGE_BYTES, Topic, TopicSettings
from .connection import KafkaFailure, UnreachableError, is_transient

REPLICAS = 3
DAY_MS = 86_400_000
ONE_PARTITION: set[Topic] = {"models", "sense-events", "dead-letters", "replays"}
_QUOTING_TOPICS: set[Topic] = {"sense-events", "dead-letters", "replays"}
"""These repeat what documents say, and should not outlast them."""

_FORBIDDEN = (errors.PolicyViolationError, errors.InvalidConfigurationError)


class _Refusal(NamedTuple):
    error: Any
    message: str


@dataclass(frozen=True)
class _Plan:
    topics: TopicSettings
    replicas: int
    message_bytes: int
    quotes_ms: int

    def of(self, topic: Topic) -> dict[str, Any]:
        retention = self.quotes_ms if topic in _QUOTING_TOPICS else self.topics.retention_ms
        return {
            "num_partitions": 1 if topic in ONE_PARTITION else self.topics.partitions,
            "replication_factor": self.replicas,
            "configs": {
                "max.message.bytes": str(self.message_bytes),
                "min.insync.replicas": str(max(1, self.replicas - 1)),
                "retention.ms": str(-1 if topic == "models" else retention),
                "segment.ms": str(DAY_MS),  # only whole segments expire
            },
        }


def configuration(admin: Any, kind: str, name: str, key: str) -> int | None:
    """A number that is set for a topic or a broker, if we may see it."""
    found = admin.describe_configs([ConfigResource(kind, name, [key])], config_filter="all")
    value = found[kind][name].get(key, {}).get("value")
    return None if value is None else int(value)


def create_missing(admin: Any, topics: TopicSettings, needed: Collection[Topic]) -> None:
    """Only a topic that is `needed` may fail us, and none is altered."""
    roles = {topics.name(topic): topic for topic in reversed(get_args(Topic))}
    codes = {t["name"]: t["error_code"] for t in admin.describe_topics(list(roles))}
    missing = [roles[name] for name, code in codes.items() if code]
    refusals = _create(admin, topics, missing) if missing else {}
    names = {topics.name(topic) for topic in needed}
    for topic, refusal in refusals.items():
        if topics.name(topic) in names:
            raise _explain(topics, topic, refusal)
    unknown = errors.UnknownTopicOrPartitionError.errno  # and not hidden from us
    made = {name for name, code in codes.items() if code == unknown and roles[name] not in refusals}
    admin.wait_for_topics(names | made, timeout_ms=10_000)


def _create(admin: Any, topics: TopicSettings, missing: list[Topic]) -> dict[Topic, _Refusal]:
    replicas = topics.replication or REPLICAS
    plan = _Plan(topics, replicas, topics.max_message_bytes, _quotes_ms(admin, topics))
    while refusals := _request(admin, plan, missing):
        missing = list(refusals)
        causes = {refusal.error for refusal in refusals.values()}
        forbidden = [topic for topic in missing if refusals[topic].error in _FORBIDDEN]
        too_few = errors.InvalidReplicationFactorError in causes and topics.replication is None
        if too_few and plan.replicas > _brokers_expected(admin):
            plan = replace(plan, replicas=plan.replicas - 1)
        elif forbidden and (limit := _size_limit(admin, plan, forbidden[0])) < plan.message_bytes:
            plan = replace(plan, message_bytes=limit)
        else:
            break
    return refusals


def _request(
    admin: Any, plan: _Plan, topics: list[Topic], *, trial: bool = False
) -> dict[Topic, _Refusal]:
    roles = {plan.topics.name(topic): topic for topic in topics}
    wanted = {name: plan.of(topic) for name, topic in roles.items()}
    refusals = {}
    for outcome in admin.create_topics(wanted, validate_only=trial, raise_errors=False)["topics"]:
        error = errors.for_code(outcome["error_code"])
        if is_transient(error()):
            raise error
        if error not in (errors.NoError, errors.TopicAlreadyExistsError):
            message = (outcome["error_message"] or error.__name__).rstrip(".")
            refusals[roles[outcome["name"]]] = _Refusal(error, message)
    return refusals


def _quotes_ms(admin: Any, topics: TopicSettings) -> int:
    theirs = configuration(admin, "topic", topics.name("documents"), "retention.ms")
    if topics.retention is None and theirs is not None and theirs > 0:
        return min(theirs, topics.retention_ms)
    return topics.retention_ms


def _brokers_expected(admin: Any) -> int:
    """Those that are down count, and so do those yet to start that consumer groups will need."""
    brokers = admin.describe_cluster()["brokers"]
    live = next(str(broker["broker_id"]) for broker in brokers if not broker.get("is_fenced"))
    for_groups = None
    with suppress(errors.AuthorizationError):
        for_groups = configuration(admin, "broker", live, "offsets.topic.replication.factor")
    return max(len(brokers), for_groups or 1)


def _size_limit(admin: Any, plan: _Plan, topic: Topic) -> int:
    """The largest message size that the cluster grants, by bisection: no request tells it.

    It is the plan's own if size is not why the plan is refused.
    """

    def granted(size: int) -> bool:
        return not _request(admin, replace(plan, message_bytes=size), [topic], trial=True)

    low, high = MIN_MESSAGE_BYTES, plan.message_bytes
    if not granted(low):
        return high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if granted(middle) else (low, middle)
    return low


def _explain(topics: TopicSettings, topic: Topic, refusal: _Refusal) -> KafkaFailure:
    name = topics.name(topic)
    if refusal.error is errors.InvalidReplicationFactorError and topics.replication is None:
        return UnreachableError(
            f"Too few of the cluster's brokers are up to create {name}: {refusal.message}. "
            "Start the others, or accept fewer replicas with --replication."
        )
    return KafkaFailure(
        f"The topic {name} is missing or hidden from us, and we cannot create it: "
        f"{refusal.message}. Have it created, or name another with --{topic}-topic."
    )
