"""One word's sampled uses: as vectors, and on the timeline."""

from functools import cached_property

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, kernel, unit
from sensestream.core.change.dated import DatedUses
from sensestream.core.model.induced import RECENT, STRATA
from sensestream.core.text.hashing import mix
from .clustering import Hints
from .contexts import frames_of
from .inputs import Inputs
from .sharpening import sharpen
from .vectors import UseVectors, embed, find_collocates

_CHARACTERS_A_CONTENT_WORD = 11
_ECHO = 4
"""A use with so many content words in a row around it that an earlier one had is a repost."""


class WordUses:
    """One word's sampled uses as vectors: all of them, or these `rows` of the sample."""

    def __init__(self, word: int, inputs: Inputs, rows: Ints | None = None) -> None:
        self.word, self.sample, self.space = word, inputs.sample, inputs.space
        starts = self.sample.bounds[STRATA * word : STRATA * (word + 1) + 1]
        self.rows = np.arange(starts[0], starts[-1]) if rows is None else rows
        self.records = self.sample.of(word) if rows is None else self.sample.uses[rows]
        self.strata = np.searchsorted(starts, self.rows, "right") - 1
        contexts, own = self.records["context"], int(inputs.lemma_rows[word])
        self._own = own
        stream, phrases = self.sample.stream, self.records["phrase"]
        self.collocates = find_collocates(self.space, stream, contexts, own)
        self.embedded = embed(self.space, stream, contexts, own, collocates=self.collocates)
        self.hints = Hints(
            sources=np.where(phrases < 0, self.records["segment"], -1 - phrases),
            segments=self.records["segment"],
            names=self.records["name"],
            in_names=self.records["in_name"],
            frames=frames_of(contexts),
            recent=int(np.searchsorted(self.strata, RECENT)),
        )

    @cached_property
    def sharp(self) -> Floats:
        return sharpen(self.embedded, len(self.collocates.keys))

    @cached_property
    def slot_vectors(self) -> Floats:
        contexts = self.records["context"]
        return unit(
            embed(self.space, self.sample.stream, contexts, self._own, apart=True).vectors[:, 1]
        )

    @cached_property
    def dated(self) -> DatedUses | None:
        if not self.sample.timeline:
            return None
        documents, contexts = self.sample.segments[self.records["segment"]], self.records["context"]
        sides = (contexts[name].astype(np.int64) for name in ("left", "width", "before", "after"))
        ranks = np.unique(documents["rank"], return_inverse=True)[1]
        original = _originals(np.argsort(ranks, kind="stable"), ranks, self.sample.stream, *sides)
        return DatedUses(self.sample.timeline.periods, documents, original)

    def in_sentences(self) -> UseVectors:
        """With about their sentences alone for context, which is all that many texts have."""
        contexts = self.records["context"].copy()
        for side, extent in (("before", "lead"), ("after", "trail")):
            words = self.records[extent] // _CHARACTERS_A_CONTENT_WORD + 1
            contexts[side] = np.minimum(contexts[side], words)
        return embed(
            self.space, self.sample.stream, contexts, self._own, collocates=self.collocates
        )


@kernel
def _originals(
    order: Array,
    ranks: Array,
    stream: Array,
    left: Array,
    width: Array,
    before: Array,
    after: Array,
) -> Array:
    original, seen = np.ones(len(order), np.bool_), {np.uint64(0): np.int64(0)}
    for use in order:
        for ahead in range(max(_ECHO - after[use], 0), min(before[use], _ECHO) + 1):
            id = np.uint64(ahead + 1)
            for at in range(left[use] - ahead, left[use] + width[use] + _ECHO - ahead):
                id = mix(id, np.uint64(stream[at]))
            original[use] &= seen.setdefault(id, ranks[use]) == ranks[use]
    return original
