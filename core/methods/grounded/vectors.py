"""A use as numbers: one dense vector, and the collocates of its own word that it shows.

A word's collocates are the lemmas and slots seen with it several times. A lemma weighs more the
more it is drawn to the word, so that "autumn" counts for more than "army" beside "spring".
"""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, frozen, kernel
from .contexts import NO_LEMMA, REACH, SLOTS, as_stream
from .space import Space

COLLOCATE_REACH = 12
"""Content words each side that can be collocates."""
SLOT_BIT = np.uint32(2**31)
"""A collocate's key is a lemma's row in the space, or a slot's id with this bit set."""

_LEAST_USES = 3
_ATTRACTION = 0.65
_BY_DISTANCE = frozen((np.arange(1, REACH + 1) ** -0.5).astype(np.float32))


class Collocates(NamedTuple):
    """Of one word, sorted by key; or of many, one after another."""

    keys: Array
    gains: Array
    """A lemma's weight, in eighths."""


NO_COLLOCATES = Collocates(np.empty(0, np.uint32), np.empty(0, np.uint8))


class UseVectors(NamedTuple):
    """Use u shows the collocates `collocates[bounds[u]:bounds[u + 1]]`, so strongly."""

    vectors: Floats
    """Of unit length, or zero where nothing in the context is known."""
    bounds: Ints
    collocates: Ints
    strengths: Floats
    places: Ints
    """Where each collocate stands: its place in the stream, or -1 less its slot's column."""


def find_collocates(space: Space, stream: Ints, contexts: Array, own: int) -> Collocates:
    """Those of one word, from its uses. `own` is the row of its own lemma, which is left out."""
    slots = np.ascontiguousarray(contexts["slots"])
    keys = _list_keys(as_stream(stream), _windows(contexts), slots, own)
    keys, counts = np.unique(keys, return_counts=True)
    lemmas = int(np.searchsorted(keys, SLOT_BIT))
    expected = counts[:lemmas].sum() * space.lemma_shares[keys[:lemmas]]
    gains = np.ones(len(keys))
    gains[:lemmas] = ((counts[:lemmas] + 1) / (expected + 1)) ** _ATTRACTION
    kept = counts >= _LEAST_USES
    return Collocates(keys[kept], np.clip(np.rint(8 * gains[kept]), 1, 255).astype(np.uint8))


def embed(
    space: Space,
    stream: Ints,
    contexts: Array,
    own: Ints | int,
    *,
    collocates: Collocates = NO_COLLOCATES,
    ranges: Ints | None = None,
    apart: bool = False,
) -> UseVectors:
    """`stream` holds rows of the space's lemmas. Use u's word has the lemma `own[u]` and the
    collocates in `ranges[u]`, by default all of them. O(uses * context * width).

    `apart` gives each use's lemmas' sum and slots' sum as they are, (uses, 2, width).
    """
    words = np.empty((len(contexts), 3), np.int64)
    words[:, 0], words[:, 1:] = own, (0, len(collocates.keys)) if ranges is None else ranges
    slots = np.ascontiguousarray(contexts["slots"])
    surroundings = as_stream(stream), _windows(contexts), slots, space.slot_index.find(slots)
    keys, gains = map(frozen, collocates)
    sums, *shown = _sum_up(*surroundings, words, keys, gains, *space.lemmas, *space.slots)
    return UseVectors(sums if apart else _join(sums, space.balance, space.centre), *shown)


def _windows(contexts: Array) -> Ints:
    """(uses, side, 2): where each side's nearest word is in the stream, and how many there are."""
    windows = np.empty((len(contexts), 2, 2), np.int64)
    windows[:, 0, 0], windows[:, 1, 0] = contexts["left"] - 1, contexts["left"] + contexts["width"]
    windows[:, 0, 1], windows[:, 1, 1] = contexts["before"], contexts["after"]
    return windows


@kernel
def _list_keys(stream: Array, windows: Array, slots: Array, own: int) -> Array:
    """Every use's near lemmas and slots, each once a use."""
    keys, count = np.empty(len(slots) * (2 * COLLOCATE_REACH + SLOTS), np.uint32), 0
    last_use = np.zeros(NO_LEMMA + 1, np.uint16)
    for use in range(len(slots)):
        last_use[NO_LEMMA] = last_use[own] = use + 1
        for side in range(2):
            for distance in range(min(COLLOCATE_REACH, windows[use, side, 1])):
                lemma = stream[windows[use, side, 0] + (distance if side else -distance)]
                keys[count] = lemma
                count += last_use[lemma] <= use
                last_use[lemma] = use + 1
        for column in range(SLOTS):
            keys[count] = slots[use, column] | SLOT_BIT
            count += slots[use, column] != 0
    return keys[:count]


