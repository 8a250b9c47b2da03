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
    """A cluster a node, numbered by falling size, then by first node. O(edges) a round.

    The order of the nodes and the winner of a tie are drawn at random.
    """
    labels = np.arange(len(graph.bounds) - 1, dtype=np.uint32)
    _whisper(*graph, seed & 0xFFFFFFFF, labels)
    sizes = np.bincount(labels, minlength=len(labels))
    first = np.full(len(labels), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    numbers = np.empty(len(labels), np.int32)
    numbers[np.lexsort((first, -sizes))] = np.arange(len(labels))
    return numbers[labels]


@kernel
def _draw(state: int, choices: int) -> tuple[int, int]:
    """The next state of a linear congruential generator, and a number below `choices`."""
    state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
    return state, (state * choices) >> 32


@kernel
def _whisper(bounds: Ints, targets: Ints, weights: Floats, state: int, labels: Ints) -> None:
    size = len(labels)
    order, leaders = labels.copy(), labels.copy()
    votes, stale = np.zeros(size), np.ones(size, np.bool_)
    for _ in range(MAX_ROUNDS):
        for i in range(size - 1, 0, -1):
            state, j = _draw(state, i + 1)
            order[i], order[j] = order[j], order[i]
        changed = False
        for node in order:
            if not stale[node]:  # its last vote was clear, and no neighbour has changed since
                continue
            near = targets[bounds[node] : bounds[node + 1]]
            pull = weights[bounds[node] : bounds[node + 1]]
            for i in range(len(near)):
                votes[labels[near[i]]] += pull[i]
            ties, most = 0, 0.0
            for other in near:
                label = labels[other]
                if votes[label] > most:
                    ties, most = 0, votes[label]
                if votes[label] == most:
                    leaders[ties] = label
                    ties += 1
                votes[label] = 0
            stale[node] = ties > 1
            best = leaders[0] if ties else labels[node]
            if ties > 1:
                state, drawn = _draw(state, ties)
                best = leaders[drawn]
            if best != labels[node]:
                labels[node], changed = best, True
                for other in near:
                    stale[other] = True
        if not changed:
            break
