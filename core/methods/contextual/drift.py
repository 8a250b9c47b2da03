"""Which words' contexts are changing, by the grounded vectors, which cost next to nothing."""

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, bounds_of, runs
from sensestream.core.methods.grounded.inputs import Inputs
from sensestream.core.methods.grounded.vectors import embed
from sensestream.core.model.induced import EARLIER, STRATA

_A_SIDE, _FEWEST, _WORDS_AT_ONCE = 60, 10, 1000
_CLEARLY, _MOST_SHARE = 3.0, 0.1


def drifting(inputs: Inputs, words: Ints) -> Mask:
    """Whether the mean of a word's recent uses lies far from that of its earlier ones.

    When a whole field moves, every word drifts a little, so only those that do most count.
    """
    if not inputs.sample.timeline or not len(words):
        return np.zeros(len(words), np.bool_)
    parts = np.array_split(words, 1 + len(words) // _WORDS_AT_ONCE)
    drifts = np.concatenate([_drifts(inputs, part) for part in parts])
    return np.asarray(drifts >= max(_CLEARLY, np.quantile(drifts, 1 - _MOST_SHARE)))


def _drifts(inputs: Inputs, words: Ints) -> Floats:
    """The squared distance of the two means, over what chance would give."""
    sample, drifts = inputs.sample, np.zeros(len(words))
    cells = np.asarray(STRATA * words[:, None] + [EARLIER, EARLIER + 1], np.int64)
    sizes = np.minimum(sample.bounds[cells + 1] - sample.bounds[cells], _A_SIDE)
    if (enough := sizes.min(axis=1) >= _FEWEST).any():
        cells, sizes = cells[enough], sizes[enough]
        contexts = sample.uses["context"][runs(sample.bounds[cells].ravel(), sizes.ravel())]
        own = np.repeat(inputs.lemma_rows[words[enough]], sizes.sum(axis=1))
        vectors = embed(inputs.space, sample.stream, contexts, own).vectors
        sums = np.add.reduceat(vectors, bounds_of(sizes.ravel())[:-1]).reshape(len(sizes), 2, -1)
        means = sums / sizes[:, :, None]
        chance = ((1 - np.square(means).sum(axis=2)) / (sizes - 1)).sum(axis=1)
        drifts[enough] = np.square(means[:, 0] - means[:, 1]).sum(axis=1) / (chance + 1e-9)
    return drifts
