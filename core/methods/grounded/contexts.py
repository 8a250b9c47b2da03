"""What surrounds a use of a word: the same for learning its senses and for tagging it."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, Mask, bounds_of, kernel
from sensestream.core.text.features import Dependencies, general_forms
from sensestream.core.text.hashing import hash_strings, mix
from sensestream.core.text.passages import CLASS_BITS, Passages

SLOTS = 9
"""The word to the left and to the right; the two words to the left and to the right; whether the
word is inflected; and up to four dependencies. 0 is no slot."""
_INFLECTION, _DEPENDENCIES = 4, 5
REACH = 40
"""Content words each side that can matter."""
NO_LEMMA = 2**16 - 1

CONTEXT = np.dtype(
    [
        ("left", "<i8"),  # stream[left - before : left] and stream[right : right + after]
        ("width", "u1"),  # right - left
        ("before", "u1"),
        ("after", "u1"),
        ("slots", "<u4", SLOTS),
    ]
)
_SIDES, _INFLECTIONS = hash_strings(["left", "right"]), hash_strings(["plain", "inflected"])
(_HYPHEN,) = hash_strings(["-"])


class Stream(NamedTuple):
    """The content words of some passages, in order."""

    tokens: Ints
    lemmas: Ids
    """Without their class: for a topic, the noun "fish" and the verb are one."""


def as_stream(rows: Ints) -> Array:
    """Rows of a space's lemmas, in two bytes each: -1 becomes NO_LEMMA."""
    return rows.astype(np.uint16, copy=False)


def content_stream(passages: Passages, kept: Mask | None = None) -> Stream:
    tokens = np.flatnonzero(passages.classes if kept is None else kept)
    return Stream(tokens, passages.lemmas.take(tokens) & ~CLASS_BITS)


def contexts_of(
    passages: Passages, stream: Stream, dependencies: Dependencies, first: Ints, last: Ints
) -> Array:
    """A CONTEXT for each run of tokens from `first` to `last`. It stays within the passage."""
    contexts = np.zeros(len(first), CONTEXT)
    ahead = bounds_of(np.bincount(stream.tokens, minlength=len(passages)))
    bounds = passages.passage_bounds
    passage = np.searchsorted(bounds, first, "right")
    left, right = ahead[first], ahead[last + 1]
    contexts["left"], contexts["width"] = left, np.minimum(right - left, 255)
    contexts["before"] = np.minimum(left - ahead[bounds[passage - 1]], REACH)
    contexts["after"] = np.clip(ahead[bounds[passage]] - right, 0, REACH)
    contexts["slots"] = slots_of(passages, dependencies, first, last)[0]
    return contexts


def frames_of(contexts: Array) -> Array:
    """(uses, 2): an id for the two tokens on each side. All that follow a hyphen are one."""
    slots = contexts["slots"]
    hyphen = np.uint32(int(mix(_SIDES[1], _HYPHEN)) % 2**32)
    return np.column_stack([slots[:, 2], np.where(slots[:, 1] == hyphen, hyphen, slots[:, 3])])


def slots_of(
    passages: Passages, dependencies: Dependencies, first: Ints, last: Ints
) -> tuple[Array, Ints]:
    """Each run's slots, and for each slot the token that fills it, or -1."""
    forms = general_forms(passages)
    inflected = passages.tokens["form"][last] != passages.tokens["lemma"][last]
    slots, fillers = _neighbouring(forms, passages.sentences, first, last, inflected)
    _add_dependencies(len(passages), first, last, *dependencies[:3], slots, fillers)
    return slots, fillers


@kernel
def _neighbouring(
    forms: Array, sentences: Array, first: Array, last: Array, inflected: Array
) -> tuple[Array, Array]:
    slots = np.zeros((len(first), SLOTS), np.uint32)
    fillers = np.full((len(first), SLOTS), -1, np.int32)
    for use in range(len(first)):
        for side in range(2):
            token, id = last[use] if side else first[use], _SIDES[side]
            for distance in range(2):
                token += 1 if side else -1
                inside = 0 <= token < len(forms) and sentences[token] == sentences[last[use]]
                id = mix(id, forms[token] if inside else np.uint64(0))
                slots[use, 2 * distance + side] = id
                fillers[use, 2 * distance + side] = token if inside else -1
        slots[use, _INFLECTION] = _INFLECTIONS[np.int64(inflected[use])]
    return slots, fillers


@kernel
def _add_dependencies(
    n: int,
    first: Array,
    last: Array,
    tokens: Array,
    ids: Array,
    others: Array,
    slots: Array,
    fillers: Array,
) -> None:
    own, following = np.full(n, -1, np.int32), np.empty(len(tokens), np.int32)
    for feature in range(len(tokens) - 1, -1, -1):
        following[feature], own[tokens[feature]] = own[tokens[feature]], feature
    for use in range(len(first)):
        slot = _DEPENDENCIES
        for token in range(first[use], last[use] + 1):
            feature = own[token]
            while feature >= 0 and slot < SLOTS:
                if not first[use] <= others[feature] <= last[use]:
                    slots[use, slot], fillers[use, slot] = ids[feature], others[feature]
                    slot += 1
                feature = following[feature]
