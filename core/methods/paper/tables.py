"""P(feature | word), which is all that the paper's classifier needs besides the clusters."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple, Self

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids, Ints, Mask, bounds_of
from sensestream.core.model.layout import Arrays
from sensestream.core.text.features import dependency_features
from sensestream.core.text.index import Index
from sensestream.core.text.passages import CLASS_BITS, Passages
from sensestream.core.thesaurus.lmi import Pairs, best_features, score_pairs
from .settings import PaperSettings

TableName = Literal["lemmas", "dependencies", "fillers", "trigrams"]

SMOOTHING = "paper.smoothing"
MOST_FEATURES = 20_000
"""Of one word in one table. It bounds memory, however large the store."""


class FeatureTable(NamedTuple):
    """The i-th of the sorted `features` is had by the `words` at bounds[i]:bounds[i + 1]."""

    features: Ids
    bounds: Ints
    words: Ints
    probabilities: Floats

    @classmethod
    def of(cls, features: Ids, words: Ints, probabilities: Floats) -> Self:
        """From pairs in any order. Those that are alike add up."""
        order = np.lexsort((probabilities, words, features))
        features, words = features[order], words[order]
        first = np.ones(len(order), bool)
        first[1:] = (np.diff(features) != 0) | (np.diff(words) != 0)
        sums = np.bincount(np.cumsum(first) - 1, probabilities[order]).astype(np.float32)
        distinct, sizes = np.unique(features[first], return_counts=True)
        return cls(distinct, bounds_of(sizes), words[first].astype(np.int32), sums)

    @classmethod
    def load(cls, parts: Arrays, name: TableName) -> Self:
        return cls(*(parts[f"paper.{name}.{column}"] for column in cls._fields))

    def parts(self, name: TableName) -> Mapping[str, Array]:
        return {f"paper.{name}.{column}": array for column, array in self._asdict().items()}


def lemma_table(words: Ids, wanted: Mask) -> FeatureTable:
    """Each word is its own one feature, so that a cluster's words weigh by their similarity."""
    rows = np.flatnonzero(wanted)
    return FeatureTable.of(words[rows] & ~CLASS_BITS, rows, np.ones(len(rows)))


def feature_table(
    blocks: Iterable[Pairs], word_totals: Ints, wanted: Mask, settings: PaperSettings
) -> FeatureTable:
    """f(w, c) / f(w) or, weighted by LMI, a feature's share of its word's positive LMI."""
    total = int(word_totals.sum())

    def weigh(block: Pairs) -> tuple[Pairs, Floats]:
        if settings.weights == "lmi":
            weights = score_pairs(block, word_totals, total, settings.min_count, len(word_totals))
        else:
            weights = (block.counts * (block.counts >= settings.min_count)).astype(np.float32)
        weights[weights == 0] = -1
        return block, weights

    capacity = np.where(wanted, np.minimum(word_totals // settings.min_count, MOST_FEATURES), 0)
    bounds, features, weights = best_features(map(weigh, blocks), capacity)
    words = np.repeat(np.arange(len(capacity)), np.diff(bounds))
    sums = np.bincount(words, weights) if settings.weights == "lmi" else word_totals
    return FeatureTable.of(features, words, weights / sums[words])


def filler_table(dependencies: FeatureTable, text: Iterable[Passages]) -> FeatureTable:
    """`amod(@,grilled)` and `conj_and(grilled,@)` become one feature, `grilled`.

    A feature's id cannot be read back, so the text is searched for the word in each.
    """
    index, fillers = Index(dependencies.features), np.zeros(len(dependencies.features), np.uint64)
    for passages in text:
        found = dependency_features(passages)
        rows = index.find(found.ids)
        known = (rows >= 0) & (passages.classes[found.others] != 0)
        fillers[rows[known]] = passages.lemmas[found.others[known]]
    fillers = np.repeat(fillers, np.diff(dependencies.bounds))
    kept = fillers != 0
    return FeatureTable.of(
        fillers[kept], dependencies.words[kept], dependencies.probabilities[kept]
    )
