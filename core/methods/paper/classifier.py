"""The paper's naive Bayes tagger: a sense is likely if its cluster's words have the features.

P(c|s) = (1 - α) / Λ * Σ_k λ_k * P(c|w_k) + α, for cluster words w_k with similarities λ_k that
add up to Λ.
"""

from math import log1p

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, find, kernel
from sensestream.core.model.classifier import Verdicts, choose_clues
from sensestream.core.model.layout import Arrays
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets
from .clusters import Clusters
from .combining import combine
from .features import TABLE_OF, ContextFeatures, Surroundings, spell_clue
from .settings import Combination, FeatureType, feature_types
from .tables import SMOOTHING, FeatureTable

DEFAULT_FEATURES = "dep-target"

_CONTAINS: dict[FeatureType, FeatureType] = {
    "dep-all": "dep-target",
    "trigram-all": "trigram-target",
}


class NaiveBayes:
    def __init__(
        self, parts: Arrays, *, features: str | None = None, combine: Combination | None = None
    ) -> None:
        self._how = combine or "features"
        self._kinds = feature_types(features or DEFAULT_FEATURES)
        if self._how == "features":  # a union has each feature once
            contained = {_CONTAINS.get(kind) for kind in self._kinds}
            self._kinds = tuple(kind for kind in self._kinds if kind not in contained)
        self._tables = {kind: FeatureTable.load(parts, TABLE_OF[kind]) for kind in self._kinds}
        self._clusters = Clusters.load(parts)
        smoothing = float(parts[SMOOTHING][0])
        self._odds = (1 - smoothing) / smoothing

    def classify(self, passages: Passages, targets: Targets, *, explain: bool) -> Verdicts:
        """For each target, O(cluster words + the words that have each of its features)."""
        surroundings = Surroundings(passages, targets)
        found = {kind: surroundings.of_type(kind) for kind in self._kinds}
        _, bounds = self._clusters.of_words(targets.rows)
        evidence = np.array([self._weigh(kind, found[kind], targets.rows) for kind in found])
        scores = combine(evidence, self._clusters.priors(targets.rows), bounds, self._how)
        informed = np.logical_or.reduceat(evidence.any(axis=0), bounds[:-1])
        if not explain:
            return Verdicts(scores, informed)
        clues = [
            self._clues(passages, found, target, int(targets.rows[target]), own)
            for target, own in enumerate(np.split(scores, bounds[1:-1]))
        ]
        return Verdicts(scores, informed, clues)

    def _weigh(self, kind: FeatureType, evidence: ContextFeatures, rows: Ints) -> Floats:
        """For each sense of each target, the sum over its features of log(P(c|s) / α)."""
        table = self._tables[kind]
        columns = find(table.features, evidence.features)
        senses, bounds = self._clusters.of_words(rows)
        targets = senses, bounds, columns, evidence.starts, evidence.ends
        return _log_likelihoods(targets, tuple(self._clusters), table[1:], self._odds)

    def _clues(
        self,
        passages: Passages,
        found: dict[FeatureType, ContextFeatures],
        target: int,
        row: int,
        scores: Floats,
    ) -> list[str]:
        """The features that most favour the likeliest sense over the next."""
        runner_up, winner = np.argsort(-scores, kind="stable")[1::-1]
        pulls: dict[str, float] = {}
        for kind, evidence in found.items():
            own = slice(evidence.starts[target], evidence.ends[target])
            tokens = evidence.tokens[own]
            each = np.arange(len(tokens))
            singly = ContextFeatures(evidence.features[own], tokens, each, each + 1)
            weights = self._weigh(kind, singly, np.full(len(each), row)).reshape(-1, len(scores))
            for token, pull in zip(tokens, weights[:, winner] - weights[:, runner_up], strict=True):
                if pull > 0:
                    clue = spell_clue(passages, kind, token)
                    pulls[clue] = pulls.get(clue, 0) + pull
        return choose_clues(pulls.items())


@kernel
def _log_likelihoods(
    targets: tuple[Array, ...], clusters: tuple[Array, ...], table: tuple[Array, ...], odds: float
) -> Floats:
    senses, bounds, columns, starts, ends = targets
    vocabulary, cluster_bounds, members, similarities = clusters
    column_bounds, words, probabilities = table
    totals, mixed, mass = np.zeros(len(senses)), np.zeros(len(senses)), np.zeros(len(senses))
    # For the words of the present target's clusters: which sense, and how similar.
    place, weight = np.zeros(len(vocabulary), np.int32), np.zeros(len(vocabulary), np.float32)
    for target in range(len(starts)):
        first, end = bounds[target], bounds[target + 1]
        for at in range(first, end):
            for k in range(cluster_bounds[senses[at]], cluster_bounds[senses[at] + 1]):
                place[members[k]], weight[members[k]] = at, similarities[k]
                mass[at] += similarities[k]
        for column in columns[starts[target] : ends[target]]:
            if column < 0:
                continue
            for i in range(column_bounds[column], column_bounds[column + 1]):
                if weight[words[i]]:
                    mixed[place[words[i]]] += weight[words[i]] * probabilities[i]
            for at in range(first, end):
                if mixed[at]:
                    totals[at] += log1p(odds * mixed[at] / mass[at])
                    mixed[at] = 0
        for k in range(cluster_bounds[senses[first]], cluster_bounds[senses[end - 1] + 1]):
            weight[members[k]] = 0
    return totals
