"""The short phrases that a use stands in, and which of them are typical of a sense."""

from collections.abc import Callable

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, first_places, ordinals
from .cleaning import clean_word
from .packing import POS_CODES
from .passages import Passages
from .words import NOUN, VERB

AROUND = np.dtype([("partners", "<u4", 2), ("reach", "u1", 2)])
"""For the phrase to the left and that to the right: its other content word, as twice its row plus
1 if a word stands between; and how many characters it reaches past the use, or 0 for no phrase."""
_A_SENSE, _LEAST_SEGMENTS, _LEAST_PURITY = 4, 2, 0.6


def phrases_around(
    passages: Passages, first: Ints, last: Ints, rows_of: Callable[[Ints], Ints]
) -> Array:
    """Such as "river bank", "pay attention", "attention head" and "chain of thought".

    `rows_of` gives tokens' rows in some list of words, or -1.
    """
    around, classes, heads = np.zeros(len(first), AROUND), passages.classes, passages.heads
    (opening, closing), spans = passages.sentence_edges(first, last), passages.spans(first, last)
    for side, near in enumerate((first - 1, last + 1)):
        near = near.clip(0, len(passages) - 1)
        far = (near + 2 * side - 1).clip(0, len(passages) - 1)
        is_verb = (classes[near] == VERB) & (heads[last] == near) & (side == 0)
        beside = (classes[near] == NOUN) if side else (classes[near] > 0) & (classes[near] != VERB)
        beside &= (heads[near] == last) | (heads[last] == near) | (heads[near] == heads[last])
        linked = (passages.pos[near] == POS_CODES["ADP"]) & (classes[far] == NOUN)
        owner = last if side else far  # of the preposition, which hangs on it or on its object
        linked &= (heads[near] == owner) | (heads[far if side else last] == owner)
        partner = np.where(linked, far, near)
        rows = rows_of(partner).astype(np.int64)
        edge = passages.tokens["end" if side else "start"][partner].astype(np.int64)
        reach = edge - spans[:, 1] if side else spans[:, 0] - edge
        found = (beside | is_verb | linked) & (partner >= opening) & (partner <= closing)
        found &= (rows >= 0) & (reach > 0) & (reach < 256)
        around["partners"][:, side], around["reach"][:, side] = (
            (2 * rows + linked) * found,
            reach * found,
        )
    return around


class TypicalPhrases:
    """A phrase is typical when it recurs with one sense, far beyond its other word's frequency."""

    def __init__(self, around: Array, senses: Ints, segments: Ints, shares: Floats) -> None:
        """Of one word's uses. `shares` are the partners' parts of all text, by row."""
        uses, sides = np.nonzero(around["reach"])
        keys = 2 * around["partners"][uses, sides].astype(np.int64) + sides
        cells = keys << 8 | senses[uses]
        # In the order of the uses, so that how segments happen to be numbered decides nothing.
        once = first_places(cells << 32 | segments[uses])
        cells, firsts, counts = np.unique(cells[once], return_index=True, return_counts=True)
        phrases = np.cumsum(np.diff(cells >> 8, prepend=-1) > 0) - 1
        purity = counts / np.bincount(phrases, counts)[phrases]
        chance = len(around) * shares[cells >> 10]
        scores = counts * purity**2 * np.log1p(counts / (chance + 0.2)) ** 2
        kept: Mask = (counts >= _LEAST_SEGMENTS) & (purity >= _LEAST_PURITY) & (counts > chance)
        order = np.flatnonzero(kept)[np.lexsort([-scores[kept], cells[kept] & 255])]
        order = order[ordinals(cells[order] & 255) < _A_SENSE]
        chosen = once[firsts[order]]
        self.senses: Ints = cells[order] & 255
        self.uses: Ints = uses[chosen]
        """One in which each phrase stands. They come by sense, the most typical first."""
        self.reach = np.eye(2, dtype=np.int64)[sides[chosen]] * around["reach"][self.uses] * [-1, 1]
        """What turns that use's span into the phrase's."""

    def spelt(self, written: list[str], count: int) -> list[list[str]]:
        """Each of `count` senses' phrases, from the text at those spans."""
        found: list[dict[str, None]] = [{} for _ in range(count)]
        for sense, text in zip(self.senses.tolist(), written, strict=True):
            found[sense][" ".join(clean_word(text).lower().split())] = None
        return list(map(list, found))
