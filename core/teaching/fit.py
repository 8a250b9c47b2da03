"""Whether a use is like any taught sense at all.

A classifier only says which sense is nearest, and can be sure of that for a use that has none.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from sensestream.core.arrays import Floats
from .features import Evidence

_HALF_TRUSTED, _STEEPNESS = 0.25, 10
"""On a scale from the other senses' seeds, at 0, to a sense's own, at 1."""
_LEAST_GAP = 0.02


class SeedFit(NamedTuple):
    """Made from the seeds alone, so that bootstrapping cannot stretch a sense."""

    directions: Floats
    """(senses, width)"""
    offsets: Floats

    @classmethod
    def of(cls, evidence: Evidence, seeds: Floats, *, has_other: bool) -> Self:
        """`seeds` is (uses, senses). With a sense for all else, every use fits."""
        vectors, senses = _vectors(evidence), seeds.shape[1]
        weights = seeds * vectors.any(axis=1, keepdims=True)
        totals, squares = weights.sum(axis=0), np.square(weights).sum(axis=0)
        directions, offsets = np.zeros((senses, vectors.shape[1]), np.float32), np.ones(senses)
        pairs = totals**2 - squares
        if has_other or not totals.all() or not (pairs > 1e-6).any():
            return cls(directions, offsets)
        sums = weights.T @ vectors
        products = sums @ sums.T
        between = (products.sum(axis=1) - products.diagonal()) / (totals * (totals.sum() - totals))
        own = np.maximum(products.diagonal() - squares, 0)
        typical = np.mean((own / np.maximum(pairs, 1e-6))[pairs > 1e-6])
        trust = pairs / squares  # about its seeds less one
        within = (trust * own / np.maximum(pairs, 1e-6) + 2 * typical) / (trust + 2)
        gaps = np.maximum(within - between, _LEAST_GAP)
        return cls((sums / (totals * gaps)[:, None]).astype(np.float32), -between / gaps)

    def trust(self, evidence: Evidence) -> Floats:
        """(uses, senses): from 0 to 1, how far each use is like each sense's seeds."""
        fits = _vectors(evidence) @ self.directions.T + self.offsets
        return np.asarray(
            expit(_STEEPNESS * (fits - _HALF_TRUSTED)) / expit(_STEEPNESS * (1 - _HALF_TRUSTED))
        ).clip(max=1)


def temper(probabilities: Floats, trust: Floats) -> Floats:
    """Towards even odds, as far as the likeliest sense is not trusted. The order stays."""
    kept = np.take_along_axis(trust, probabilities.argmax(axis=1)[:, None], axis=1)
    return np.asarray(kept * probabilities + (1 - kept) / probabilities.shape[1])


def _vectors(evidence: Evidence) -> Floats:
    if evidence.encoded.shape[1] or not evidence.vectors.shape[1]:
        return evidence.encoded
    return evidence.vectors[:, 0]
