"""Each word's most salient features, by lexicographer's mutual information (LMI)."""

from collections.abc import Iterable
from math import log2
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids, Ints, Mask, bounds_of, kernel
from .heap import heapify, sink, worse
from .settings import ThesaurusSettings


class Pairs(NamedTuple):
    """A block of (feature, word) counts, sorted by feature. No feature spans two blocks."""

    features: Ids
    words: Ints
    counts: Ints


class Profiles(NamedTuple):
    """Word w has the `features` and `scores` at bounds[w]:bounds[w + 1], in no set order."""

    bounds: Ints
    features: Ids
    scores: Floats


def salient_features(
    blocks: Iterable[Pairs],
    word_totals: Array,
    total: int,
    wanted: Mask,
    settings: ThesaurusSettings,
) -> Profiles:
    """The best features of each wanted word; of equal ones, those with the lower id.

    A block holds the pairs of all words, wanted or not: they make up a feature's total. One pass,
    O(pairs * log features_per_word) time, O(wanted words * features_per_word) memory.
    """
    totals, least = word_totals.astype(np.int64), settings.min_count
    widest = settings.max_words_per_feature
    scored = ((block, score_pairs(block, totals, total, least, widest)) for block in blocks)
    capacity = np.where(wanted, np.minimum(totals // least, settings.features_per_word), 0)
    return best_features(scored, capacity)


def best_features(scored: Iterable[tuple[Pairs, Floats]], capacity: Ints) -> Profiles:
    """Of the pairs that score 0 or more, as many of each word's best as it has room for."""
    roots, sizes = bounds_of(capacity), np.zeros(len(capacity), np.int64)
    heaps = Profiles(roots, np.empty(roots[-1], np.uint64), np.empty(roots[-1], np.float32))
    for block, scores in scored:
        kept = np.flatnonzero(scores >= 0)
        words = block.words[kept].astype(np.int32)
        _offer(block.features[kept], words, scores[kept], sizes, *heaps)
    filled = np.repeat(
        np.tile([True, False], len(capacity)), np.c_[sizes, capacity - sizes].ravel()
    )
    return Profiles(bounds_of(sizes), heaps.features[filled], heaps.scores[filled])


def score_pairs(
    block: Pairs, word_totals: Ints, total: int, min_count: int, max_words_per_feature: int
) -> Floats:
    """The LMI of each pair, or -1 where it is too rare or its feature too widespread."""
    lmi = np.full(len(block.features), -1, np.float32)
    _score(*block, word_totals, float(total), min_count, max_words_per_feature, lmi)
    return lmi


@kernel
def _score(
    features: Ids,
    words: Ints,
    counts: Ints,
    word_totals: Ints,
    total: float,
    min_count: int,
    max_words: int,
    lmi: Floats,
) -> None:
    end = 0
    while end < len(features):
        start, feature_total, holders = end, 0.0, 0
        while end < len(features) and features[end] == features[start]:
            feature_total += counts[end]
            holders += counts[end] >= min_count and word_totals[words[end]] >= min_count
            end += 1
        if holders <= max_words:
            for i in range(start, end):
                if counts[i] >= min_count and word_totals[words[i]] >= min_count:
                    ratio = counts[i] * total / (word_totals[words[i]] * feature_total)
                    lmi[i] = counts[i] * log2(ratio)


@kernel
def _offer(
    features: Ids, words: Ints, lmi: Floats, sizes: Ints, roots: Ints, ids: Ids, scores: Floats
) -> None:
    for i in range(len(words)):
        word = words[i]
        root, size, capacity = roots[word], sizes[word], roots[word + 1] - roots[word]
        if size < capacity:
            scores[root + size], ids[root + size] = lmi[i], features[i]
            sizes[word] += 1
            if size + 1 == capacity:
                heapify(scores, ids, root, capacity)
        elif capacity and worse(scores[root], ids[root], lmi[i], features[i]):
            sink(scores, ids, root, capacity, np.int64(0), lmi[i], features[i])  # type: ignore[arg-type]
