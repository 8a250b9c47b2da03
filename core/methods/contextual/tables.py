"""The senses of the contextual words as a model keeps them, and how they score uses."""

from collections.abc import Mapping

import numpy as np

from sensestream.core.arrays import Array, Floats, Packed, bounds_of
from sensestream.core.model.layout import ArrayField, JsonField, Layout

_GROUNDED = 0.25
"""Its part of a use's squared length. Models hold centres of such vectors."""
_SHARPNESS = 20


def joined(encoded: Floats, grounded: Floats) -> Floats:
    """One vector for each use, from what the encoder and the store's own text say of it."""
    return np.hstack([(1 - _GROUNDED) ** 0.5 * encoded, _GROUNDED**0.5 * grounded])


def probabilities(points: Floats, centres: Packed) -> Floats:
    """(uses, senses): the nearer the centre, the likelier."""
    odds = np.exp(_SHARPNESS * points @ centres.rows(slice(None)).T)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class ContextualArrays(Layout):
    """A word's senses are rows in the inventory's order. A grounded word has none."""

    bounds = ArrayField("contextual.bounds")
    values = ArrayField("contextual.centres")
    scales = ArrayField("contextual.centres.scales")
    watched = JsonField("contextual.watched", list[str])

    def centres(self, row: int) -> Packed:
        own = slice(*self.bounds[row : row + 2])
        return Packed(self.values[own], self.scales[own])

    @classmethod
    def join(cls, words: Mapping[int, Packed], count: int, watched: list[str]) -> dict[str, Array]:
        """Of `count` words, of which these rows are contextual."""
        sizes, ordered = np.zeros(count, np.int64), [words[row] for row in sorted(words)]
        sizes[sorted(words)] = [len(centres.scales) for centres in ordered]
        values, scales = list(map(np.concatenate, zip(*ordered, strict=True))) or np.empty((2, 0))
        return cls.pack(bounds=bounds_of(sizes), values=values, scales=scales, watched=watched)
