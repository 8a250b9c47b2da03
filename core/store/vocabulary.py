"""The words that a store has seen often enough to say anything about."""

from dataclasses import dataclass, field

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.index import Index
from sensestream.core.text.passages import CLASS_BITS
from sensestream.core.text.words import spell

MOST_WORDS = 250_000


@dataclass
class Vocabulary:
    """Sorted by id, so that a word's row does not depend on the order of the documents."""

    ids: Ids
    counts: Ints
    is_phrase: Array
    lemmas: list[str] = field(default_factory=list)
    """Ids cannot be read back, so each is empty until the text has been scanned."""

    def __post_init__(self) -> None:
        self.index = Index(self.ids)
        self.classes = (self.ids & CLASS_BITS).astype(np.uint8)
        self.lemmas = self.lemmas or [""] * len(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def name(self, word: int) -> str:
        return spell(self.lemmas[word], int(self.classes[word]))

    def with_phrases(self, ids: Ids, counts: Ints) -> "Vocabulary":
        joined, order = np.unique(np.append(self.ids, ids), return_index=True)
        return Vocabulary(joined, np.append(self.counts, counts)[order], order >= len(self))


def count_words(snapshot: Snapshot) -> Vocabulary:
    """The commonest words, from the postings. Memory is bounded by MOST_WORDS and one shard."""
    ids, counts = np.empty(0, np.uint64), np.empty(0, np.int64)
    for block in snapshot.tally("postings").shards():
        if len(block.keys):
            starts = np.flatnonzero(np.append(True, block.keys[1:] != block.keys[:-1]))
            ids = np.append(ids, block.keys[starts])
            counts = np.append(counts, np.add.reduceat(block.counts, starts, dtype=np.int64))
        if len(ids) > 4 * MOST_WORDS:
            kept = commonest(counts, 2 * MOST_WORDS)
            ids, counts = ids[kept], counts[kept]
    kept = commonest(counts, MOST_WORDS)
    return Vocabulary(ids[kept], counts[kept], np.zeros(len(kept), np.bool_))


def commonest(counts: Array, most: int) -> Ints:
    """The rows of at most `most` greatest counts, in their order. Ties at the cut all go."""
    if len(counts) <= most:
        return np.arange(len(counts))
    return np.flatnonzero(counts > np.partition(counts, -most - 1)[-most - 1])
