"""A first pass over the text, for what must be known before uses are drawn: which sentences
are repeats, and which compounds are phrases."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ids, Ints
from sensestream.core.store.batches import Segments
from sensestream.core.store.vocabulary import Vocabulary
from .compounds import PhraseCounter

SURVEYED_TOKENS = 64_000_000
"""Of a larger store, a sample this large decides the phrases, repeats and word vectors."""


class Repeats(NamedTuple):
    """Sentences that recur, each with the one segment in which it counts."""

    sentences: Ids
    keepers: Ids

    @classmethod
    def among(cls, sentences: Ids, ranks: Ids) -> "Repeats":
        order = np.argsort(sentences)
        sentences, ranks = sentences[order], ranks[order]
        distinct, starts, counts = np.unique(sentences, return_index=True, return_counts=True)
        return cls(distinct[counts > 1], np.minimum.reduceat(ranks, starts)[counts > 1])

    def joined(self, other: "Repeats") -> "Repeats":
        columns = (np.concatenate([a, a, b, b]) for a, b in zip(self, other, strict=True))
        return Repeats.among(*columns)


class Survey(NamedTuple):
    repeats: Repeats
    phrases: Ids
    phrase_counts: Ints


def survey(
    batches: Iterable[Segments], vocabulary: Vocabulary, *, share: float, tokens: int
) -> Survey:
    """Look at the documents whose draw is under `share`, of a store with so many tokens."""
    phrases = PhraseCounter(vocabulary, share=share, tokens=tokens)
    sentences, ranks = [np.empty(0, np.uint64)], [np.empty(0, np.uint64)]
    for batch in batches:
        passages, segments = batch
        owners = passages.documents[passages.sentence_bounds[:-1]]
        drawn = segments["draw"][owners] < share
        sentences.append(passages.sentence_ids[drawn])
        ranks.append(segments["rank"][owners[drawn]])
        phrases.add(batch)
    repeats = Repeats.among(np.concatenate(sentences), np.concatenate(ranks))
    return Survey(repeats, *phrases.chosen())
