"""The classifiers of all words, as flat arrays, and how they score uses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, bounds_of, kernel, unit
from sensestream.core.methods.grounded.regression import CUE_UNIT, Weights, softmax
from sensestream.core.methods.grounded.space import Packed, Space
from sensestream.core.methods.grounded.vectors import NO_CUES, SLOT_BIT, Cues, Uses, describe
from sensestream.core.model.layout import Arrays

SENSE = np.dtype([("bias", "<f4"), ("low_fit", "<f4")])
"""A tenth of a sense's uses have a cosine with its centre under `low_fit`."""
_LEAST_WEIGHT = 3
"""A slot with less say than this is not worth its bytes."""


class WordTable(NamedTuple):
    """One word's part of the tables. A word with one sense has no cue weights."""

    cues: Cues
    cue_weights: Array
    """int8, (cues, senses), flattened"""
    dense: Packed
    centres: Packed
    senses: Array

    @classmethod
    def of(
        cls, cues: Cues, weights: Weights | None, centres: Floats, low_fits: Floats
    ) -> "WordTable":
        senses = np.zeros(len(centres), SENSE)
        senses["low_fit"] = low_fits
        is_lemma = cues.keys < SLOT_BIT
        if weights is None:
            cues = Cues(cues.keys[is_lemma], cues.gains[is_lemma])
            return cls(
                cues, np.empty(0, np.int8), Packed.of(0 * centres), Packed.of(centres), senses
            )
        senses["bias"] = weights.biases
        cue_weights = np.clip(np.rint(weights.cues / CUE_UNIT), -127, 127).astype(np.int8)
        kept = is_lemma | (np.abs(cue_weights).max(axis=1) >= _LEAST_WEIGHT)
        cues, cue_weights = Cues(cues.keys[kept], cues.gains[kept]), cue_weights[kept]
        return cls(cues, cue_weights.ravel(), Packed.of(weights.dense), Packed.of(centres), senses)


class Tables:
    """Word w's senses, cues and cue weights start at `bounds[w]`, in those three columns."""

    def __init__(self, space: Space, bounds: Ints, whole: WordTable) -> None:
        self.space, self.bounds, self.whole = space, bounds, whole

    @classmethod
    def load(cls, arrays: Arrays) -> "Tables":
        whole = WordTable(
            Cues(arrays["grounded.cue_keys"], arrays["grounded.cue_gains"]),
            arrays["grounded.cue_weights"],
            Packed.load(arrays, "grounded.dense"),
            Packed.load(arrays, "grounded.centres"),
            arrays["grounded.senses"],
        )
        return cls(Space.load(arrays), arrays["grounded.bounds"], whole)

    @classmethod
    def join(cls, space: Space, words: Mapping[int, WordTable], count: int) -> "Tables":
        """The tables of `count` words, of which these rows have senses."""
        rows = sorted(words)
        empty = WordTable.of(NO_CUES, None, np.empty((0, space.width), np.float32), np.empty(0))
        tables = [empty, *(words[row] for row in rows)]
        sizes = np.zeros((count, 3), np.int64)
        sizes[rows] = np.reshape(
            [(len(t.senses), len(t.cues.keys), len(t.cue_weights)) for t in tables[1:]], (-1, 3)
        )
        cues, weights, dense, centres, senses = zip(*tables, strict=True)

        def joined(pairs: tuple[tuple[Array, Array], ...]) -> list[Array]:
            return [np.concatenate(column) for column in zip(*pairs, strict=True)]

        whole = WordTable(
            Cues(*joined(cues)),
            np.concatenate(weights),
            Packed(*joined(dense)),
            Packed(*joined(centres)),
            np.frombuffer(b"".join(part.tobytes() for part in senses), SENSE),
        )
        return cls(space, np.column_stack([bounds_of(column) for column in sizes.T]), whole)

    def parts(self) -> dict[str, Array]:
        return {
            "grounded.bounds": self.bounds,
            "grounded.cue_keys": self.whole.cues.keys,
            "grounded.cue_gains": self.whole.cues.gains,
            "grounded.cue_weights": self.whole.cue_weights,
            **self.whole.dense.parts("grounded.dense"),
            **self.whole.centres.parts("grounded.centres"),
            "grounded.senses": self.whole.senses,
        }

    def centres(self) -> Floats:
        """A unit vector for each sense of each word."""
        return unit(self.whole.centres.values.astype(np.float32))

    def of(self, row: int) -> WordTable:
        senses, cues, weights = map(slice, *self.bounds[row : row + 2].tolist())
        whole = self.whole
        return WordTable(
            Cues(whole.cues.keys[cues], whole.cues.gains[cues]),
            whole.cue_weights[weights],
            Packed(whole.dense.values[senses], whole.dense.scales[senses]),
            Packed(whole.centres.values[senses], whole.centres.scales[senses]),
            whole.senses[senses],
        )

    def describe(self, stream: Ints, contexts: Array, rows: Ints, own: Ints | int) -> Uses:
        ranges = np.column_stack([self.bounds[rows, 1], self.bounds[rows + 1, 1]])
        return describe(self.space, stream, contexts, own, cues=self.whole.cues, cue_ranges=ranges)

    def probabilities(self, uses: Uses, rows: Ints) -> tuple[Floats, Ints, Ints]:
        """Use after use, one for each sense of its word; each use's likeliest; and the bounds."""
        starts, sizes = self.bounds[rows], self.bounds[rows + 1, 0] - self.bounds[rows, 0]
        bounds = bounds_of(sizes)
        arrays = *self.whole.dense, self.whole.senses["bias"], self.whole.cue_weights
        return *_score(*uses[:4], starts, bounds, *arrays), bounds

    def fit(self, uses: Uses, rows: Ints, labels: Ints) -> Mask:
        """Whether each use lies as near that sense as nine in ten of the sense's own did."""
        senses = self.bounds[rows, 0] + labels
        cosines = np.einsum("ij,ij->i", uses.vectors, self.whole.centres.rows(senses))
        near: Mask = cosines >= self.whole.senses["low_fit"][senses]
        return near


@kernel
def _score(
    vectors: Array,
    cue_bounds: Array,
    cues: Array,
    strengths: Array,
    starts: Array,
    bounds: Array,
    dense: Array,
    scales: Array,
    biases: Array,
    cue_weights: Array,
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
            for at in range(cue_bounds[use], cue_bounds[use + 1]):
                votes += strengths[at] * cue_weights[starts[use, 2] + cues[at] * len(own) + sense]
            own[sense] = biases[row] + scales[row] * product + CUE_UNIT * votes
            best[use] = sense if own[sense] > own[best[use]] else best[use]
        softmax(own)
    return probabilities, best
