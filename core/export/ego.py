"""A word's ego network, laid out for drawing: its neighbours, their links and their senses."""

import numpy as np
from msgspec import Struct

from sensestream.core.arrays import Floats, Ints, find
from sensestream.core.messages import Pos
from sensestream.core.model.inventory import Inventory
from sensestream.core.usage.messages import SenseName
from .layout import lay_out

_LINKS, _AGREEMENT = 4, 0.4


class Node(Struct):
    """A neighbour. `x` and `y` are its centre, from 0 to 1, for a canvas of 3 by 2."""

    word: str
    score: float
    """Its similarity to the word in the thesaurus; 0 if only a sense is related to it."""
    sense: str | None
    x: float
    y: float


class Edge(Struct):
    source: int
    target: int
    """Both are indexes into the nodes."""
    weight: float


class EgoNetwork(Struct):
    """The word itself is no node: it is similar to them all."""

    word: str
    senses: list[SenseName]
    nodes: list[Node]
    edges: list[Edge]


def draw_ego_network(
    inventory: Inventory, word: str, *, size: int = 48, pos: Pos | None = None
) -> EgoNetwork:
    """The senses' related words, then the nearest neighbours, `size` in all. O(size²).

    A neighbour that no sense lists takes the sense that much of its links' weight leads to.
    """
    name = inventory.senses(word, pos)[0].word
    senses, row = inventory.senses_of(name), inventory.row(name)
    scores = {neighbour.word: neighbour.score for neighbour in inventory.neighbours(row)}
    by_rank = sorted(
        (rank, index, related.word)
        for index, sense in enumerate(senses)
        for rank, related in enumerate(sense.related)
    )
    given = {word: index for _, index, word in reversed(by_rank[: 3 * size // 4])}
    rows = {word: inventory.row(word) for word in [*reversed(given), *list(scores)[:size]]}
    words = [word for word, own in rows.items() if own not in (-1, row)][:size]
    weights = _links(inventory, np.array([rows[word] for word in words], np.int64))
    labels = _spread(weights, np.array([given.get(word, -1) for word in words], np.int64))
    places = lay_out(weights, labels, np.array([len(word) for word in words])).round(4).tolist()
    nodes = [
        Node(word, scores.get(word, 0.0), senses[label].sense if label >= 0 else None, x, y)
        for word, label, (x, y) in zip(words, labels.tolist(), places, strict=True)
    ]
    linked = np.argwhere(np.triu(weights)).tolist()
    edges = [Edge(a, b, round(float(weights[a, b]), 3)) for a, b in linked]
    return EgoNetwork(name, [SenseName(s.sense, s.label) for s in senses], nodes, edges)


def _links(inventory: Inventory, rows: Ints) -> Floats:
    """Each word is linked to the few among `rows` that are nearest to it."""
    order = np.argsort(rows)
    weights, known = np.zeros((len(rows), len(rows))), rows[order]
    for node, row in enumerate(rows.tolist()):
        neighbours, scores = inventory.thesaurus_entry(row)
        places = find(known, neighbours)
        nearest = np.flatnonzero(places >= 0)[:_LINKS]
        weights[node, order[places[nearest]]] = scores[nearest]
    np.fill_diagonal(weights, 0)
    return np.maximum(weights, weights.T)


def _spread(weights: Floats, labels: Ints) -> Ints:
    votes = weights @ (labels[:, None] == np.arange(labels.max(initial=0) + 1))
    clear = votes.max(axis=1) > _AGREEMENT * weights.sum(axis=1)
    return np.where((labels < 0) & clear, votes.argmax(axis=1), labels)
