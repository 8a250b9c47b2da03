"""Parsed documents as columns, which is how every later stage sees text."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, Mask
from sensestream.core.text.hashing import hash_strings, hash_terminated
from sensestream.core.text.packing import (
    PASSAGE_START,
    POS_CODES,
    SENTENCE_START,
    UPOS,
    WORDLIKE,
    unpack,
)
from sensestream.core.text.words import ADJ, NOUN, VERB

CLASS_BITS = np.uint64(3)
"""A word's id is its lemma's id, with its class in these bits."""

_CLASS_OF_POS = np.zeros(len(UPOS), np.uint8)
_CLASS_OF_POS[[POS_CODES[pos] for pos in ("NOUN", "PROPN", "VERB", "ADJ")]] = NOUN, NOUN, VERB, ADJ


def word_ids(lemmas: Sequence[str], word_class: int) -> Ids:
    return hash_strings(lemmas) & ~CLASS_BITS | np.uint64(word_class)


class Passages:
    """The tokens of some documents, end to end."""

    def __init__(self, packed: Sequence[bytes]) -> None:
        self.tokens, self.document_bounds, self._data, count = unpack(packed)
        self.string_ids, self._bounds = hash_terminated(np.frombuffer(self._data, np.uint8), count)

    def __len__(self) -> int:
        return len(self.tokens)

    def string(self, column: str, token: int) -> str:
        """A token's form, lemma, tag or label."""
        return self.strings(column, np.array([token]))[0]

    def strings(self, column: str, tokens: Ints) -> list[str]:
        numbers = self.tokens[column][tokens]
        starts, ends = self._bounds[numbers].tolist(), self._bounds[numbers + 1].tolist()
        return [self._data[a : b - 1].decode() for a, b in zip(starts, ends, strict=True)]

    def ids(self, column: str) -> Ids:
        return self.string_ids.take(self.tokens[column])

    def flagged(self, flag: int) -> Mask:
        return self.flags & flag != 0  # type: ignore[no-any-return]

    @cached_property
    def flags(self) -> Array:
        return np.ascontiguousarray(self.tokens["flags"])

    @cached_property
    def pos(self) -> Array:
        return np.ascontiguousarray(self.tokens["pos"])

    @cached_property
    def forms(self) -> Ids:
        return self.ids("form")

    @cached_property
    def lemmas(self) -> Ids:
        return self.ids("lemma")

    @cached_property
    def classes(self) -> Array:
        """NOUN, VERB or ADJ; 0 for what is no content word."""
        return _CLASS_OF_POS.take(self.pos) * self.flagged(WORDLIKE)

    @cached_property
    def words(self) -> Ids:
        """Word ids, which mean something only where `classes` is not 0."""
        return self.lemmas & ~CLASS_BITS | self.classes  # type: ignore[no-any-return]

    @cached_property
    def heads(self) -> Ints:
        return np.arange(len(self)) + self.tokens["head"]  # type: ignore[no-any-return]

    @cached_property
    def documents(self) -> Ints:
        sizes = np.diff(self.document_bounds)
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @cached_property
    def passage_bounds(self) -> Ints:
        return np.append(np.flatnonzero(self.flagged(PASSAGE_START)), len(self))

    @cached_property
    def sentence_bounds(self) -> Ints:
        return np.append(np.flatnonzero(self.flagged(SENTENCE_START)), len(self))

    @cached_property
    def sentences(self) -> Ints:
        return np.cumsum(self.flagged(SENTENCE_START), dtype=np.int32) - 1
