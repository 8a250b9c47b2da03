"""A word's neighbours fall into groups, one a sense (Panchenko et al. 2016, section 3)."""

import numpy as np

from sensestream.core.arrays import Floats, Ints, kernel
from .similarity import Thesaurus
from .whispers import Graph, chinese_whispers


def ego_network(thesaurus: Thesaurus, word: int, *, size: int, connectivity: int) -> Graph:
    """Link each of the word's `size` nearest to those of them among its own `connectivity` nearest.

    Node i is the i-th neighbour. The word itself is left out: it is similar to all its senses and
    would join them. O(size * (size + connectivity)).
    """
    nodes, _ = thesaurus.entry(word, size)
    return Graph(*_link(*thesaurus, nodes, connectivity))


def ego_clusters(
    thesaurus: Thesaurus, word: int, *, size: int, connectivity: int, seed: int
) -> Ints:
    """The cluster of each of the word's `size` nearest neighbours; cluster 0 is the largest."""
    graph = ego_network(thesaurus, word, size=size, connectivity=connectivity)
    return chinese_whispers(graph, seed=seed)


@kernel
def _link(
    entries: Ints, neighbours: Ints, scores: Floats, nodes: Ints, connectivity: int
) -> tuple[Ints, Ints, Floats]:
    size = len(nodes)
    # Places count from 1. Words outside the network land in row and column 0, which saves a branch.
    places = np.zeros(len(entries), np.uint32)
    for i in range(size):
        places[nodes[i]] = i + 1
    links = np.zeros((size + 1, size + 1), np.float32)
    for i in range(size):
        start = entries[nodes[i]]
        end = min(start + connectivity, entries[nodes[i] + 1])
        near, similarity = neighbours[start:end], scores[start:end]
        for k in range(len(near)):
            links[i + 1, places[np.uint32(near[k])]] = similarity[k]
    bounds, count = np.zeros(size + 1, np.int64), 0
    targets, weights = np.empty(size * size, np.uint32), np.empty(size * size, np.float32)
    for i in range(size):
        for j in range(size):
            weight = max(links[i + 1, j + 1], links[j + 1, i + 1])
            targets[count], weights[count] = j, weight
            count += weight > 0
        bounds[i + 1] = count
    return bounds, targets[:count], weights[:count]
