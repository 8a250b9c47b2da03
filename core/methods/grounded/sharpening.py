"""Moves each use towards the other uses of its word that share its collocates.

The space knows what "phone" goes with in general; this adds what it goes with beside "line".
"""

import numpy as np

from sensestream.core.arrays import Array, Floats, kernel
from .vectors import UseVectors, scale_to

_PULL = 0.4
_PRIOR_USES = 6
"""A collocate is trusted as if this many more uses had shown it to mean nothing."""


def sharpen(uses: UseVectors, collocate_count: int) -> Floats:
    """O(collocates shown * width)."""
    mean = uses.vectors.mean(axis=0)
    return _spread(
        uses.vectors, mean, uses.bounds, uses.collocates, uses.strengths, collocate_count
    )


@kernel
def _spread(
    vectors: Array,
    mean: Array,
    bounds: Array,
    collocates: Array,
    strengths: Array,
    collocate_count: int,
) -> Array:
    width = len(mean)
    sums = np.zeros((collocate_count, width), np.float32)
    totals = np.full(collocate_count, _PRIOR_USES, np.float32)
    for use in range(len(vectors)):
        for at in range(bounds[use], bounds[use + 1]):
            totals[collocates[at]] += strengths[at]
            total, strength = sums[collocates[at]], strengths[at]
            for j in range(width):
                total[j] += strength * (vectors[use, j] - mean[j])
    sharp, shown = vectors.copy(), np.zeros(collocate_count, np.float32)
    for use in range(len(vectors)):
        own = np.float32(0)  # what the use itself put into its collocates, to be taken out again
        for at in range(bounds[use], bounds[use + 1]):
            shown[collocates[at]] += strengths[at]
        for at in range(bounds[use], bounds[use + 1]):
            total = sums[collocates[at]]
            weight = np.float32(_PULL) * strengths[at] / totals[collocates[at]]
            own += weight * shown[collocates[at]]
            for j in range(width):
                sharp[use, j] += weight * total[j]
        for at in range(bounds[use], bounds[use + 1]):
            shown[collocates[at]] = 0
        for j in range(width):
            sharp[use, j] -= own * (vectors[use, j] - mean[j])
        scale_to(sharp[use], np.float32(1))
    return sharp
