"""The second pass: a small logistic regression learns a word's senses from its clustered uses.

It smooths over the clusters' ragged edges, gives probabilities, and is all that a model keeps.
"""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, kernel
from .vectors import UseVectors

WEIGHT_UNIT = 1 / 32
"""Sparse weights are stored as bytes of this size."""

_EPOCHS = 2
_DENSE_RATE, _SPARSE_RATE, _BIAS_RATE = 1.0, 0.25, 0.05


class Weights(NamedTuple):
    dense: Floats
    """(senses, width)"""
    collocates: Floats
    """(collocates, senses)"""
    biases: Floats


def fit(
    uses: UseVectors, targets: Floats, collocate_count: int, rng: np.random.Generator
) -> Weights:
    """Learn each use's probabilities, (uses, senses), by stochastic gradient descent that is
    regularised by stopping early. O(uses * senses * width)."""
    counts, senses = targets.sum(axis=0) + 0.5, targets.shape[1]
    mean = uses.vectors.mean(axis=0)
    weights = Weights(
        np.zeros((senses, len(mean)), np.float32),
        np.zeros((collocate_count, senses), np.float32),
        np.log(counts / counts.sum()).astype(np.float32),
    )
    order = np.concatenate([rng.permutation(len(targets)) for _ in range(_EPOCHS)])
    rates = np.array([_DENSE_RATE, _SPARSE_RATE, _BIAS_RATE], np.float32)
    _descend(order, np.ascontiguousarray(targets), uses.vectors - mean, *uses[1:4], *weights, rates)
    weights.biases[:] -= weights.dense @ mean
    return weights


@kernel
def softmax_in_place(scores: Array) -> None:
    top, total = scores[0], np.float32(0)
    for score in scores:
        top = max(top, score)
    for sense in range(len(scores)):
        scores[sense] = np.exp(scores[sense] - top)
        total += scores[sense]
    for sense in range(len(scores)):
        scores[sense] /= total


@kernel
def _descend(
    order: Array,
    targets: Array,
    vectors: Array,
    bounds: Array,
    collocates: Array,
    strengths: Array,
    dense: Array,
    sparse: Array,
    biases: Array,
    rates: Array,
) -> None:
    errors = np.empty(len(biases), np.float32)
    for step, use in enumerate(order):
        for sense in range(len(biases)):
            score = biases[sense]
            for j in range(vectors.shape[1]):
                score += dense[sense, j] * vectors[use, j]
            errors[sense] = score
        for at in range(bounds[use], bounds[use + 1]):
            for sense in range(len(biases)):
                errors[sense] += strengths[at] * sparse[collocates[at], sense]
        softmax_in_place(errors)
        for sense in range(len(biases)):
            error = (errors[sense] - targets[use, sense]) * np.float32(1 - step / len(order))
            if abs(error) > 1e-3:
                biases[sense] -= rates[2] * error
                for j in range(vectors.shape[1]):
                    dense[sense, j] -= rates[0] * error * vectors[use, j]
                for at in range(bounds[use], bounds[use + 1]):
                    sparse[collocates[at], sense] -= rates[1] * error * strengths[at]
