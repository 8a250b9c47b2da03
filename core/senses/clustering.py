"""Groups one word's uses: many small clusters from several starts, merged into senses."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, kernel
from sensestream.core.senses.factoring import unit
from sensestream.core.senses.vectors import Uses, scale_to

MERGE_ABOVE = {"coarse": 0.15, "default": 0.28, "fine": 0.42}

_SPREAD, _CUE_PRIOR = 0.4, 6
_STARTS, _MOST_CLUSTERS, _USES_A_CLUSTER, _ROUNDS = 3, 20, 12, 10
_LEAST_CLUSTER, _LEAST_SENSE, _LEAST_DOCUMENTS = 0.015, 0.02, 4
_NAME = 0.5
_SHARPNESS = 30
_LOYALTY = 0.15


class Hints(NamedTuple):
    """What is known of a word's uses apart from their contexts."""

    documents: Ints
    names: Array
    """Whether each use is capitalised."""
    recent: int
    """The uses from this one on are recent."""
    seeds: Floats
    """Directions in which the word's ego network expects senses."""
    former: Ints | None = None
    """Each use's sense in the previous model, or -1 if that did not know the use."""


def sharpen(uses: Uses, cue_count: int) -> Floats:
    """Move each use towards the other uses that share its cues. O(cues shown * width).

    The space knows what "phone" goes with in general; this adds what it goes with beside "line".
    """
    mean = uses.vectors.mean(axis=0)
    return _spread(
        uses.vectors, mean, uses.bounds, uses.cues, uses.strengths, cue_count, _SPREAD, _CUE_PRIOR
    )


def cluster(vectors: Floats, hints: Hints, merge_above: float, rng: np.random.Generator) -> Ints:
    """Each use's sense, from 0. O(uses * clusters * width * rounds)."""
    members = _overcluster(vectors, hints, rng)
    sizes = members.sum(axis=1)
    if len(members) < 2:
        return np.zeros(len(vectors), np.int64)
    centres = members @ vectors / sizes[:, None]
    directions = unit(centres)
    similarity = directions @ directions.T
    if hints.former is not None:
        similarity += _LOYALTY * _loyalty(members, hints.former)
    groups = _average_linkage(similarity, merge_above)
    if not groups.any():
        return np.zeros(len(vectors), np.int64)
    # Each cluster is a round Gaussian, and a sense is their sum.
    fit = _SHARPNESS * (vectors @ centres.T - 0.5 * np.einsum("ij,ij->i", centres, centres))
    likelihood = np.exp(fit - fit.max(axis=1, keepdims=True)) * sizes + np.float32(1e-30)
    by_sense = likelihood @ (groups[:, None] == np.arange(groups.max() + 1)).astype(np.float32)
    return by_sense[:, _substantial(by_sense.argmax(axis=1), by_sense.shape[1], hints)].argmax(
        axis=1
    )  # type: ignore[no-any-return]


