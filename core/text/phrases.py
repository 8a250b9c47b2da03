"""Compounds and names of two or three words that act as one noun: "hot dog", "New York City"."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, kernel
from .hashing import mix
from .index import Index
from .packing import SENTENCE_START
from .passages import CLASS_BITS, Passages
from .words import ADJ, NOUN


class Runs(NamedTuple):
    """Runs of tokens, `last` included, with an id each."""

    first: Ints
    last: Ints
    ids: Ids

    def cut(self, selection: Array | slice) -> "Runs":
        return Runs(self.first[selection], self.last[selection], self.ids[selection])


def candidates(passages: Passages) -> Runs:
    """Every run of modifiers and a noun that the parse holds together, longest first at each end.

    A phrase's id is made of its modifiers' forms and its noun's lemma.
    """
    columns = passages.classes, passages.flags, passages.heads, passages.forms, passages.lemmas
    return Runs(*_candidates(*columns))


def match_phrases(passages: Passages, known: Index) -> Runs:
    """The uses of known phrases, none overlapping: the rightmost wins, then the longest."""
    found = candidates(passages)
    found = found.cut(known.find(found.ids) >= 0)
    return found.cut(np.flatnonzero(_apart(found.first, found.last))[::-1])


def spell_run(passages: Passages, first: int, last: int) -> str:
    modifiers = passages.strings("form", np.arange(first, last))
    return " ".join([*modifiers, passages.string("lemma", last)])


@kernel
def _candidates(
    classes: Array, flags: Array, heads: Array, forms: Array, lemmas: Array
) -> tuple[Array, Array, Array]:
    ends, ids = np.empty((2, 2 * len(heads)), np.int64), np.empty(2 * len(heads), np.uint64)
    count = 0
    for last in range(len(heads) - 1, 0, -1):
        if classes[last] != NOUN:
            continue
        for first in range(max(last - 2, 0), last):
            id, leaving, whole = lemmas[last], 0, True
            for i in range(first, last + 1):
                leaving += not first <= heads[i] <= last or heads[i] == i
                if i < last:
                    whole &= classes[i] == NOUN or classes[i] == ADJ
                    whole &= not flags[i + 1] & SENTENCE_START
                    id = mix(id, forms[i])
            if whole and leaving == 1:
                ends[0, count], ends[1, count] = first, last
                ids[count] = id & ~CLASS_BITS | np.uint64(NOUN)
                count += 1
    return ends[0, :count], ends[1, :count], ids[:count]


@kernel
def _apart(first: Array, last: Array) -> Array:
    kept, free = np.zeros(len(first), np.bool_), 2**62
    for i in range(len(first)):
        if last[i] < free:
            kept[i], free = True, first[i]
    return kept
