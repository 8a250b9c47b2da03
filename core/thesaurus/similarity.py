"""The distributional thesaurus: words are similar when they share salient features."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, bounds_of, kernel
from .lmi import Profiles

_WORD_BITS = 32
_LAST_WORD = (1 << _WORD_BITS) - 1


class Thesaurus(NamedTuple):
    """Word w has the `neighbours` at bounds[w]:bounds[w + 1], best first, never itself."""

    bounds: Ints
    neighbours: Ints
    scores: Floats

    def entry(self, word: int, size: int | None = None) -> tuple[Ints, Floats]:
        """The word's nearest `size` neighbours, and their scores."""
        span = slice(self.bounds[word], self.bounds[word + 1])
        return self.neighbours[span][:size], self.scores[span][:size]


def build_thesaurus(
    profiles: Profiles, *, neighbours: int, cosine: bool = False, classes: Array | None = None
) -> Thesaurus:
    """Each word's nearest words, by the number of features shared; ties go to the lower index.

    `cosine` divides that number by the geometric mean of the two profiles' sizes. With `classes`,
    one a word, only words of one class are neighbours. Time is the sum over features of the
    square of their number of words; memory is O(profiles + words * neighbours).
    """
    sizes = np.diff(profiles.bounds)
    runs, run_bounds, holders = _invert(profiles, classes)
    shared, met = np.zeros(len(sizes), np.int32), np.empty(len(sizes) + 1, np.int32)
    scale = (np.maximum(sizes, 1) ** (-0.5 if cosine else 0.0)).astype(np.float32)
    scores, keys = np.empty(len(sizes), np.float32), np.empty(len(sizes), np.int64)
    lengths, entries = np.zeros(len(sizes), np.int64), [np.empty(0, np.int64)]
    for word in np.flatnonzero(sizes).tolist():
        own = runs[profiles.bounds[word] : profiles.bounds[word + 1]]
        count = _count_shared(word, own, run_bounds, holders, shared, met)
        _rank_keys(word, met[:count], shared, scale, scores, scores.view(np.int32), keys)
        best = keys[:count]
        if count > neighbours:
            best.partition(count - neighbours - 1)
            best = best[count - neighbours :]
        entries.append(np.sort(best)[::-1])
        lengths[word] = len(best)
    ranked = np.concatenate(entries)
    return Thesaurus(
        bounds_of(lengths),
        (_LAST_WORD - (ranked & _LAST_WORD)).astype(np.int32),
        (ranked >> _WORD_BITS).astype(np.int32).view(np.float32),
    )


def _invert(profiles: Profiles, classes: Array | None) -> tuple[Ints, Ints, Ints]:
    """Group the words into runs, one a feature and class: each entry's run, bounds, words."""
    sizes = np.diff(profiles.bounds)
    words = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    keys = [profiles.features] if classes is None else [profiles.features, classes[words]]
    order = np.lexsort(keys)
    first = np.ones(len(order), bool)
    first[1:] = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    runs = np.empty(len(order), np.int32)
    runs[order] = np.cumsum(first) - 1
    return runs, np.append(np.flatnonzero(first), len(order)), words[order].view(np.uint32)


@kernel
def _count_shared(
    word: int, runs: Ints, bounds: Ints, holders: Ints, shared: Ints, met: Ints
) -> int:
    """Add up `shared`, and list in `met` the other words that have any."""
    count = 0
    shared[word] = 1
    for run in runs:
        for other in holders[bounds[run] : bounds[run + 1]]:
            met[count] = other  # written always and kept if new: a branch here is mispredicted
            count += shared[other] == 0
            shared[other] += 1
    shared[word] = 0
    return count


@kernel
def _rank_keys(
    word: int, met: Ints, shared: Ints, scale: Floats, scores: Floats, bits: Ints, keys: Ints
) -> None:
    """Pack each score and word into an integer that sorts as they rank, and clear `shared`.

    `bits` is a view of `scores`: positive floats order as their bit patterns do.
    """
    for i, other in enumerate(met):
        scores[i] = shared[other] * (np.float64(scale[word]) * scale[other])
        shared[other] = 0
    for i, other in enumerate(met):
        keys[i] = (np.int64(bits[i]) << _WORD_BITS) | (_LAST_WORD - other)
