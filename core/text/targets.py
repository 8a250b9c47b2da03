"""The tokens that are to be tagged, and how a span or a word picks them out."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ints, Mask
from sensestream.core.messages import Span
from .hashing import hash_strings
from .passages import Passages
from .words import plural, tokens_of


class Targets(NamedTuple):
    """Runs of tokens, `last` included, each with the row of its word in some list."""

    first: Ints
    last: Ints
    rows: Ints

    def among(self, chosen: Ints | Mask | slice) -> "Targets":
        return Targets(self.first[chosen], self.last[chosen], self.rows[chosen])


NO_TARGETS = Targets(*np.empty((3, 0), np.int64))


def tokens_at(passages: Passages, document: int, span: Span) -> tuple[int, int]:
    """The first and last token that a span touches. With none, the last is before the first."""
    begin, end = passages.document_bounds[document : document + 2].tolist()
    tokens = passages.tokens[begin:end]
    first = begin + int(np.searchsorted(tokens["end"], span[0], "right"))
    return first, begin + int(np.searchsorted(tokens["start"], span[1], "left")) - 1


def written_as(passages: Passages, document: int, word: str) -> list[tuple[int, int]]:
    """The runs of a document's tokens that are this word or phrase, whatever their tags."""
    begin, end = passages.document_bounds[document : document + 2].tolist()
    *modifiers, noun = tokens_of(word)
    *ids, singular, several = hash_strings([*modifiers, noun, plural(noun)])
    forms = passages.forms[begin:end]
    found = (passages.lemmas[begin:end] == singular) | (forms == singular) | (forms == several)
    found[: len(ids)] = False
    for distance, id in enumerate(reversed(ids), 1):
        found[distance:] &= forms[:-distance] == id
    return [(last - len(ids), last) for last in (begin + np.flatnonzero(found)).tolist()]
