"""Dead letters: the messages that cannot be used, and why."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

import msgspec

from sensestream.core.logs import log, log_fields
from sensestream.workers.settings import WorkerKind
from .cluster import Cluster, Offsets
from .reader import read
from .records import KafkaRecord, Message

Reason = Literal["binary", "not-utf8", "not-json", "invalid", "failed"]

ADVICE: dict[Reason, str] = {
    "binary": "is Avro or another binary format, and only UTF-8 JSON is read",
    "not-utf8": "is not UTF-8",
    "not-json": "is not JSON",
    "invalid": "has a missing or wrong field",
    "failed": "could not be processed",
}
LOG_EVERY = 10.0


class Unusable(Exception):
    """Sets one message aside. `id` is that of its context, where it can be told."""

    def __init__(self, reason: Reason, error: str, id: str | None = None) -> None:
        super().__init__(reason, error)
        self.reason, self.error, self.id = reason, error[:1000], id


class Rejection(NamedTuple):
    record: KafkaRecord
    why: Unusable


class Header(msgspec.Struct):
    name: str
    value: bytes


class DeadLetter(msgspec.Struct):
    """A message that a worker could not use. Its bytes are in base 64."""

    reason: Reason
    error: str
    worker: WorkerKind
    topic: str
    partition: int
    offset: int
    time_ms: int
    key: bytes | None
    value: bytes | None
    headers: list[Header]
    truncated: bool = False
    """The message was too large to hold, so this is only its start."""
    topic_id: str = ""

    def record(self) -> KafkaRecord:
        stamp = (self.partition, self.offset, self.time_ms)
        headers = [(header.name, header.value) for header in self.headers]
        return KafkaRecord(self.topic, *stamp, self.key, self.value, headers, self.topic_id)


def dead_letter(rejection: Rejection, worker: WorkerKind, size_limit: int) -> Message:
    record, why = rejection
    headers = [Header(name, value or b"") for name, value in record.headers]
    error = why.error.encode(errors="replace").decode()
    letter = DeadLetter(why.reason, error, worker, *record[:6], headers, topic_id=record.topic_id)
    value = msgspec.json.encode(letter)
    if len(value) > size_limit:
        letter.key = record.key and record.key[: size_limit // 8]
        letter.value = record.value and record.value[: size_limit // 8]
        letter.headers, letter.truncated = [], True
        value = msgspec.json.encode(letter)
    return Message("dead-letters", None, value)


def dead_letters(cluster: Cluster, end: Offsets, *, replayed: bool = False) -> Iterator[DeadLetter]:
    """The letters before `end` that have not been replayed, or all. A repeated one comes once."""
    start = {} if replayed else cluster.committed(cluster.topics.group("replay"), "dead-letters")
    seen = set()
    for record in read(cluster, "dead-letters", start, end):
        try:
            letter = msgspec.json.decode(record.value or b"", type=DeadLetter)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            continue  # other programs may share the topic
        if (origin := (letter.worker, *letter.record()[:4])) not in seen:
            seen.add(origin)
            yield letter


class RejectionLog:
    """Logs where a rejected message is, at most every few seconds for each reason."""

    def __init__(self) -> None:
        self._due: dict[Reason, float] = {}
        self._unlogged: Counter[Reason] = Counter()

    def note(self, rejection: Rejection) -> None:
        (topic, partition, offset, *_), reason = rejection.record, rejection.why.reason
        if time.monotonic() < self._due.get(reason, 0):
            self._unlogged[reason] += 1
            return
        self._due[reason] = time.monotonic() + LOG_EVERY
        more = self._unlogged.pop(reason, 0)
        log.warning(
            f"The message at {topic}, partition {partition}, offset {offset} {ADVICE[reason]}"
            + (f", like {more} before it" if more else "")
            + '. See "sensestream dead-letters list".',
            extra=log_fields(reason=reason, topic=topic, partition=partition, offset=offset),
        )
