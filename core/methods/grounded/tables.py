"""The classifiers of all words, as flat arrays, and how they score uses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, bounds_of, kernel, unit
from sensestream.core.methods.grounded.regression import WEIGHT_UNIT, Weights, softmax_in_place
from sensestream.core.methods.grounded.space import Packed, Space
from sensestream.core.methods.grounded.vectors import (
    NO_COLLOCATES,
    SLOT_BIT,
    Collocates,
    UseVectors,
    embed,
)
from sensestream.core.model.layout import Arrays

SENSE = np.dtype([("bias", "<f4"), ("low_fit", "<f4")])
"""A tenth of a sense's uses have a cosine with its centre under `low_fit`."""
_LEAST_WEIGHT = 3
"""A slot with less say than this is not worth its bytes."""


class WordTable(NamedTuple):
    """One word's part of the tables. A word with one sense has no sparse weights."""

    collocates: Collocates
    sparse_weights: Array
    """int8, (collocates, senses), flattened"""
    dense: Packed
    centres: Packed
    senses: Array

    @classmethod
    def of(
        cls, collocates: Collocates, weights: Weights | None, centres: Floats, low_fits: Floats
    ) -> "WordTable":
        senses = np.zeros(len(centres), SENSE)
        senses["low_fit"] = low_fits
        is_lemma = collocates.keys < SLOT_BIT
        if weights is None:
            collocates = Collocates(collocates.keys[is_lemma], collocates.gains[is_lemma])
            return cls(
                collocates, np.empty(0, np.int8), Packed.of(0 * centres), Packed.of(centres), senses
            )
        senses["bias"] = weights.biases
        sparse_weights = np.clip(np.rint(weights.collocates / WEIGHT_UNIT), -127, 127).astype(
            np.int8
        )
        kept = is_lemma | (np.abs(sparse_weights).max(axis=1) >= _LEAST_WEIGHT)
        collocates, sparse_weights = (
            Collocates(collocates.keys[kept], collocates.gains[kept]),
            sparse_weights[kept],
        )
        return cls(
            collocates, sparse_weights.ravel(), Packed.of(weights.dense), Packed.of(centres), senses
        )


class SenseTables:
    """Word w's senses, collocates and sparse weights start at `bounds[w]`, in those three columns."""

    def __init__(self, space: Space, bounds: Ints, whole: WordTable) -> None:
        self.space, self.bounds, self.whole = space, bounds, whole

    @classmethod
    def load(cls, arrays: Arrays) -> "SenseTables":
        whole = WordTable(
            Collocates(arrays["grounded.cue_keys"], arrays["grounded.cue_gains"]),
            arrays["grounded.cue_weights"],
            Packed.load(arrays, "grounded.dense"),
            Packed.load(arrays, "grounded.centres"),
            arrays["grounded.senses"],
        )
        return cls(Space.load(arrays), arrays["grounded.bounds"], whole)

    @classmethod
    def join(cls, space: Space, words: Mapping[int, WordTable], count: int) -> "SenseTables":
        """The tables of `count` words, of which these rows have senses."""
        rows = sorted(words)
        empty = WordTable.of(
            NO_COLLOCATES, None, np.empty((0, space.width), np.float32), np.empty(0)
        )
        tables = [empty, *(words[row] for row in rows)]
        sizes = np.zeros((count, 3), np.int64)
        sizes[rows] = np.reshape(
            [(len(t.senses), len(t.collocates.keys), len(t.sparse_weights)) for t in tables[1:]],
            (-1, 3),
        )
        collocates, weights, dense, centres, senses = zip(*tables, strict=True)

        def joined(pairs: tuple[tuple[Array, Array], ...]) -> list[Array]:
            return [np.concatenate(column) for column in zip(*pairs, strict=True)]

        whole = WordTable(
            Collocates(*joined(collocates)),
            np.concatenate(weights),
            Packed(*joined(dense)),
            Packed(*joined(centres)),
            np.frombuffer(b"".join(part.tobytes() for part in senses), SENSE),
        )
        return cls(space, np.column_stack([bounds_of(column) for column in sizes.T]), whole)

    def parts(self) -> dict[str, Array]:
        return {
            "grounded.bounds": self.bounds,
            "grounded.cue_keys": self.whole.collocates.keys,
            "grounded.cue_gains": self.whole.collocates.gains,
            "grounded.cue_weights": self.whole.sparse_weights,
            **self.whole.dense.parts("grounded.dense"),
            **self.whole.centres.parts("grounded.centres"),
            "grounded.senses": self.whole.senses,
        }

    def centres(self) -> Floats:
        """A unit vector for each sense of each word."""
        return unit(self.whole.centres.values.astype(np.float32))

    def of(self, row: int) -> WordTable:
        senses, collocates, weights = map(slice, *self.bounds[row : row + 2].tolist())
        whole = self.whole
        return WordTable(
            Collocates(whole.collocates.keys[collocates], whole.collocates.gains[collocates]),
            whole.sparse_weights[weights],
            Packed(whole.dense.values[senses], whole.dense.scales[senses]),
            Packed(whole.centres.values[senses], whole.centres.scales[senses]),
            whole.senses[senses],
        )

    def embed(self, stream: Ints, contexts: Array, rows: Ints, own: Ints | int) -> UseVectors:
        ranges = np.column_stack([self.bounds[rows, 1], self.bounds[rows + 1, 1]])
        return embed(
            self.space, stream, contexts, own, collocates=self.whole.collocates, ranges=ranges
        )

    def probabilities(self, uses: UseVectors, rows: Ints) -> tuple[Floats, Ints, Ints]:
        """Use after use, one for each sense of its word; each use's likeliest; and the bounds."""
        starts, sizes = self.bounds[rows], self.bounds[rows + 1, 0] - self.bounds[rows, 0]
        bounds = bounds_of(sizes)
        arrays = *self.whole.dense, self.whole.senses["bias"], self.whole.sparse_weights
        return *_score(*uses[:4], starts, bounds, *arrays), bounds

    def fit(self, uses: UseVectors, rows: Ints, labels: Ints) -> Mask:
        """Whether each use lies as near that sense as nine in ten of the sense's own did."""
        senses = self.bounds[rows, 0] + labels
        cosines = np.einsum("ij,ij->i", uses.vectors, self.whole.centres.rows(senses))
        near: Mask = cosines >= self.whole.senses["low_fit"][senses]
        return near


@kernel
def _score(
    vectors: Array,
    shown_bounds: Array,
    collocates: Array,
    strengths: Array,
    starts: Array,
    bounds: Array,
    dense: Array,
    scales: Array,
    biases: Array,
    sparse_weights: Array,
) -> tuple[Array, Array]:
    probabilities, best = np.ones(bounds[-1], np.float32), np.zeros(len(vectors), np.int64)
    for use in range(len(vectors)):
        own = probabilities[bounds[use] : bounds[use + 1]]
        if len(own) < 2:
            continue
        for sense in range(len(own)):
            row, product, votes = starts[use, 0] + sense, np.float32(0), np.float32(0)
            for j in range(vectors.shape[1]):
                product += np.float32(dense[row, j]) * vectors[use, j]
            for at in range(shown_bounds[use], shown_bounds[use + 1]):
                votes += (
                    strengths[at]
                    * sparse_weights[starts[use, 2] + collocates[at] * len(own) + sense]
                )
            own[sense] = biases[row] + scales[row] * product + WEIGHT_UNIT * votes
            best[use] = sense if own[sense] > own[best[use]] else best[use]
        softmax_in_place(own)
    return probabilities, best
