"""From each feature type's evidence to one answer.

Arrays hold the senses of all targets end to end, cut by `bounds`; those of two dimensions have a
row for each feature type.
"""

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints
from .settings import Combination

_TIE_BREAK = 0.01
"""Confidence settles equal votes or ranks; at this weight it can overturn none."""


def combine(evidence: Floats, priors: Floats, bounds: Ints, how: Combination) -> Floats:
    """Scores that sum to 1 for each target. `evidence` is log-likelihood, less any constant."""
    if how == "features":
        return _posterior(evidence.sum(axis=0), priors, bounds)
    posteriors = np.array([_posterior(row, priors, bounds) for row in evidence])
    confidence: Floats = posteriors.mean(axis=0)
    if how == "sum":
        return confidence
    ranks = np.array([_ranks(np.log(priors) + row, bounds) for row in evidence])
    points = ranks == 0 if how == "majority" else _spread(np.diff(bounds), bounds) - 1 - ranks
    return _normalise(points.sum(axis=0) + _TIE_BREAK * confidence, bounds)


def _posterior(evidence: Floats, priors: Floats, bounds: Ints) -> Floats:
    greatest = _spread(np.maximum.reduceat(evidence, bounds[:-1]), bounds)
    return _normalise(priors * np.exp(evidence - greatest), bounds)


def _ranks(scores: Floats, bounds: Ints) -> Ints:
    """0 for each target's best sense; of equals, the earlier comes first."""
    starts = _spread(bounds[:-1], bounds)
    ranks = np.empty(len(scores), np.int64)
    ranks[np.lexsort((-scores, starts))] = np.arange(len(scores)) - starts
    return ranks


def _normalise(scores: Floats, bounds: Ints) -> Floats:
    return scores / _spread(np.add.reduceat(scores, bounds[:-1]), bounds)


def _spread(values: Array, bounds: Ints) -> Array:
    return np.repeat(values, np.diff(bounds))
