"""What a lemma goes with: its neighbours in a passage, and the sections of text that hold it."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sensestream.core.arrays import Array, Floats, Ids, Ints, bounds_of, kernel, runs, unit
from .factoring import Matrix

_WINDOW, _SECTION = 5, 1000
_SECTION_WEIGHT, _LEAST_SECTION_WEIGHT = 0.8, 0.4
_AMPLE = 12_000_000
_LARGE = 1_000_000
"""In fewer content words than this, a pair seen once is too much of the evidence to drop."""
_PAIRS_AT_ONCE = 32_000_000


class Text(NamedTuple):
    """The content words of some documents, as rows of the context lemmas or as NO_LEMMA."""

    lemmas: Array
    passages: Ints
    """The size of each, as of each segment."""
    segments: Ints
    ranks: Ids
    """An order for the segments that does not follow their arrival."""

    @property
    def trust(self) -> float:
        """Up to 1, as the noise in its counts falls. Less text bears less fitting."""
        return min(1, math.sqrt((len(self.lemmas) + 1) / _AMPLE))


def lemma_vectors(text: Text, near: Floats, far: Floats) -> Floats:
    """From those of the `cooccurrence`, which tell what a word does, and of the `sections`, which
    tell what it is about."""
    weight = max(_SECTION_WEIGHT * text.trust, _LEAST_SECTION_WEIGHT)
    return np.hstack([unit(near), weight * unit(far)])


def cooccurrence(text: Text, size: int) -> Matrix:
    """A slice of the lemmas at a time, so that only the pairs that are kept pile up."""
    least, bounds = 2 if len(text.lemmas) > _LARGE else 1, bounds_of(text.passages)
    slices = 1 + len(text.lemmas) * _WINDOW // _PAIRS_AT_ONCE
    cuts = size - (size * np.sqrt(np.linspace(1, 0, slices + 1))).astype(np.int64)  # of a triangle
    found = []
    for lowest, highest in pairwise(cuts):
        keys = _pairs(text.lemmas, bounds, size, lowest, highest)
        keys.sort()
        found.append(count_runs(keys, least))
    keys, counts = (np.concatenate(column) for column in zip(*found, strict=True))
    rows, columns = np.divmod(keys, np.uint32(max(size, 1)))
    starts = np.searchsorted(rows, np.arange(size + 1, dtype=np.uint32)).astype(np.int32)
    half = sparse.csr_array((counts, columns.view(np.int32), starts), (size, size))
    return half + half.T


def sections(text: Text, size: int) -> Matrix:
    """(lemmas, sections): the roots of the counts. A long segment is several sections."""
    order = np.argsort(text.ranks, kind="stable")
    starts, lengths = bounds_of(text.segments)[order], text.segments[order]
    parts = -(-lengths // _SECTION)
    steps = runs(np.zeros_like(parts), parts)
    starts, lengths, parts = np.repeat([starts, lengths, parts], parts, axis=1)
    starts, ends = (starts + lengths * (steps + end) // parts for end in (0, 1))
    counts, lemmas, bounds = _count_sections(text.lemmas, starts, ends, size)
    return sparse.csr_array((np.sqrt(counts), lemmas, bounds), (len(steps), size)).T


@kernel
def _count_sections(
    lemmas: Array, starts: Array, ends: Array, size: int
) -> tuple[Array, Array, Array]:
    counts, listed = np.zeros(len(lemmas), np.float32), np.empty(len(lemmas), np.int32)
    bounds, places, total = np.zeros(len(starts) + 1, np.int32), np.full(size, -1), 0
    for section in range(len(starts)):
        for lemma in lemmas[starts[section] : ends[section]]:
            if lemma < size:
                if places[lemma] < bounds[section]:
                    places[lemma], listed[total] = total, lemma
                    total += 1
                counts[places[lemma]] += 1
        bounds[section + 1] = total
    return counts[:total], listed[:total], bounds


@kernel
def _pairs(lemmas: Array, bounds: Array, size: int, lowest: int, highest: int) -> Array:
    # Pages that are not written take no memory.
    keys, count = np.empty(len(lemmas) * _WINDOW + 1, np.uint32), 0
    for passage in range(len(bounds) - 1):
        own = lemmas[bounds[passage] : bounds[passage + 1]]
        for i in range(len(own)):
            for other in own[i + 1 : i + _WINDOW + 1]:
                low, high = min(own[i], other), max(own[i], other)
                keys[count] = low * size + high
                count += (lowest <= low) & (low < highest) & (low < high) & (high < size)
    return keys[:count]


@kernel
def count_runs(keys: Array, least: int) -> tuple[Array, Array]:
    """The sorted keys that come `least` times or more, and their counts."""
    distinct = np.empty(len(keys) // least, keys.dtype)
    counts = np.empty(len(keys) // least, np.float32)
    size = start = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or keys[end] != keys[start]:
            if end - start >= least:
                distinct[size], counts[size] = keys[start], end - start
                size += 1
            start = end
    return distinct[:size].copy(), counts[:size].copy()
