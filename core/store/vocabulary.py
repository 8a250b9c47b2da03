"""The words that a store has seen often enough to say anything about."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, Mask, commonest
from sensestream.core.text.index import Index
from sensestream.core.text.passages import CLASS_BITS, Passages
from sensestream.core.text.phrases import spell_run
from sensestream.core.text.targets import Targets
from sensestream.core.text.words import Word
from .snapshot import Snapshot

MOST_WORDS = 250_000


@dataclass(frozen=True)
class Vocabulary:
    """Sorted by id, so that a word's row does not depend on the order of the documents."""

    ids: Ids
    counts: Ints
    is_phrase: Mask
    lemmas: Sequence[str]
    """Ids cannot be read back, so each is empty until a Speller has met the word."""

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def index(self) -> Index:
        return Index(self.ids)

    @cached_property
    def classes(self) -> Array:
        return (self.ids & CLASS_BITS).astype(np.uint8)

    @cached_property
    def names(self) -> list[str]:
        return list(map(str, map(Word, self.lemmas, self.classes.tolist())))

    def with_phrases(self, ids: Ids, counts: Ints, lemmas: Sequence[str] = ()) -> "Vocabulary":
        joined, order = np.unique(np.append(self.ids, ids), return_index=True)
        both = [*self.lemmas, *(lemmas or [""] * len(ids))]
        ordered = [both[row] for row in order.tolist()]
        counts = np.append(self.counts, counts)[order]
        return Vocabulary(joined, counts, order >= len(self), ordered)


class Speller:
    """Collects a vocabulary's lemmas during a pass over the text."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary, self._lemmas = vocabulary, list(vocabulary.lemmas)
        self._unspelt = np.array([not lemma for lemma in self._lemmas] + [False])

    def read(self, passages: Passages, uses: Targets) -> None:
        """A row of -1 is a word outside the vocabulary."""
        uses = uses.among(self._unspelt[uses.rows])
        uses = uses.among(np.unique(uses.rows, return_index=True)[1])
        lemmas = passages.strings("lemma", uses.last)
        for lemma, first, last, row in zip(lemmas, *(c.tolist() for c in uses), strict=True):
            self._lemmas[row] = lemma if first == last else spell_run(passages, first, last)
        self._unspelt[uses.rows] = False

    def vocabulary(self) -> Vocabulary:
        return replace(self._vocabulary, lemmas=self._lemmas)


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
    return Vocabulary(ids[kept], counts[kept], np.zeros(len(kept), np.bool_), [""] * len(kept))
