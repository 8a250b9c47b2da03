"""Which compounds are phrases: "hot dog" is a word of its own, and "big dog" is not.

A phrase is a compound in enough segments whose words go together far beyond chance, by
normalised pointwise mutual information (Bouma, 2009). `text.phrases` finds the compounds.
"""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Floats, Ids, Ints, commonest, count_distinct
from sensestream.core.store.batches import Segments
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.index import Index
from sensestream.core.text.phrases import candidates

_LEAST_SEGMENTS, _LEAST_NPMI, _MOST_PHRASES = 12, 0.4, 20_000


class _Compounds(NamedTuple):
    """A column for each of their uses."""

    ids: Ids
    sentences: Ints
    segments: Ints
    chance: Floats
    """The log of the probability that its words meet by chance."""
    joints: Ints
    """Its words less one."""


class PhraseCounter:
    """Counts in the documents whose draw is under `share`, of a store with so many tokens."""

    def __init__(self, vocabulary: Vocabulary, *, share: float, tokens: int) -> None:
        self._words, self._share, self._tokens = vocabulary.index, share, max(tokens, 1)
        self._log_p = np.log(np.append(vocabulary.counts, 1) / self._tokens).astype(np.float32)
        self._seen = [_Compounds(*(np.empty(0, kind) for kind in ("u8", "u4", "u4", "f4", "u1")))]

    def add(self, batch: Segments) -> None:
        passages, segments = batch
        runs = candidates(passages)
        first, last, ids = runs.cut(segments["draw"][passages.documents[runs.last]] < self._share)
        log_p = [self._log_p[self._words.find(passages.words[t])] for t in (first, last, last - 1)]
        middle = (last - first > 1) & (passages.classes[last - 1] > 0)  # and no possessive
        compounds = _Compounds(
            ids=ids,
            sentences=passages.sentence_ids[passages.sentences[last]].astype(np.uint32),
            segments=segments["rank"][passages.documents[last]].astype(np.uint32),
            chance=log_p[0] + log_p[1] + np.where(middle, log_p[2], 0),
            joints=(1 + middle).astype(np.uint8),
        )
        self._seen.append(compounds)

    def chosen(self) -> tuple[Ids, Ints]:
        """The phrases' ids, and their counts in the whole store."""
        seen = _Compounds(*map(np.concatenate, zip(*self._seen, strict=True)))
        ids, uses = np.unique(seen.ids, return_counts=True)
        ids = ids[uses >= _LEAST_SEGMENTS]
        rows = Index(ids).find(seen.ids)
        own = rows >= 0
        rows = rows[own].astype(np.int64)
        counts = count_distinct(rows, seen.sentences[own], len(ids)) / self._share
        likeliest, joints = np.full(len(ids), -np.inf), np.ones(len(ids))
        np.maximum.at(likeliest, rows, seen.chance[own].astype(np.float64))
        joints[rows] = seen.joints[own]
        log_p = np.log(counts / self._tokens)
        npmi = (log_p - likeliest) / (-log_p * joints)
        spread = np.minimum(
            count_distinct(rows, seen.segments[own], len(ids)), counts * self._share
        )
        chosen = np.flatnonzero((spread >= _LEAST_SEGMENTS) & (npmi >= _LEAST_NPMI))
        chosen = chosen[commonest(counts[chosen], _MOST_PHRASES)]
        return ids[chosen], counts[chosen].astype(np.int64)
