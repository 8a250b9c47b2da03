"""Spherical k-means, from several starts at once."""

import numpy as np

from sensestream.core.arrays import Array, Floats, kernel, unit
from .vectors import scale_to

_ROUNDS = 10


def k_means(points: Floats, centres: Floats) -> Floats:
    """From centres of shape (starts, k, width) to (starts * k, points), 1 for a member."""
    starts, k, width = centres.shape
    labels, sums = np.full((len(points), starts), -1, np.int32), np.zeros_like(centres)
    centres = unit(centres)
    for _ in range(_ROUNDS):
        scores = (points @ centres.reshape(-1, width).T).reshape(-1, starts, k)
        if _reassign(points, scores, labels, sums, centres) * 100 <= labels.size:
            break
    members = np.zeros((starts * k, len(points)), np.float32)
    members[labels + k * np.arange(starts), np.arange(len(points))[:, None]] = 1
    return members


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
