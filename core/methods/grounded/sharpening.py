"""Moves each use towards the other uses of its word that share its cues.

The space knows what "phone" goes with in general; this adds what it goes with beside "line".
"""

import numpy as np

from sensestream.core.arrays import Array, Floats, kernel
from sensestream.core.methods.grounded.vectors import Uses, scale_to

SPREAD = 0.4
CUE_PRIOR = 6
"""A cue is trusted as if this many more uses had shown it to mean nothing."""


def sharpen(uses: Uses, cue_count: int) -> Floats:
    """O(cues shown * width)."""
    mean = uses.vectors.mean(axis=0)
    return _spread(uses.vectors, mean, uses.bounds, uses.cues, uses.strengths, cue_count)


@kernel
def _spread(
    vectors: Array,
    mean: Array,
    bounds: Array,
    cues: Array,
    strengths: Array,
    cue_count: int,
) -> Array:
    width = len(mean)
    sums = np.zeros((cue_count, width), np.float32)
    totals = np.full(cue_count, CUE_PRIOR, np.float32)
    for use in range(len(vectors)):
        for at in range(bounds[use], bounds[use + 1]):
            totals[cues[at]] += strengths[at]
            total, strength = sums[cues[at]], strengths[at]
            for j in range(width):
                total[j] += strength * (vectors[use, j] - mean[j])
    sharp, shown = vectors.copy(), np.zeros(cue_count, np.float32)
    for use in range(len(vectors)):
        own = np.float32(0)  # what the use itself put into its cues, to be taken out again
        for at in range(bounds[use], bounds[use + 1]):
            shown[cues[at]] += strengths[at]
        for at in range(bounds[use], bounds[use + 1]):
            total, weight = sums[cues[at]], np.float32(SPREAD) * strengths[at] / totals[cues[at]]
            own += weight * shown[cues[at]]
            for j in range(width):
                sharp[use, j] += weight * total[j]
        for at in range(bounds[use], bounds[use + 1]):
            shown[cues[at]] = 0
        for j in range(width):
            sharp[use, j] -= own * (vectors[use, j] - mean[j])
        scale_to(sharp[use], np.float32(1))
    return sharp
