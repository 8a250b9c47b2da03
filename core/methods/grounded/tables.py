"""The classifiers of all words, as flat arrays, and how they score uses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, Packed, bounds_of, kernel
from sensestream.core.model.layout import Arrays
from .regression import WEIGHT_UNIT, Weights, softmax_in_place
from .space import Space
from .vectors import NO_COLLOCATES, SLOT_BIT, Collocates, UseVectors, embed

SENSE = np.dtype([("bias", "<f4"), ("low_fit", "<f4")])
"""A tenth of a sense's uses have a cosine with its centre under `low_fit`."""
_LEAST_WEIGHT = 3
"""A slot with less say than this is not worth its bytes."""

_STORED = ["bounds", "senses", "dense", "dense.scales", "centres", "centres.scales"]
_STORED += ["cue_keys", "cue_gains", "cue_weights"]
"""The names of the bounds and of a WordTable's fields in a model."""


class WordTable(NamedTuple):
    """The classifier of one word, or those of many end to end."""

    senses: Array
    dense: Array
    dense_scales: Floats
    centres: Array
    centre_scales: Floats
    """These five have a row for each sense. See `Packed` for the scales."""
    keys: Array
    gains: Array
    """These two are its `Collocates`."""
    sparse: Array
    """Weights as int8, (collocates, senses), flattened. A word with one sense has none."""

    @classmethod
    def of(
        cls, collocates: Collocates, weights: Weights | None, centres: Floats, low_fits: Floats
    ) -> "WordTable":
        senses, kept = np.zeros(len(centres), SENSE), collocates.keys < SLOT_BIT
        senses["low_fit"] = low_fits
        dense, sparse = 0 * centres, np.empty((len(kept), 0), np.int8)
        if weights is not None:
            dense, senses["bias"] = weights.dense, weights.biases
            sparse = np.clip(np.rint(weights.collocates / WEIGHT_UNIT), -127, 127).astype(np.int8)
            kept |= np.abs(sparse).max(axis=1) >= _LEAST_WEIGHT
        keys, gains = collocates.keys[kept], collocates.gains[kept]
        return cls(
            senses, *Packed.of(dense), *Packed.of(centres), keys, gains, sparse[kept].ravel()
        )


class SenseTables:
    """`bounds[w]` is where word w's senses, collocates and sparse weights start."""

    def __init__(self, space: Space, bounds: Ints, whole: WordTable) -> None:
        self.space, self.bounds, self.whole = space, bounds, whole
        self.centres = Packed(whole.centres, whole.centre_scales)

    @classmethod
    def load(cls, arrays: Arrays) -> "SenseTables":
        bounds, *columns = (arrays[f"grounded.{name}"] for name in _STORED)
        return cls(Space.load(arrays), bounds, WordTable(*columns))

    def parts(self) -> dict[str, Array]:
        stored = zip(_STORED, (self.bounds, *self.whole), strict=True)
        return {f"grounded.{name}": array for name, array in stored}

    @classmethod
    def join(cls, space: Space, words: Mapping[int, WordTable], count: int) -> "SenseTables":
        """The tables of `count` words, of which these rows have senses."""
        no_centres, sizes = np.empty((0, space.width), np.float32), np.zeros((count, 3), np.int64)
        for row, table in words.items():
            sizes[row] = len(table.senses), len(table.keys), len(table.sparse)
        empty = WordTable.of(NO_COLLOCATES, None, no_centres, np.empty(0))
        senses, *columns = zip(empty, *(words[row] for row in sorted(words)), strict=True)
        records = np.frombuffer(b"".join(part.tobytes() for part in senses), SENSE)
        whole = WordTable._make([records, *map(np.concatenate, columns)])
        return cls(space, np.column_stack([bounds_of(column) for column in sizes.T]), whole)

    def of(self, row: int) -> WordTable:
        senses, collocates, weights = map(slice, *self.bounds[row : row + 2].tolist())
        cuts = [senses] * 5 + [collocates] * 2 + [weights]
        return WordTable(*(column[cut] for column, cut in zip(self.whole, cuts, strict=True)))

    def embed(self, stream: Ints, contexts: Array, rows: Ints, own: Ints | int) -> UseVectors:
        ranges = np.column_stack([self.bounds[rows, 1], self.bounds[rows + 1, 1]])
        collocates = Collocates(self.whole.keys, self.whole.gains)
        return embed(self.space, stream, contexts, own, collocates=collocates, ranges=ranges)

    def probabilities(self, uses: UseVectors, rows: Ints) -> tuple[Floats, Ints, Ints]:
        """Use after use, one for each sense of its word; each use's likeliest; and the bounds."""
        starts, sizes = self.bounds[rows], self.bounds[rows + 1, 0] - self.bounds[rows, 0]
        bounds = bounds_of(sizes)
        arrays = (
            self.whole.dense,
            self.whole.dense_scales,
            self.whole.senses["bias"],
            self.whole.sparse,
        )
        return *_score(*uses[:4], starts, bounds, *arrays), bounds

    def fit(self, uses: UseVectors, rows: Ints, labels: Ints) -> Mask:
        """Whether each use lies as near that sense as nine in ten of the sense's own did."""
        senses = self.bounds[rows, 0] + labels
        cosines = np.einsum("ij,ij->i", uses.vectors, self.centres.rows(senses))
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
    sparse: Array,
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
                votes += strengths[at] * sparse[starts[use, 2] + collocates[at] * len(own) + sense]
            own[sense] = biases[row] + scales[row] * product + WEIGHT_UNIT * votes
            best[use] = sense if own[sense] > own[best[use]] else best[use]
        softmax_in_place(own)
    return probabilities, best
