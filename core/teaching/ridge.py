"""Ridge regression on a use's features and vectors, with its scores turned into probabilities.

It is as accurate as logistic regression here, and takes one linear solve.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from sensestream.core.arrays import Floats, Ids, Ints, Mask, find
from sensestream.core.methods.grounded.space import Space
from sensestream.core.model.classifier import choose_clues
from .design import Attraction, Design, design_matrix, weigh
from .features import FAMILIES, Evidence

_PENALTY, _INTERCEPT = 8.0, 5.0
_SHARPNESS = 7.0
"""Scores times this are log odds, until there are examples enough to measure it."""
_FOLDS, _ENOUGH_HELD_OUT, _LEAST_TO_CALIBRATE = 5, 400, 30
_CLUES = 3
_TELLING = np.array([family not in ("own", "tag", "relation") for family in FAMILIES])


class Ridge(NamedTuple):
    ids: Ids
    sparse: Floats
    """(features, senses)"""
    dense: Floats
    """(dimensions, senses)"""
    biases: Floats
    lemmas: Ids
    gains: Floats

    @classmethod
    def fit(
        cls, design: Design, ids: Ids, attraction: Attraction, labels: Floats, sure: Mask
    ) -> Self:
        """A row of `labels` sums to the use's weight. The `sure` uses calibrate the probabilities.

        O(uses * (features a use + dimensions) * senses) for each of some 30 iterations.
        """
        rows = np.flatnonzero(labels.any(axis=1))
        design, weights, sure = design.rows(rows), labels[rows].sum(axis=1), sure[rows]
        targets = labels[rows] / weights[:, None]
        held_out = _folds(sure)
        duals = _solve(design, targets, np.column_stack([weights, weights[:, None] * ~held_out]))
        sharpness = _SHARPNESS
        if held_out.size:
            scores = _scores(design, duals[:, 1:])
            uses, folds = np.nonzero(held_out)
            sharpness = _calibrate(scores[uses, folds], targets[uses])
        final = np.float32(sharpness) * duals[:, 0]
        sparse, dense = design.sums(final)
        kept = sparse.any(axis=1)
        biases = _INTERCEPT * final.sum(axis=0)
        return cls(ids[kept], sparse[kept].astype(np.float16), dense, biases, *attraction)

    def judge(self, evidence: Evidence, space: Space | None) -> tuple[Floats, Mask]:
        """Each use's probabilities, and whether it showed anything known."""
        columns = find(self.ids, evidence.features["id"])
        shown = np.unique(columns[columns >= 0])
        attraction = Attraction(self.lemmas, self.gains)
        design = design_matrix(evidence, self.ids[shown], attraction, space)
        scores = design.products(self.sparse[shown].astype(np.float32), self.dense) + self.biases
        informed = np.zeros(len(evidence), np.bool_)
        informed[evidence.features["use"][(columns >= 0) & _TELLING[evidence.features["kind"]]]] = 1
        if evidence.encoded.shape[1]:
            informed[evidence.near(255)["use"]] = True
        elif space:
            near = evidence.near(255)
            informed[near["use"][space.lemma_index.find(near["parts"][:, 0]) >= 0]] = True
        return softmax(scores, axis=-1), informed

    def explain(
        self, evidence: Evidence, probabilities: Floats, space: Space | None
    ) -> list[list[str]]:
        """For each use, the features that speak most for its sense against the runner-up."""
        features, columns = evidence.features, find(self.ids, evidence.features["id"])
        rivals, winners = np.argsort(probabilities, axis=1)[features["use"], -2:].T
        leads = self.sparse[columns, winners].astype(np.float32) - self.sparse[columns, rivals]
        pulls = np.where(columns >= 0, leads, 0)
        if space:  # a word that no example had still counts through its vector
            rows = space.lemma_index.find(features["parts"][:, 0])
            at = np.flatnonzero((rows >= 0) & (features["distance"] > 0))
            grounded = self.dense[evidence.encoded.shape[1] :]
            topics = grounded.T.reshape(len(self.biases), -1, space.width)[:, [0, -1]].sum(1)
            directions = topics[winners[at]] - topics[rivals[at]]
            pulls[at] += (space.lemmas.rows(rows[at]) * directions).sum(axis=1)
        pulls *= weigh(evidence, Attraction(self.lemmas, self.gains), None)[0]
        pulls *= _TELLING[features["kind"]]
        by_use: list[dict[int, float]] = [{} for _ in range(len(evidence))]
        for place in np.flatnonzero(pulls > 0).tolist():
            by_use[features["use"][place]][place] = pulls[place]
        chosen = (choose_clues(own.items(), _CLUES) for own in by_use)
        return [evidence.names(np.array(places, np.int64)) for places in chosen]


def _folds(sure: Mask) -> Mask:
    """(uses, folds): the uses that each trial fit does without."""
    count = int(sure.sum())
    folds = (
        min(_FOLDS, -(-_ENOUGH_HELD_OUT * _FOLDS // count)) if count >= _LEAST_TO_CALIBRATE else 0
    )
    places: Ints = np.random.default_rng(0).permutation(len(sure))
    return sure[:, None] & (places[:, None] % _FOLDS == np.arange(folds))  # type: ignore[no-any-return]


def _scores(design: Design, duals: Floats) -> Floats:
    flat = duals.reshape(len(duals), -1)
    scores: Floats = design.products(*design.sums(flat)) + _INTERCEPT * flat.sum(axis=0)
    return scores.reshape(duals.shape)


def _solve(design: Design, targets: Floats, weights: Floats) -> Floats:
    """(uses, fits, senses): the dual coefficients for each column of weights, all at once."""
    from scipy.sparse.linalg import LinearOperator, cg

    roots = np.sqrt(weights, dtype=np.float32)[:, :, None]
    goals = roots * targets[:, None].astype(np.float32)

    def times(flat: Floats) -> Floats:
        scores = roots * _scores(design, roots * flat.reshape(goals.shape))
        return scores.ravel() + _PENALTY * flat

    system = LinearOperator((goals.size, goals.size), times, dtype=np.float32)
    return roots * cg(system, goals.ravel(), rtol=0.01, maxiter=200)[0].reshape(goals.shape)  # type: ignore[no-any-return]


def _calibrate(scores: Floats, targets: Floats) -> float:
    """The sharpness under which the held-out uses are likeliest, if not far from the usual."""
    steps = np.linspace(-1.5, 1, 26)
    sharpnesses = _SHARPNESS * np.exp(steps)
    chances = (softmax(sharpnesses[:, None, None] * scores, axis=-1) * (targets > 0)).sum(axis=2)
    return float(sharpnesses[np.argmax(np.log(chances + 1e-4).sum(axis=1) - 4 * steps**2)])