@kernel
def _search(keys: Array, start: int, end: int, wanted: Array, count: int, found: Array) -> None:
    """Binary searches in step with one another, so that their memory reads overlap."""
    for i in range(count):
        found[i] = start
    size = end - start
    while size > 1:
        half = size >> 1
        for i in range(count):
            found[i] += half * (keys[np.uint64(found[i] + half - 1)] < wanted[i])
        size -= half
    for i in range(count):
        found[i] = found[i] if size and keys[np.uint64(found[i])] == wanted[i] else -1


@kernel
def _sum_up(
    stream: Array,
    windows: Array,
    slots: Array,
    slot_rows: Array,
    words: Array,
    keys: Array,
    gains: Array,
    lemma_values: Array,
    lemma_scales: Array,
    slot_values: Array,
    slot_scales: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    n, most, shown = len(slots), 2 * REACH + SLOTS, 0
    sums, bounds = np.zeros((n, 2, lemma_values.shape[1]), np.float32), np.zeros(n + 1, np.int64)
    collocates = np.empty((2, n * (2 * COLLOCATE_REACH + SLOTS) + 1), np.int32)
    strengths = np.empty(collocates.shape[1], np.float32)
    wanted, weights = np.empty(most, np.uint32), np.empty(most, np.float32)
    found, places = np.empty(most, np.int64), np.empty(most, np.int64)
    rows = np.empty(most, np.int64)
    for use in range(n):
        lemmas = 0
        for side in range(2):
            for distance in range(windows[use, side, 1]):
                places[lemmas] = windows[use, side, 0] + (distance if side else -distance)
                wanted[lemmas] = rows[lemmas] = stream[places[lemmas]]
                weights[lemmas] = _BY_DISTANCE[distance]
                lemmas += (rows[lemmas] != NO_LEMMA) & (rows[lemmas] != words[use, 0])
        count = lemmas
        for column in range(SLOTS):
            wanted[count], rows[count] = slots[use, column] | SLOT_BIT, slot_rows[use, column]
            places[count], weights[count] = -1 - column, 1
            count += slots[use, column] != 0
        _search(keys, words[use, 1], words[use, 2], wanted, count, found)
        for i in range(count):
            collocates[0, shown], collocates[1, shown] = found[i] - words[use, 1], places[i]
            strengths[shown] = weights[i]
            shown += (found[i] >= 0) & (weights[i] > _BY_DISTANCE[COLLOCATE_REACH])
            weights[i] *= gains[found[i]] / np.float32(8) if found[i] >= 0 else np.float32(1)
        bounds[use + 1] = shown
        _add(sums[use, 0], lemma_values, lemma_scales, rows[:lemmas], weights[:lemmas])
        _add(sums[use, 1], slot_values, slot_scales, rows[lemmas:count], weights[lemmas:count])
    return sums, bounds, collocates[0, :shown], strengths[:shown], collocates[1, :shown]


@kernel
def _add(total: Array, values: Array, scales: Array, rows: Array, weights: Array) -> None:
    count = 0
    for i in range(len(rows)):
        if rows[i] >= 0:
            rows[count], weights[count] = rows[i], weights[i] * scales[rows[i]]
            count += 1
    for i in range(0, count, 2):  # two at a time, so that their memory reads overlap
        other = min(i + 1, count - 1)
        a, b = np.uint64(rows[i]), np.uint64(rows[other])
        x, y = weights[i], weights[other] * np.float32(other - i)
        for j in range(values.shape[1]):
            total[j] += x * np.float32(values[a, j]) + y * np.float32(values[b, j])


@kernel
def scale_to(vector: Array, length: np.float32) -> bool:
    """Returns whether the vector had any length to scale."""
    square = np.float32(0)
    for j in range(len(vector)):
        square += vector[j] * vector[j]
    factor = length / np.sqrt(square) if square > 1e-20 else np.float32(0)
    for j in range(len(vector)):
        vector[j] *= factor
    return bool(square > 1e-20)


@kernel
def _join(sums: Array, balance: Array, centre: Array) -> Array:
    vectors = np.zeros((len(sums), len(centre)), np.float32)
    for use in range(len(sums)):
        if scale_to(sums[use, 0], balance[0]) | scale_to(sums[use, 1], balance[1]):
            for j in range(len(centre)):
                vectors[use, j] = sums[use, 0, j] + sums[use, 1, j] - centre[j]
            scale_to(vectors[use], np.float32(1))
    return vectors
