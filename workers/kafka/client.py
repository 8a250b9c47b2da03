"""Using the topics from outside: sending, and waiting for the workers."""

import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Document
from sensestream.workers.settings import InputTopic, Topic, WorkerKind
from .cluster import Cluster
from .connection import UnreachableError
from .records import OWN_SHAPE, Message, Sender


class Feeder(Sender):
    """Sends documents or contexts to their topic, keyed by id, in bounded memory."""

    def __init__(self, cluster: Cluster, topic: InputTopic) -> None:
        cluster.prepare([topic])
        super().__init__(cluster)
        self._topic, self._limit = topic, cluster.size_limit(topic)

    def feed(self, item: Document | Context) -> None:
        """Raises InputError if the topic cannot hold it."""
        key = None if item.id is None else item.id.encode()
        message = Message(self._topic, key, msgspec.json.encode(item), headers=[OWN_SHAPE])
        if message.size > self._limit:
            raise InputError(
                f"It takes {message.size:,} bytes as a message; the topic holds {self._limit:,}."
            )
        self.send(message)


def backlog(cluster: Cluster, kind: WorkerKind, topic: Topic) -> Iterator[int]:
    """How many of the messages now on the topic a group has yet to finish, until that is none."""
    watermarks, group = cluster.watermarks(topic), cluster.topics.group(kind)
    while True:
        with suppress(UnreachableError):
            left = watermarks.left(cluster.committed(group, topic))
            yield left
            if not left:
                return
        time.sleep(0.2)
