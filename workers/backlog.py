"""How far learning is behind the documents topic, as the groups' offsets show it.

The rebuild worker and the disambiguators both go by this, and need no store to share it. The
rebuild worker keeps a group's offsets on `features` for the purpose: the newest model is good
enough for everything before them.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from sensestream.core.logs import log
from sensestream.workers.kafka.cluster import Cluster, Offsets
from sensestream.workers.kafka.connection import KafkaFailure, UnreachableError

T = TypeVar("T")

GROWTH = 0.1
"""So much more text is worth a new model."""
MATURE_TOKENS = 5_000_000
"""A model of so much text knows the common words, and no answer waits for a better one."""
_RETRY_REFUSED = 60.0


@dataclass(frozen=True)
class Backlog:
    uncounted: int
    """Messages on their way to the store."""
    unmodelled: int
    """Messages in the store that wait for a rebuild."""
    counted_to: Offsets
    modelled_to: Offsets

    def floods(self, documents: int) -> bool:
        """Whether what is on its way would soon outdate a model of so many documents."""
        return self.uncounted > GROWTH * documents


class BacklogGauge:
    """Does without whatever Kafka refuses, since learning and tagging work without it too."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._group = cluster, cluster.topics.group
        self._retry_at: dict[Callable[..., object], float] = {}

    def read(self) -> Backlog | None:
        return self._attempt(self._read)

    def mark_modelled(self, offsets: Offsets) -> None:
        self._attempt(self._cluster.commit, self._group("rebuild"), "features", offsets)

    def _read(self) -> Backlog:
        # Each stage before the next one, so that a message that moves on meanwhile is not missed.
        cluster, group = self._cluster, self._group
        parsed_to = cluster.committed(group("parse"), "documents")
        documents, features = cluster.watermarks("documents"), cluster.watermarks("features")
        counted_to = features.first | cluster.committed(group("count"), "features")
        modelled_to = cluster.committed(group("rebuild"), "features")
        in_features = features.left(counted_to)
        return Backlog(
            uncounted=documents.left(parsed_to) + in_features,
            unmodelled=max(0, features.left(modelled_to) - in_features),
            counted_to=counted_to,
            modelled_to=modelled_to,
        )

    def _attempt(self, request: Callable[..., T], *arguments: object) -> T | None:
        if time.monotonic() < self._retry_at.get(request, 0):
            return None
        try:
            return request(*arguments)
        except UnreachableError:  # the worker's watch reports that
            return None
        except KafkaFailure as error:
            if request not in self._retry_at:
                log.warning(f"{error} A backlog may be tagged before it has been learnt.")
            self._retry_at[request] = time.monotonic() + _RETRY_REFUSED
            return None
