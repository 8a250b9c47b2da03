"""Lets a text's mentions of one word inform one another."""

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, kernel

_ONE_SENSE_PER_DISCOURSE = 0.8
"""How likely a mention is to be bound to its text's sense, rather than drawn afresh."""
_CLEAR = 0.6
"""A mention that is this sure on its own evidence is left as it is. So is one whose evidence
has won a majority for a sense that is not the commonest."""


def share_discourse(
    probabilities: Floats, bounds: Ints, shares: Floats, groups: Ints, informed: Mask
) -> Mask:
    """Let a group's targets settle one another's doubt, in place. Returns which were in doubt.

    One sense per discourse (Gale, Church and Yarowsky, 1992), as a soft prior. `shares` are the
    senses' own priors, laid out as the probabilities are. O(targets * senses).
    """
    order = np.argsort(groups, kind="stable")
    commonest = np.repeat(np.maximum.reduceat(shares, bounds[:-1]), np.diff(bounds))
    clear = (probabilities >= _CLEAR) | ((probabilities > 0.5) & (shares < commonest))
    doubtful = ~informed | ~np.logical_or.reduceat(clear, bounds[:-1])
    return _share(probabilities, bounds, shares, groups, order, informed, doubtful)


@kernel
def _share(
    probabilities: Array,
    bounds: Array,
    shares: Array,
    groups: Array,
    order: Array,
    informed: Array,
    doubtful: Array,
) -> Array:
    accompanied, bound, end = np.zeros(len(order), np.bool_), _ONE_SENSE_PER_DISCOURSE, 0
    while end < len(order):
        start = end
        while end < len(order) and groups[order[end]] == groups[order[start]]:
            end += 1
        if end - start == 1 or not informed[order[start:end]].any():
            continue
        for sense in range(bounds[order[start] + 1] - bounds[order[start]]):
            total = 0.0
            for target in order[start:end]:
                total += probabilities[bounds[target] + sense]
            for target in order[start:end]:
                at = bounds[target] + sense
                others = (total - probabilities[at]) / (end - start - 1)
                if doubtful[target]:
                    probabilities[at] *= bound * others / shares[at] + 1 - bound
        for target in order[start:end]:
            if doubtful[target]:
                own = probabilities[bounds[target] : bounds[target + 1]]
                own /= own.sum()
                accompanied[target] = True
    return accompanied
