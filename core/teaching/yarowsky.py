"""Yarowsky's algorithm (1995): from a few seeds to labels for most of a word's uses."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from sensestream.core.arrays import Floats, Ints, Mask
from .decision_list import DecisionList, Tests
from .design import Attraction, Design
from .features import NEARBY, Evidence
from .settings import TeachSettings

Learner = Callable[[Floats], Floats]
"""From the labels grown so far to every use's probabilities, both (uses, senses)."""

_MOST_ROUNDS = 15
_STABLE = 0.01
"""The residual is stable once a round moves no more than this share of the uses."""
_DISCOURSE, _LEAST_GAIN, _WARINESS = 0.4, 3, 0.05
_SHARPNESS = 22.0
_WORDING = 0.7
"""Beside the vectors, a use's exact words count for less here than in the regression."""
_NEIGHBOURS, _PULL, _STEPS = 8, 0.6, 2
"""So much of a use's scores comes from so many neighbours, over so many steps."""
_USES_A_NEIGHBOUR = 16
"""Among few uses, even the nearest have other senses."""


def bootstrap(
    learner: Learner, senses: int, open: Mask, segments: Ints, settings: TeachSettings
) -> tuple[Floats, list[int]]:
    """Labels for the `open` uses that the learner grows sure of, and the residual by round.

    Every round labels afresh, so that a use can lose a label that it got too early.
    """
    labels = np.zeros((len(open), senses), np.float32)
    residuals = [int(open.sum())]
    for _ in range(_MOST_ROUNDS if open.any() else 0):
        probabilities = learner(labels)
        if settings.one_sense_per_discourse:
            probabilities[open] = _spread(probabilities[open], segments[open])
        grown = ((probabilities > settings.threshold) & open[:, None]).astype(np.float32)
        moved, labels = np.count_nonzero((grown != labels).any(axis=1)), grown
        residuals.append(residuals[0] - int(labels.sum()))
        if moved <= _STABLE * residuals[0]:
            break
    return labels, residuals


def _spread(probabilities: Floats, segments: Ints) -> Floats:
    """The other uses in a use's document are, all together, one more piece of evidence."""
    logs = np.log(probabilities + 0.01)
    _, groups, sizes = np.unique(segments, return_inverse=True, return_counts=True)
    totals = np.zeros((len(sizes), logs.shape[1]))
    np.add.at(totals, groups, logs)
    others = (totals[groups] - logs) / np.maximum(sizes[groups, None] - 1, 1)
    return np.asarray(softmax(np.log(probabilities + 1e-9) + _DISCOURSE * others, axis=-1))


def by_rules(evidence: Evidence, attraction: Attraction, seeds: Floats, open: Mask) -> Learner:
    """A decision list, as Yarowsky had it. Where no rule fires, it has no opinion.

    Its tests are only the words that are drawn to the word: others would pass labels on by chance.
    """
    lemmas = evidence.features["parts"][:, 0]
    drawn = attraction.gains_of(lemmas) >= _LEAST_GAIN
    tests = Tests.of(evidence, drawn & (evidence.features["kind"] == NEARBY))

    def learn(labels: Floats) -> Floats:
        rules = DecisionList.fit(tests, seeds + labels, _WARINESS * (open & ~labels.any(axis=1)))
        rules.probabilities[-1] = 1 / seeds.shape[1]
        return rules.probabilities[rules.fired(tests.ids[tests.columns], tests.uses, len(open))]

    return learn


def by_centroids(design: Design, seeds: Floats, open: Mask, segments: Ints) -> Learner:
    """The nearest sense's centroid, with the scores propagated between like uses.

    The seeds keep a fixed part in each centroid, so that it cannot drift.
    """
    design = Design(_WORDING * design.sparse, design.dense)
    anchors = seeds / np.sqrt((seeds * cosines(design, seeds)).sum(axis=0) + 1e-9)
    graph = neighbours(design, open, segments)
    kept = 1 - _PULL * graph.sum(axis=1)[:, None]

    def learn(labels: Floats) -> Floats:
        grown = labels / (labels.sum(axis=0) + 3)
        members = anchors + grown
        nearness = cosines(design, members)
        lengths = np.sqrt((members * nearness).sum(axis=0) + 1e-9)
        scores = own = (nearness - grown) / lengths  # no use backs itself
        for _ in range(_STEPS):
            scores = kept * own + _PULL * (graph @ scores)
        return np.asarray(softmax(_SHARPNESS * scores, axis=-1))

    return learn


def neighbours(design: Design, open: Mask, segments: Ints) -> csr_array:
    """Links each open use to those most like it. O(open² * (features a use + dimensions)).

    A use's own document is left out: contexts that overlap are alike whatever their senses.
    """
    rows = np.flatnonzero(open)
    count = min(_NEIGHBOURS, len(rows) // _USES_A_NEIGHBOUR)
    if not count:
        return csr_array((len(open), len(open)))
    uses, segments = design.rows(rows), segments[rows]
    likeness = uses.products(uses.sparse.T, uses.dense.T) / np.maximum(uses.lengths, 1e-6)
    likeness[segments[:, None] == segments] = 0
    nearest = np.argpartition(likeness, -count)[:, -count:]
    weights = (np.take_along_axis(likeness, nearest, 1) > 0) / count
    links = rows.repeat(count), rows[nearest.ravel()]
    return csr_array((weights.ravel(), links), shape=(len(open), len(open)))


def cosines(design: Design, weights: Floats) -> Floats:
    """For each use and each column of `weights`, the weighted sum of its cosines with all uses."""
    scales = 1 / np.maximum(design.lengths, 1e-6)[:, None]
    return scales * design.products(*design.sums((scales * weights).astype(np.float32)))
