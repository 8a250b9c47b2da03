"""The paper's senses: the clusters of each word's ego network."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, bounds_of, runs
from sensestream.core.model.layout import Arrays
from sensestream.core.thesaurus.ego import ego_clusters
from sensestream.core.thesaurus.similarity import Thesaurus
from .settings import PaperSettings


class Clusters(NamedTuple):
    """Word w has the senses senses[w]:senses[w + 1], largest first.

    Sense s has the `words` at bounds[s]:bounds[s + 1], most similar first.
    """

    senses: Ints
    bounds: Ints
    words: Ints
    similarities: Floats

    @classmethod
    def load(cls, parts: Arrays) -> Self:
        return cls(*(parts[f"paper.clusters.{column}"] for column in cls._fields))

    def parts(self) -> Mapping[str, Array]:
        return {f"paper.clusters.{column}": array for column, array in self._asdict().items()}

    def of_words(self, words: Ints) -> tuple[Ints, Ints]:
        """These words' senses end to end, and the bounds of each word's."""
        sizes = self.senses[words + 1] - self.senses[words]
        bounds = bounds_of(sizes)
        return runs(self.senses[words], sizes), bounds

    def priors(self, words: Ints) -> Floats:
        """Each sense's share of its word's clustered neighbours, laid out as by `of_words`."""
        senses, bounds = self.of_words(words)
        clustered = self.bounds[self.senses[words + 1]] - self.bounds[self.senses[words]]
        sizes = self.bounds[senses + 1] - self.bounds[senses]
        return sizes / np.repeat(clustered, np.diff(bounds))  # type: ignore[no-any-return]


def cluster_words(
    thesaurus: Thesaurus, wanted: Mask, settings: PaperSettings, *, seed: int
) -> Clusters:
    """A wanted word with no neighbours has no senses."""
    counts = np.zeros(len(wanted), np.int64)
    columns = [(np.empty(0, np.int64), thesaurus.neighbours[:0], thesaurus.scores[:0])]
    size, connectivity = settings.ego_size, settings.ego_connectivity
    for word in np.flatnonzero(wanted & (np.diff(thesaurus.bounds) > 0)).tolist():
        labels = ego_clusters(thesaurus, word, size=size, connectivity=connectivity, seed=seed)
        order = np.argsort(labels, kind="stable")
        neighbours, scores = thesaurus.entry(word, size)
        columns.append((np.bincount(labels), neighbours[order], scores[order]))
        counts[word] = labels.max() + 1
    sizes, words, similarities = map(np.concatenate, zip(*columns, strict=True))
    return Clusters(bounds_of(counts), bounds_of(sizes), words, similarities)
