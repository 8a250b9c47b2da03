"""Using the topics from outside: sending, waiting for the workers, and replaying dead letters."""

import time
from collections.abc import Iterator
from contextlib import closing, suppress

import msgspec

from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Document
from sensestream.workers.cluster import Cluster, Offsets
from sensestream.workers.connection import UnreachableError
from sensestream.workers.letters import DeadLetter
from sensestream.workers.reader import read
from sensestream.workers.records import OWN_SHAPE, Message, Record, Sender
from sensestream.workers.settings import Inlet, Kind, Topic

Origin = tuple[str, int, int, int]
"""A message's topic, partition, offset and timestamp."""

IN_FLIGHT_BYTES = 16 << 20
IN_FLIGHT_MESSAGES = 5000


class Feeder:
    """Sends documents or contexts to their topic, keyed by id, in bounded memory."""

    def __init__(self, cluster: Cluster, topic: Inlet) -> None:
        cluster.prepare([topic])
        self.sent = 0
        self._topic, self._room, self._sender = topic, cluster.room(topic), Sender(cluster)
        self._pending_bytes = 0

    def send(self, item: Document | Context) -> None:
        """Raises InputError if the topic cannot hold it."""
        key = None if item.id is None else item.id.encode()
        message = Message(self._topic, key, msgspec.json.encode(item), headers=[OWN_SHAPE])
        if message.size > self._room:
            raise InputError(
                f"It takes {message.size:,} bytes as a message, and the topic holds {self._room:,}."
            )
        self._sender.send(message)
        self.sent += 1
        self._pending_bytes += message.size
        if self._pending_bytes > IN_FLIGHT_BYTES or self.sent % IN_FLIGHT_MESSAGES == 0:
            self.flush()

    def flush(self) -> None:
        self._sender.flush()
        self._pending_bytes = 0

    def close(self) -> None:
        self._sender.close()


def backlog(cluster: Cluster, kind: Kind, topic: Topic) -> Iterator[int]:
    """How many of the messages now on the topic a group has yet to finish, until that is none."""
    extent, group = cluster.extent(topic), cluster.topics.group(kind)
    while True:
        with suppress(UnreachableError):
            done = extent.first | cluster.committed(group, topic)
            left = sum(max(0, end - max(done[p], extent.first[p])) for p, end in extent.end.items())
            yield left
            if not left:
                return
        time.sleep(0.2)


def dead_letters(cluster: Cluster, end: Offsets, *, replayed: bool = False) -> Iterator[DeadLetter]:
    """The letters before `end` that have not been replayed, or all. A repeated one comes once."""
    start = {} if replayed else cluster.committed(cluster.topics.group("replay"), "dead-letters")
    seen = set()
    for record in read(cluster, "dead-letters", start, end):
        with suppress(msgspec.DecodeError):  # other programs may share the topic
            letter = msgspec.json.decode(record.value or b"", type=DeadLetter)
            if (origin := (letter.worker, _origin(letter))) not in seen:
                seen.add(origin)
                yield letter


def replay(cluster: Cluster) -> tuple[int, list[Origin]]:
    """Put each waiting letter's message back on its topic. Returns how many, and the lost."""
    end, done, lost = cluster.extent("dead-letters").end, set(), []
    inputs: list[Topic] = ["documents", "contexts", "features"]
    topics = {cluster.topics.name(topic): topic for topic in inputs}
    with closing(Sender(cluster)) as sender:
        for letter in dead_letters(cluster, end):
            if _origin(letter) in done or (letter.key is None and letter.value is None):
                continue
            topic = topics.get(letter.topic)
            if topic is None or (original := _original(cluster, topic, letter)) is None:
                lost.append(_origin(letter))
                continue
            # With its first timestamp, so that it cannot overrule what was sent after it.
            sender.deliver(
                [Message(topic, original.key, original.value, letter.time_ms, original.headers)]
            )
            done.add(_origin(letter))
    cluster.commit(cluster.topics.group("replay"), "dead-letters", end)
    return len(done), lost


def _origin(letter: DeadLetter) -> Origin:
    return letter.topic, letter.partition, letter.offset, letter.time_ms


def _original(cluster: Cluster, topic: Topic, letter: DeadLetter) -> Record | None:
    if not letter.truncated:
        headers = [(header.name, header.value) for header in letter.headers]
        return Record(*_origin(letter), letter.key, letter.value, headers)
    at = letter.partition
    if at not in (end := cluster.extent(topic).end) or letter.offset >= end[at]:
        return None
    found = list(read(cluster, topic, {at: letter.offset}, {at: letter.offset + 1}))
    return found[0] if found and found[0][:4] == _origin(letter) else None
