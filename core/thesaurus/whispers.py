"""Chinese Whispers (Biemann 2006): each node takes the label that its neighbours weigh most."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Floats, Ints, kernel

MAX_ROUNDS = 20


class Graph(NamedTuple):
    """Node i is linked to the `targets` at bounds[i]:bounds[i + 1], and they to it.

    Weights are positive.
    """

    bounds: Ints
    targets: Ints
    weights: Floats


def chinese_whispers(graph: Graph, *, seed: int) -> Ints:
    """A cluster a node, numbered by falling size, then by first node. O(edges) a round."""
    labels = np.arange(len(graph.bounds) - 1, dtype=np.uint32)
    _whisper(*graph, seed & 0xFFFFFFFF, labels)
    sizes = np.bincount(labels, minlength=len(labels))
    first = np.full(len(labels), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    numbers = np.empty(len(labels), np.int32)
    numbers[np.lexsort((first, -sizes))] = np.arange(len(labels))
    return numbers[labels]


@kernel
def _whisper(bounds: Ints, targets: Ints, weights: Floats, state: int, labels: Ints) -> None:
    size = len(labels)
    order, votes, stale = labels.copy(), np.zeros(size), np.ones(size, np.bool_)
    for _ in range(MAX_ROUNDS):
        for i in range(size - 1, 0, -1):
            state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
            j = (state * (i + 1)) >> 32
            order[i], order[j] = order[j], order[i]
        changed = False
        for node in order:
            if not stale[node]:  # no neighbour has changed since its last vote
                continue
            stale[node] = False
            near = targets[bounds[node] : bounds[node + 1]]
            pull = weights[bounds[node] : bounds[node + 1]]
            for i in range(len(near)):
                votes[labels[near[i]]] += pull[i]
            best = labels[node]  # a tie keeps the present label, so the rounds come to an end
            most = votes[best]
            for other in near:
                if votes[labels[other]] > most:
                    best, most = labels[other], votes[labels[other]]
                votes[labels[other]] = 0
            if best != labels[node]:
                labels[node], changed = best, True
                for other in near:
                    stale[other] = True
        if not changed:
            break
