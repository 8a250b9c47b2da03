"""Groups one word's uses: many small clusters from several starts, merged into senses."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, count_distinct, kernel, unit
from .kmeans import k_means

SHIFTS = {"coarse": -0.1, "default": 0.0, "fine": 0.1}
"""What each granularity adds to the two thresholds."""
LINK_ABOVE = 0.37
"""Clusters join while the mean cosine between them is higher, after sharpening."""
TWINS_ABOVE = 0.63
"""Senses whose plain centres have a higher cosine are one."""
LEAST_SENSE = 0.02

_STARTS, _MOST_CLUSTERS, _USES_A_CLUSTER = 3, 24, 14
_LEAST_CLUSTER, _LEAST_SEGMENTS = 0.012, 6
_SIZE_BIAS = 0.05
"""A small group must differ more than a large one to stay apart: this much for each factor e."""
_NAME = 0.5
_SHARPNESS = 30


class Hints(NamedTuple):
    """What is known of a word's uses apart from their contexts."""

    sources: Ints
    """Each use's segment; but all uses within one phrase count as one, so that it is no sense."""
    segments: Ints
    names: Mask
    """Whether each use is capitalised."""
    in_names: Mask
    """Whether each is a part of a longer name."""
    frames: Array
    """(uses, sides): what stands next to each."""
    recent: int
    """The uses from this one on are recent."""


def cluster(plain: Floats, sharp: Floats, members: Floats, hints: Hints, shift: float) -> Ints:
    """Each use's sense, numbered from 0 with no gaps, from the `members` of its fine clusters."""
    one = np.zeros(len(sharp), np.int64)
    if len(members) < 2:
        return one
    sizes = members.sum(axis=1)
    centres = members @ sharp / sizes[:, None]
    directions = unit(centres)
    shares = np.minimum(sizes / (_STARTS * len(sharp)), 1)
    if hints.recent < len(sharp):  # a young sense is as large as it is among the recent uses
        recent = members[:, hints.recent :].sum(axis=1) / (len(sharp) - hints.recent)
        shares = np.maximum(shares, recent / (_STARTS + 1))
    groups = average_linkage(directions @ directions.T, shares, LINK_ABOVE + shift, _SIZE_BIAS)
    if not groups.any():
        return one
    # Each cluster is a round Gaussian, and a sense is their sum.
    fit = _SHARPNESS * (sharp @ centres.T - 0.5 * np.einsum("ij,ij->i", centres, centres))
    likelihood = np.exp(fit - fit.max(axis=1, keepdims=True)) * sizes + np.float32(1e-30)
    by_sense = likelihood @ membership(groups).T
    kept = substantial(by_sense.argmax(axis=1), hints, LEAST_SENSE)
    return join_twins(plain, by_sense[:, np.flatnonzero(kept)].argmax(axis=1), TWINS_ABOVE + shift)


def membership(labels: Ints) -> Floats:
    """(labels, uses), 1 where the use has the label."""
    members = np.zeros((labels.max() + 1, len(labels)), np.float32)
    members[labels, np.arange(len(labels))] = 1
    return members


def without_gaps(labels: Ints) -> Ints:
    return np.asarray((np.cumsum(np.bincount(labels) > 0) - 1)[labels])


def substantial(labels: Ints, hints: Hints, share: float, segments: int = _LEAST_SEGMENTS) -> Mask:
    """Which labels have enough uses and segments to be senses. The commonest always has."""
    members = membership(labels)
    kept = _large_enough(members, hints, share)
    kept &= count_distinct(labels, hints.sources, len(members)) >= segments
    kept[members.sum(axis=1).argmax()] = True
    return kept


def join_twins(vectors: Floats, labels: Ints, above: float) -> Ints:
    """Join the two nearest senses, again and again. Labels come out with no gaps."""
    sums = membership(labels) @ vectors
    into = np.arange(len(sums))
    while len(sums) > 1:
        directions = unit(sums)
        cosines = np.triu(directions @ directions.T, 1)
        keep, drop = divmod(int(cosines.argmax()), len(sums))
        if cosines[keep, drop] < above:
            break
        sums[keep], sums[drop] = sums[keep] + sums[drop], 0
        into[into == drop] = keep
    return without_gaps(into[labels])


def overcluster(vectors: Floats, hints: Hints, seeds: Floats, rng: np.random.Generator) -> Floats:
    """(clusters, uses), 1 for a member. Recent uses are clustered once more on their own, so
    that a young sense is not drowned."""
    n, recent = len(vectors), len(vectors) - hints.recent
    points = np.empty((n, vectors.shape[1] + 1), np.float32)
    points[:, :-1], points[:, -1] = vectors, _NAME * (hints.names - 0.5)
    k = min(_MOST_CLUSTERS, max(n // _USES_A_CLUSTER, 2))
    centres = points[rng.permutation(max(n, _STARTS * k))[: _STARTS * k].reshape(_STARTS, k) % n]
    seeds = seeds[: k // 2]
    centres[0, : len(seeds), :-1] = seeds
    members = k_means(points, centres)
    if hints.recent and recent >= _USES_A_CLUSTER:
        k = min(_MOST_CLUSTERS // 2, max(recent // _USES_A_CLUSTER, 2))
        young = points[hints.recent :]
        found = k_means(young, young[rng.permutation(recent)[None, :k]])
        members = np.vstack([members, np.pad(found, ((0, 0), (hints.recent, 0)))])
    kept: Mask = _large_enough(members, hints, _LEAST_CLUSTER) & (members.sum(axis=1) >= 3)
    return members[kept]


def _large_enough(members: Floats, hints: Hints, share: float) -> Mask:
    """By their share of all uses, or twice that of the recent ones."""
    n, recent = members.shape[1], members[:, hints.recent :].sum(axis=1)
    large: Mask = (members.sum(axis=1) >= share * n) | (recent > 2 * share * (n - hints.recent))
    return large


@kernel
def average_linkage(similarity: Array, shares: Array, above: float, size_bias: float) -> Array:
    """Join the two most similar groups while their mean similarity is `above`, a threshold that
    holds where the smaller has a tenth of the `shares`. Spoils its arrays. O(n³), n small."""
    n = len(similarity)
    groups, sizes, leeway = np.arange(n), np.ones(n, np.float32), np.empty(n, np.float32)
    for a in range(n):
        leeway[a] = size_bias * np.log(0.1 / shares[a])
    while True:
        best, keep, drop = above, -1, -1
        for a in range(n):
            if sizes[a]:
                for b in range(a + 1, n):
                    if similarity[a, b] + max(leeway[a], leeway[b]) > best:
                        best, keep, drop = similarity[a, b] + max(leeway[a], leeway[b]), a, b
        if keep < 0:
            break
        for other in range(n):
            mean = sizes[keep] * similarity[keep, other] + sizes[drop] * similarity[drop, other]
            similarity[keep, other] = similarity[other, keep] = mean / (sizes[keep] + sizes[drop])
            similarity[drop, other] = similarity[other, drop] = -9
            groups[other] = keep if groups[other] == drop else groups[other]
        sizes[keep], sizes[drop] = sizes[keep] + sizes[drop], 0
        shares[keep] += shares[drop]
        leeway[keep] = size_bias * np.log(0.1 / shares[keep])
    count = 0
    for first in range(n):
        if sizes[first]:
            for other in range(n):
                groups[other] = count if groups[other] == first else groups[other]
            count += 1
    return groups
