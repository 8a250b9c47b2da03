"""How far a store has read the features topic. It is saved with the counts that it accounts for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from sensestream.core.errors import StoreError, UsageError
from sensestream.core.locks import lock
from sensestream.core.store.store import Store
from sensestream.workers.kafka.cluster import Cluster, Offsets, Watermarks
from sensestream.workers.kafka.connection import KafkaFailure
from .settings import INPUTS, WorkerKind

if TYPE_CHECKING:
    from sensestream.core.store.writer import Writer

RECOVERY = (
    'stop the parse and count workers and run "sensestream rewind", which has every document '
    "that Kafka still holds parsed again"
)


class Bookmark(msgspec.Struct):
    topic_id: str
    offsets: Offsets
    rewound_at: Offsets = {}
    """Foreign features before these offsets are passed over: their documents come again."""

    @classmethod
    def load(cls, store: Store, topic: str) -> Self | None:
        saved = store.state(f"kafka/{topic}")
        return msgspec.json.decode(saved, type=cls) if saved else None

    def save(self, writer: "Writer", topic: str) -> None:
        writer.put_state(f"kafka/{topic}", msgspec.json.encode(self))

    def check(self, topic: str, watermarks: Watermarks) -> None:
        """Refuse to read on if anything between here and the topic's next message is gone."""
        gone = sum(max(0, first - self.offsets.get(p, 0)) for p, first in watermarks.first.items())
        if watermarks.id != self.topic_id:
            problem = f"The topic {topic} was deleted and made again since this store read it"
        elif gone:
            problem = f"{gone:,} messages expired from {topic} before this store counted them"
        elif any(offset > watermarks.end.get(p, 0) for p, offset in self.offsets.items()):
            problem = (
                f"The topic {topic} has lost messages: it ends before this store's place in it"
            )
        else:
            return
        raise StoreError(f"{problem}. To recover, {RECOVERY}.")


@contextmanager
def sole_counter(dir: Path) -> Iterator[Store]:
    dir.mkdir(parents=True, exist_ok=True)
    with lock(dir / "count.lock", wait=False) as held:
        if not held:
            raise StoreError(f"A count worker is already running on {dir}, and a store takes one.")
        yield Store.open(dir, create=True)


def rewind(cluster: Cluster, dir: Path) -> int:
    """Have all the documents on the topic parsed and counted again, and return how many."""
    _check_topic(cluster, "parse")
    _check_topic(cluster, "count")
    cluster.prepare(["documents", "features"])
    with sole_counter(dir) as store:
        documents, group = cluster.watermarks("documents"), cluster.topics.group("parse")
        if documents.left({}) and not cluster.committed(group, "documents"):
            raise UsageError(
                f"The group {group} has never read {cluster.topics.name('documents')}. Give the "
                "parse workers' --parse-group or --group-prefix; or, if these are right, start a "
                "parse worker once."
            )
        if not cluster.commit(group, "documents", documents.first):
            raise KafkaFailure(f"The group {group} has members. Stop the parse workers first.")
        features = cluster.watermarks("features")
        with store.write() as writer:
            bookmark = Bookmark(features.id, features.first, rewound_at=features.end)
            bookmark.save(writer, cluster.topics.name("features"))
    return documents.left({})


def _check_topic(cluster: Cluster, kind: WorkerKind) -> None:
    """Refuse a topic that the workers' own group shows to be the wrong one, or may be."""
    topics, role = cluster.topics, INPUTS[kind]
    group, name = topics.group(kind), topics.name(role)
    read = cluster.group_offsets(group).keys() - {topics.name("replays")}
    meant = getattr(topics, f"{role}_topic") is not None and name in read
    if read - {name} and not meant:
        raise UsageError(
            f"The group {group} has read {' and '.join(sorted(read))}. Say which topic the "
            f"workers read now, as in --{role}-topic {min(read - {name})}."
        )
