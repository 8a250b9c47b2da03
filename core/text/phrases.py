"""Compounds and names of two or three words that act as one noun: "hot dog", "New York City"."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, kernel
from .hashing import hash_strings, mix
from .index import Index
from .packing import POS_CODES, SENTENCE_START
from .passages import CLASS_BITS, Passages
from .words import ADJ, NOUN

_PROPN = POS_CODES["PROPN"]
(_POSSESSIVE,) = hash_strings(["'s"])


class Runs(NamedTuple):
    """Runs of tokens, `last` included, with an id each."""

    first: Ints
    last: Ints
    ids: Ids

    def cut(self, selection: Array | slice) -> "Runs":
        return Runs(self.first[selection], self.last[selection], self.ids[selection])


def candidates(passages: Passages) -> Runs:
    """Every run of modifiers and a noun that the parse holds together, longest first at each end.

    A phrase's id is made of its modifiers' forms and its noun's lemma; but a name keeps its number,
    as in United States. The middle token may be a possessive, as in "Alzheimer's disease".
    """
    nouns = np.where(passages.pos == _PROPN, passages.forms, passages.lemmas)
    columns = passages.classes, passages.flags, passages.heads, passages.forms, nouns
    return Runs(*_candidates(*columns))


def match_phrases(passages: Passages, known: Index) -> Runs:
    """The uses of known phrases, none overlapping: the rightmost wins, then the longest."""
    found = candidates(passages)
    found = found.cut(known.find(found.ids) >= 0)
    return found.cut(np.flatnonzero(_apart(found.first, found.last))[::-1])


def spell_run(passages: Passages, first: int, last: int) -> str:
    modifiers = passages.strings("form", np.arange(first, last))
    is_name = modifiers and passages.pos[last] == _PROPN
    noun = passages.string("form" if is_name else "lemma", last)
    return " ".join([*modifiers, noun]).replace(" 's ", "'s ")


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
                    possessive = i > first and forms[i] == _POSSESSIVE
                    whole &= classes[i] == NOUN or classes[i] == ADJ or possessive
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
