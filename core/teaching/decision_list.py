"""A decision list (Yarowsky, 1994): the strongest rule whose test holds decides alone."""

from typing import NamedTuple, Self

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids, Ints, Mask, find
from sensestream.core.methods.grounded.space import Space
from .features import RULE_REACH, Evidence

_SMOOTHING = 0.1
_DOUBT = 0.1
"""More smoothing for each unlabelled use where a test holds: `the @` in a seed proves nothing."""
_MANY = 200
"""With so many labelled uses, a test that holds in just one is left out."""


class Tests(NamedTuple):
    """Which features hold in which uses."""

    ids: Ids
    places: Ints
    """For each id, an entry of the evidence's features that has it."""
    uses: Ints
    columns: Ints

    @classmethod
    def of(cls, evidence: Evidence, among: Mask | None = None) -> Self:
        features = evidence.features
        near = features["distance"] <= RULE_REACH
        at = np.flatnonzero(near if among is None else near & among)
        ids, places, columns = np.unique(features["id"][at], True, True)
        return cls(ids, at[places], features["use"][at], columns)

    def tally(self, weights: Array) -> Array:
        return np.bincount(self.columns, weights[self.uses], len(self.ids))


class DecisionList(NamedTuple):
    """Rules in the order of their tests' ids."""

    ids: Ids
    ranks: Ints
    probabilities: Floats
    """(rules + 1, senses), by rank. The last is the default's."""
    uses: Ints
    """By rank."""

    @classmethod
    def fit(cls, tests: Tests, labels: Floats, unlabelled: Floats) -> Self:
        """`labels` is (uses, senses). O(features * senses + tests * log tests)."""
        counts = np.column_stack([tests.tally(own) for own in labels.T])
        uses, totals = tests.tally(np.sign(labels.sum(axis=1))), labels.sum(axis=0) + _SMOOTHING
        smoothing = (_SMOOTHING + _DOUBT * tests.tally(unlabelled)) * 2 / labels.shape[1]
        smoothed = counts + smoothing[:, None]
        probabilities, default = smoothed / smoothed.sum(axis=1)[:, None], totals / totals.sum()
        best = probabilities.max(axis=1)
        least = 1 + (labels.any(axis=1).sum() >= _MANY)
        telling = (best > 0.5) & (best > default[probabilities.argmax(axis=1)])
        kept = np.flatnonzero(telling & (counts.sum(axis=1) > least - 0.5))
        order = kept[np.lexsort((-uses[kept], -best[kept]))]
        ranked = np.vstack([probabilities[order], default]).astype(np.float32)
        return cls(tests.ids[kept], np.argsort(order), ranked, uses[order].astype(np.int32))

    def fired(self, ids: Ids, uses: Ints, n: int) -> Ints:
        """The rank of each use's deciding rule, given the tests that hold in each."""
        ranks = np.full(n, len(self.ids))
        np.minimum.at(ranks, uses, self._ranks_of(ids))
        return ranks

    def judge(self, evidence: Evidence, space: Space | None) -> tuple[Floats, Mask]:
        """Each use's probabilities, and whether any rule but the default fired."""
        near = evidence.features[evidence.features["distance"] <= RULE_REACH]
        ranks = self.fired(near["id"], near["use"], len(evidence))
        return self.probabilities[ranks], ranks < len(self.ids)

    def explain(
        self, evidence: Evidence, probabilities: Floats, space: Space | None
    ) -> list[list[str]]:
        """The rule that fired for each use."""
        at = np.flatnonzero(evidence.features["distance"] <= RULE_REACH)
        ids, uses = evidence.features["id"][at], evidence.features["use"][at]
        ranks = self.fired(ids, uses, len(evidence))
        deciding = at[(self._ranks_of(ids) == ranks[uses]) & (ranks[uses] < len(self.ids))]
        clues = [["no rule: the commonest sense"] for _ in ranks]
        for use, name in zip(
            evidence.features["use"][deciding], evidence.names(deciding), strict=True
        ):
            clues[use] = [f"rule {ranks[use] + 1}: {name}"]
        return clues

    def _ranks_of(self, ids: Ids) -> Ints:
        return np.append(self.ranks, len(self.ids))[find(self.ids, ids)]
