"""Replaying dead letters. They go round by a topic of ours, so no other consumer sees them again.

A message on `replays` has the key, value and headers of the original, and a last header that says
where the original stood and which kind of worker it is for.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace

import msgspec

from sensestream.workers.settings import INPUTS, WorkerKind
from .cluster import Cluster
from .connection import KafkaFailure
from .letters import DeadLetter, dead_letters
from .reader import read
from .records import KafkaRecord, Message, Sender

HEADER = "sensestream-replay"


class _Origin(msgspec.Struct):
    worker: WorkerKind
    topic: str
    partition: int
    offset: int
    time_ms: int
    topic_id: str


def original_of(replayed: KafkaRecord, worker: WorkerKind, topic: str) -> KafkaRecord | None:
    """The message as it was first read, or None if it is for another worker or topic."""
    if not replayed.headers or replayed.headers[-1][0] != HEADER:
        return None
    try:
        origin = msgspec.json.decode(replayed.headers[-1][1] or b"", type=_Origin)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if (origin.worker, origin.topic) != (worker, topic):
        return None
    stamp = (origin.partition, origin.offset, origin.time_ms)
    content = (replayed.key, replayed.value, replayed.headers[:-1])
    return KafkaRecord(topic, *stamp, *content, origin.topic_id)


@dataclass
class Replayed:
    sent: int = 0
    erased: int = 0
    """Letters passed over because a tombstone or compaction has since removed their message."""
    lost: list[str] = field(default_factory=list)
    """Where each letter that could not be sent came from, and why not."""


def replay(cluster: Cluster, *, again: bool = False) -> Replayed:
    """Hand the waiting letters, or all `again`, to the kind of worker that set each aside."""
    end, outcome = cluster.watermarks("dead-letters").end, Replayed()
    waiting: dict[tuple[WorkerKind, str], list[DeadLetter]] = defaultdict(list)
    for letter in dead_letters(cluster, end, replayed=again):
        if letter.worker in INPUTS and (letter.key is not None or letter.value is not None):
            waiting[letter.worker, letter.topic].append(letter)
    if any(worker != "count" for worker, _ in waiting):
        cluster.prepare(["replays"])
    with closing(Sender(cluster)) as sender:
        for (worker, topic), letters in waiting.items():
            for message in _messages(cluster, worker, topic, letters, outcome):
                sender.send(message)
                outcome.sent += 1
        sender.flush()
    group = cluster.topics.group("replay")
    if not cluster.commit(group, "dead-letters", end):
        raise KafkaFailure(f"The group {group} has members, so the letters still count as waiting.")
    return outcome


def _messages(
    cluster: Cluster, worker: WorkerKind, topic: str, letters: list[DeadLetter], outcome: Replayed
) -> Iterator[Message]:
    def lose(letter: DeadLetter, why: str) -> None:
        outcome.lost.append(f"{topic}, partition {letter.partition}, offset {letter.offset}: {why}")

    role, group = INPUTS[worker], cluster.topics.group(worker)
    # The group knows its topic even where this command was not told.
    if topic != cluster.topics.name(role) and topic not in cluster.group_offsets(group):
        for letter in letters:
            lose(letter, f"the group {group} does not read that topic")
        return
    source = cluster.with_topics(replace(cluster.topics, **{f"{role}_topic": topic}))  # type: ignore[arg-type]
    since = _Since(source, worker, letters)
    size_limit = cluster.size_limit("features" if worker == "count" else "replays")
    for letter in letters:
        if since.erased(letter):
            outcome.erased += 1
        elif (original := since.original(letter)) is None:
            lose(letter, "it was too large to keep whole, and has expired")
        elif (message := _message(worker, original)).size > size_limit:
            lose(letter, f"it is too large for {cluster.topics.name(message.topic)}")
        else:
            yield message


def _message(worker: WorkerKind, original: KafkaRecord) -> Message:
    if worker == "count":  # features are ours alone, and carry their own stamp
        return Message("features", original.key, original.value, headers=original.headers)
    origin = msgspec.json.encode(_Origin(worker, *original[:4], original.topic_id))
    headers = [*original.headers, (HEADER, origin)]
    return Message("replays", original.key, original.value, headers=headers)


class _Since:
    """What the letters' topic says has become of their messages. It is read once, from them on."""

    def __init__(self, cluster: Cluster, worker: WorkerKind, letters: list[DeadLetter]) -> None:
        self._cluster, self._topic = cluster, INPUTS[worker]
        self._watermarks = watermarks = cluster.watermarks(self._topic)
        self._held: dict[tuple[int, int], int] = {}
        """The timestamps that now stand at the letters' offsets."""
        self._tombstones: dict[tuple[int, bytes | None], int] = {}
        letters = [one for one in letters if self._same_log(one) and (one.key or one.truncated)]
        places = {(letter.partition, letter.offset) for letter in letters}
        keys, start = {letter.key for letter in letters}, dict(sorted(places, reverse=True))
        for record in read(cluster, self._topic, start, {p: watermarks.end[p] for p in start}):
            if (record.partition, record.offset) in places:
                self._held[record.partition, record.offset] = record.time_ms
            if record.value is None and record.key and record.key in keys:
                self._tombstones[record.partition, record.key] = record.offset

    def _same_log(self, letter: DeadLetter) -> bool:
        end = self._watermarks.end.get(letter.partition, 0)
        return letter.topic_id in ("", self._watermarks.id) and letter.offset < end

    def erased(self, letter: DeadLetter) -> bool:
        if not letter.key or not self._same_log(letter):
            return False
        at, offset = letter.partition, letter.offset
        compacted = offset >= self._watermarks.first[at] and (at, offset) not in self._held
        return compacted or self._tombstones.get((at, letter.key), -1) > offset

    def original(self, letter: DeadLetter) -> KafkaRecord | None:
        if not letter.truncated:
            return letter.record()
        at, offset = letter.partition, letter.offset
        if self._held.get((at, offset)) != letter.time_ms:
            return None
        found = list(read(self._cluster, self._topic, {at: offset}, {at: offset + 1}))
        return found[0]._replace(topic_id=letter.topic_id) if found else None
