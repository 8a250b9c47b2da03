"""The senses of the contextual words as a model keeps them, and how they score uses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Packed, bounds_of, unit
from sensestream.core.model.layout import ArrayField, JsonField, Layout

_GROUNDED = 0.25
"""Its part of a use's squared length. Models hold centres of such vectors."""
_SHARPNESS, _SHARED = 20, 0.3


def joined(encoded: Floats, grounded: Floats) -> Floats:
    """One vector for each use, from what the encoder and the store's own text say of it."""
    return np.hstack([(1 - _GROUNDED) ** 0.5 * encoded, _GROUNDED**0.5 * grounded])


class Centres(NamedTuple):
    """Of one word's senses. See `Packed` for the first two."""

    values: Array
    scales: Floats
    offsets: Floats

    @classmethod
    def of(cls, members: Floats, points: Floats) -> "Centres":
        """What all the uses share is partly taken out, or the commonest sense, which is nearest to
        that, would draw the doubtful uses."""
        shared = _SHARED * points.mean(axis=0)
        directions = unit(members @ (points - shared))
        return cls(*Packed.of(directions), -directions @ shared)

    def probabilities(self, points: Floats) -> Floats:
        """(uses, senses): the nearer the centre, the likelier."""
        nearness = points @ Packed(self.values, self.scales).rows(slice(None)).T + self.offsets
        odds = np.exp(_SHARPNESS * nearness)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


class ContextualArrays(Layout):
    """A word's senses are rows in the inventory's order. A grounded word has none."""

    bounds = ArrayField("contextual.bounds")
    values = ArrayField("contextual.centres")
    scales = ArrayField("contextual.centres.scales")
    offsets = ArrayField("contextual.offsets")
    watched = JsonField("contextual.watched", list[str])

    def centres(self, row: int) -> Centres:
        own = slice(*self.bounds[row : row + 2])
        return Centres(self.values[own], self.scales[own], self.offsets[own])

    @classmethod
    def join(cls, words: Mapping[int, Centres], count: int, watched: list[str]) -> dict[str, Array]:
        """Of `count` words, of which these rows are contextual."""
        sizes, ordered = np.zeros(count, np.int64), [words[row] for row in sorted(words)]
        sizes[sorted(words)] = [len(centres.scales) for centres in ordered]
        whole = Centres(
            *(list(map(np.concatenate, zip(*ordered, strict=True))) or np.empty((3, 0)))
        )
        return cls.pack(bounds=bounds_of(sizes), watched=watched, **whole._asdict())