def _overcluster(vectors: Floats, hints: Hints, rng: np.random.Generator) -> Floats:
    """(clusters, uses), 1 for a member. Recent uses are clustered once more on their own, so
    that a young sense is not drowned."""
    n, recent = len(vectors), len(vectors) - hints.recent
    points = np.zeros((n, vectors.shape[1] + 1), np.float32)
    points[:, :-1], points[:, -1] = vectors, _NAME * (hints.names - 0.5)
    k = min(_MOST_CLUSTERS, max(n // _USES_A_CLUSTER, 2))
    centres = points[np.array([rng.permutation(n)[:k] for _ in range(_STARTS)])]
    seeds = hints.seeds[: k // 2]
    centres[0, : len(seeds), :-1] = seeds
    members = _k_means(points, centres)
    if hints.recent and recent >= _USES_A_CLUSTER:
        k = min(_MOST_CLUSTERS // 2, max(recent // _USES_A_CLUSTER, 2))
        young = points[hints.recent :]
        found = _k_means(young, young[rng.permutation(recent)[None, :k]])
        members = np.vstack([members, np.pad(found, ((0, 0), (hints.recent, 0)))])
    return members[_large_enough(members, hints, _LEAST_CLUSTER) & (members.sum(axis=1) >= 3)]  # type: ignore[no-any-return]


def _large_enough(members: Array, hints: Hints, share: float) -> Array:
    """By their share of all uses, or of the recent ones."""
    everything, recent = members.sum(axis=1), members[:, hints.recent :].sum(axis=1)
    n = members.shape[1]
    return (everything >= share * n) | (recent > 2 * share * (n - hints.recent))  # type: ignore[no-any-return]


def _substantial(labels: Ints, count: int, hints: Hints) -> Array:
    members = labels == np.arange(count)[:, None]
    kept = _large_enough(members, hints, _LEAST_SENSE)
    kept &= count_documents(labels, hints.documents, count) >= _LEAST_DOCUMENTS
    kept[members.sum(axis=1).argmax()] = True
    return kept


def count_documents(labels: Ints, documents: Ints, count: int) -> Ints:
    pairs = np.sort(documents.astype(np.int64) * count + labels)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) != 0] % count, minlength=count)


def _loyalty(members: Floats, former: Ints) -> Floats:
    """From 1 for two clusters that were one sense to -1 for two that were not; 0 if unknown."""
    was = members @ (former[:, None] == np.arange(former.max() + 1)).astype(np.float32)
    was /= members.sum(axis=1, keepdims=True)
    known = was.sum(axis=1)
    return 2 * was @ was.T - np.outer(known, known)  # type: ignore[no-any-return]


def _k_means(points: Floats, centres: Floats) -> Floats:
    """Spherical k-means from each start of (starts, k, width) at once."""
    starts, k, width = centres.shape
    labels, sums = np.full((len(points), starts), -1, np.int32), np.zeros_like(centres)
    centres = unit(centres)
    for _ in range(_ROUNDS):
        scores = (points @ centres.reshape(-1, width).T).reshape(-1, starts, k)
        if _reassign(points, scores, labels, sums, centres) * 100 <= labels.size:
            break
    return (labels.T[:, None] == np.arange(k)[:, None]).reshape(-1, len(points)).astype(np.float32)  # type: ignore[no-any-return]


@kernel
def _reassign(points: Array, scores: Array, labels: Array, sums: Array, centres: Array) -> int:
    moved = 0
    for use in range(len(points)):
        for start in range(len(centres)):
            own, was = scores[use, start], labels[use, start]
            best = max(was, 0)
            top, better = own[best], False
            for cluster in range(len(own)):
                better |= own[cluster] > top
            if better or was < 0:
                for cluster in range(len(own)):
                    best = cluster if own[cluster] > own[best] else best
                for j in range(points.shape[1]):
                    sums[start, best, j] += points[use, j]
                if was >= 0:
                    for j in range(points.shape[1]):
                        sums[start, was, j] -= points[use, j]
                labels[use, start] = best
                moved += 1
    for start in range(len(centres)):
        for cluster in range(centres.shape[1]):
            for j in range(points.shape[1]):
                centres[start, cluster, j] = sums[start, cluster, j]
            scale_to(centres[start, cluster], np.float32(1))
    return moved


@kernel
def _average_linkage(similarity: Array, above: float) -> Array:
    """Join the two most similar groups while their mean similarity is `above`. O(n³), n small."""
    n = len(similarity)
    groups, sizes = np.arange(n), np.ones(n, np.float32)
    while True:
        best, keep, drop = above, -1, -1
        for a in range(n):
            if sizes[a]:
                for b in range(a + 1, n):
                    if similarity[a, b] > best:
                        best, keep, drop = similarity[a, b], a, b
        if keep < 0:
            break
        for other in range(n):
            mean = sizes[keep] * similarity[keep, other] + sizes[drop] * similarity[drop, other]
            similarity[keep, other] = similarity[other, keep] = mean / (sizes[keep] + sizes[drop])
            similarity[drop, other] = similarity[other, drop] = -9
            groups[other] = keep if groups[other] == drop else groups[other]
        sizes[keep], sizes[drop] = sizes[keep] + sizes[drop], 0
    count = 0
    for first in range(n):
        if sizes[first]:
            for other in range(n):
                groups[other] = count if groups[other] == first else groups[other]
            count += 1
    return groups


@kernel
def _spread(
    vectors: Array,
    mean: Array,
    bounds: Array,
    cues: Array,
    strengths: Array,
    cue_count: int,
    spread: float,
    prior: float,
) -> Array:
    width = len(mean)
    sums, totals = np.zeros((cue_count, width), np.float32), np.full(cue_count, prior, np.float32)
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
            total, weight = sums[cues[at]], np.float32(spread) * strengths[at] / totals[cues[at]]
            own += weight * shown[cues[at]]
            for j in range(width):
                sharp[use, j] += weight * total[j]
        for at in range(bounds[use], bounds[use + 1]):
            shown[cues[at]] = 0
        for j in range(width):
            sharp[use, j] -= own * (vectors[use, j] - mean[j])
        scale_to(sharp[use], np.float32(1))
    return sharp
