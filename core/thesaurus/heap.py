"""Keeping the best few of many: a heap in two arrays, with its worst entry at `root`.

Of two equal scores the lower id is the better, so what is kept never depends on the order of
arrival.
"""

from typing import Any

from sensestream.core.arrays import Array, kernel


@kernel
def worse(score: float, id: Any, other_score: float, other_id: Any) -> Any:
    return (score < other_score) | ((score == other_score) & (id > other_id))


@kernel
def sink(scores: Array, ids: Array, root: int, size: int, at: int, score: float, id: Any) -> None:
    """Write an entry over place `at`, and move it down until no child is worse. O(log size)."""
    while 2 * at + 1 < size:
        child = 2 * at + 1
        left = root + child
        if child + 1 < size:
            child += worse(scores[left + 1], ids[left + 1], scores[left], ids[left])
        if not worse(scores[root + child], ids[root + child], score, id):
            break
        scores[root + at], ids[root + at] = scores[root + child], ids[root + child]
        at = child
    scores[root + at], ids[root + at] = score, id


@kernel
def heapify(scores: Array, ids: Array, root: int, size: int) -> None:
    for at in range(size // 2 - 1, -1, -1):
        sink(scores, ids, root, size, at, scores[root + at], ids[root + at])
