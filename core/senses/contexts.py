"""What surrounds a use of a word: the same for learning its senses and for tagging it."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, Mask, bounds_of, kernel
from sensestream.core.text.features import Dependencies, adjacent_forms
from sensestream.core.text.hashing import hash_strings, mix
from sensestream.core.text.passages import CLASS_BITS, Passages

SLOTS = 7
"""The word to the left, the word to the right, and up to five dependencies. 0 is no slot."""
REACH = 60
"""Content words each side that can matter."""

CONTEXT = np.dtype(
    [
        ("left", "<i8"),  # stream[left - before : left] and stream[right : right + after]
        ("width", "u1"),  # right - left
        ("before", "u1"),
        ("after", "u1"),
        ("slots", "<u4", SLOTS),
    ]
)
_LEFT, _RIGHT = hash_strings(["left", "right"])


class Stream(NamedTuple):
    """The content words of some passages, in order."""

    tokens: Ints
    lemmas: Ids
    """Without their class: for a topic, the noun "fish" and the verb are one."""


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


def slots_of(
    passages: Passages, dependencies: Dependencies, first: Ints, last: Ints
) -> tuple[Array, Ints]:
    """Each run's slots, and for each slot the token that fills it."""
    before, after = adjacent_forms(passages, first)[0], adjacent_forms(passages, last)[1]
    return _slots(len(passages), first, last, before, after, *dependencies[:3])


@kernel
def _slots(
    n: int,
    first: Array,
    last: Array,
    before: Array,
    after: Array,
    tokens: Array,
    ids: Array,
    others: Array,
) -> tuple[Array, Array]:
    own, following = np.full(n, -1, np.int32), np.empty(len(tokens), np.int32)
    for feature in range(len(tokens) - 1, -1, -1):
        following[feature], own[tokens[feature]] = own[tokens[feature]], feature
    slots = np.zeros((len(first), SLOTS), np.uint32)
    fillers = np.full((len(first), SLOTS), -1, np.int32)
    for use in range(len(first)):
        slots[use, 0], slots[use, 1] = mix(_LEFT, before[use]), mix(_RIGHT, after[use])
        fillers[use, 0], fillers[use, 1] = first[use] - 1, last[use] + 1
        count = 2
        for token in range(first[use], last[use] + 1):
            feature = own[token]
            while feature >= 0 and count < SLOTS:
                if not first[use] <= others[feature] <= last[use]:
                    slots[use, count], fillers[use, count] = ids[feature], others[feature]
                    count += 1
                feature = following[feature]
    return slots, fillers
