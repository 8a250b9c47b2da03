"""A use as numbers: one dense vector, and the cues of its own word that it shows.

A word's cues are the lemmas and slots seen with it several times. A lemma weighs more the more
it is drawn to the word, so that "autumn" counts for more than "army" beside "spring".
"""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, kernel
from sensestream.core.senses.contexts import REACH, SLOTS
from sensestream.core.senses.space import Space, frozen

NEAR = 12
"""Content words each side that can be cues."""
SLOT_BIT = np.uint32(2**31)
"""A cue's key is a lemma's row in the space, or a slot's id with this bit set."""

_MIN_CUE_USES = 3
_ATTRACTION = 0.7
_BY_DISTANCE = frozen((np.arange(1, REACH + 1) ** -0.5).astype(np.float32))


class Cues(NamedTuple):
    """Of one word, sorted by key; or of many, one after another."""

    keys: Array
    gains: Array
    """A lemma's weight, in eighths."""


NO_CUES = Cues(np.empty(0, np.uint32), np.empty(0, np.uint8))


class Uses(NamedTuple):
    """Use u shows the cues `cues[bounds[u]:bounds[u + 1]]`, so strongly."""

    vectors: Floats
    """Of unit length, or zero where nothing in the context is known."""
    bounds: Ints
    cues: Ints
    strengths: Floats
    places: Ints
    """Where each cue stands: its place in the stream, or -1 less its slot's column."""


def find_cues(space: Space, stream: Ints, contexts: Array, own: int) -> Cues:
    """The cues of one word, from its uses. `own` is the row of its own lemma, which is no cue."""
    keys = _list_keys(stream, _windows(contexts), np.ascontiguousarray(contexts["slots"]), own)
    keys, counts = np.unique(keys, return_counts=True)
    lemmas = int(np.searchsorted(keys, SLOT_BIT))
    expected = counts[:lemmas].sum() * space.lemma_shares[keys[:lemmas]]
    gains = np.ones(len(keys))
    gains[:lemmas] = ((counts[:lemmas] + 1) / (expected + 1)) ** _ATTRACTION
    kept = counts >= _MIN_CUE_USES
    return Cues(keys[kept], np.clip(np.rint(8 * gains[kept]), 1, 255).astype(np.uint8))


def describe(
    space: Space,
    stream: Ints,
    contexts: Array,
    own: Ints | int,
    cues: Cues = NO_CUES,
    cue_ranges: Ints | None = None,
) -> Uses:
    """`stream` holds rows of the space's lemmas. Use u's word has the lemma `own[u]` and the
    cues in `cue_ranges[u]`, by default all of them. O(uses * context * width)."""
    n = len(contexts)
    words = np.empty((n, 3), np.int64)
    words[:, 0], words[:, 1:] = own, (0, len(cues.keys)) if cue_ranges is None else cue_ranges
    slots = np.ascontiguousarray(contexts["slots"])
    sums = np.zeros((n, 2, space.width), np.float32)
    shown = _sum_up(
        *(stream, _windows(contexts), slots, space.slot_index.find(slots), words),
        *(frozen(cues.keys), frozen(cues.gains), *space.lemmas, *space.slots, sums),
    )
    return Uses(_join(sums, space.balance, space.centre), *shown)


def halves(space: Space, stream: Ints, contexts: Array, own: Ints) -> Floats:
    """Each use's lemmas' sum and slots' sum, apart: (uses, 2, width)."""
    words = np.zeros((len(contexts), 3), np.int64)
    words[:, 0] = own
    slots = np.ascontiguousarray(contexts["slots"])
    sums = np.zeros((len(contexts), 2, space.width), np.float32)
    _sum_up(
        *(stream, _windows(contexts), slots, space.slot_index.find(slots), words),
        *(*map(frozen, NO_CUES), *space.lemmas, *space.slots, sums),
    )
    return sums


def _windows(contexts: Array) -> Ints:
    """(uses, side, 2): where each side's nearest word is in the stream, and how many there are."""
    windows = np.empty((len(contexts), 2, 2), np.int64)
    windows[:, 0, 0], windows[:, 1, 0] = contexts["left"] - 1, contexts["left"] + contexts["width"]
    windows[:, 0, 1], windows[:, 1, 1] = contexts["before"], contexts["after"]
    return windows


@kernel
def _list_keys(stream: Array, windows: Array, slots: Array, own: int) -> Array:
    """Every use's near lemmas and slots, each once a use."""
    keys, count = np.empty(len(slots) * (2 * NEAR + SLOTS), np.uint32), 0
    for use in range(len(slots)):
        first = count
        for side in range(2):
            for distance in range(min(NEAR, windows[use, side, 1])):
                lemma = stream[windows[use, side, 0] + (distance if side else -distance)]
                fresh = lemma >= 0 and lemma != own
                for earlier in range(first, count):
                    fresh &= keys[earlier] != lemma
                keys[count] = lemma
                count += fresh
        for slot in slots[use]:
            keys[count] = slot | SLOT_BIT
            count += slot != 0
    return keys[:count]


@kernel
def _cue(keys: Array, start: int, end: int, key: np.uint32) -> int:
    """Binary search with no branch to mispredict. -1 if the key is not there."""
    size = end - start
    while size > 1:
        half = size >> 1
        start += half * (keys[start + half - 1] < key)
        size -= half
    return start if size and keys[start] == key else -1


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
    sums: Array,
) -> tuple[Array, Array, Array, Array]:
    most, bounds, count = len(slots) * (2 * NEAR + SLOTS), np.zeros(len(slots) + 1, np.int64), 0
    cues, strengths, places = (
        np.empty(most, np.int32),
        np.empty(most, np.float32),
        np.empty(most, np.int32),
    )
    for use in range(len(slots)):
        own, start, end = words[use, 0], words[use, 1], words[use, 2]
        for side in range(2):
            for distance in range(windows[use, side, 1]):
                place = windows[use, side, 0] + (distance if side else -distance)
                lemma = stream[place]
                if lemma < 0 or lemma == own:
                    continue
                weight, cue = _BY_DISTANCE[distance], _cue(keys, start, end, np.uint32(lemma))
                if cue >= 0:
                    if distance < NEAR:
                        cues[count], strengths[count], places[count] = cue - start, weight, place
                        count += 1
                    weight *= np.float32(gains[cue] / 8)
                _add(sums[use, 0], weight * lemma_scales[lemma], lemma_values[lemma])
        for column in range(SLOTS):
            if slots[use, column]:
                row = slot_rows[use, column]
                cue = _cue(keys, start, end, np.uint32(slots[use, column] | SLOT_BIT))
                if row >= 0:
                    _add(sums[use, 1], slot_scales[row], slot_values[row])
                if cue >= 0:
                    cues[count], strengths[count], places[count] = cue - start, 1, -1 - column
                    count += 1
        bounds[use + 1] = count
    return bounds, cues[:count], strengths[:count], places[:count]


@kernel
def _add(total: Array, weight: np.float32, row: Array) -> None:
    for j in range(len(total)):
        total[j] += weight * np.float32(row[j])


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
