"""Parsed documents as columns, which is how every later stage sees text."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, Mask, kernel, ordinals, runs
from .hashing import hash_strings, hash_terminated, mix
from .packing import HANDLE, PASSAGE_START, POS_CODES, SENTENCE_START, UPOS, WORDLIKE, unpack
from .words import ADJ, NOUN, VERB

CLASS_BITS = np.uint64(3)
"""A word's id is its lemma's id, with its class in these bits."""

_LEAST_FRAME = 4
"""With fewer other words, a sentence's names are what it says, and tell it from others."""
_CLASS_OF_POS = np.zeros(len(UPOS), np.uint8)
_CLASS_OF_POS[[POS_CODES[pos] for pos in ("NOUN", "PROPN", "VERB", "ADJ")]] = NOUN, NOUN, VERB, ADJ


def word_ids(lemmas: Sequence[str], word_class: int) -> Ids:
    return lemma_ids(lemmas) | np.uint64(word_class)


def lemma_ids(lemmas: Iterable[str]) -> Ids:
    """Without a class: as a context, the noun "fish" and the verb are one."""
    return hash_strings(lemmas) & ~CLASS_BITS


class _Strings(NamedTuple):
    data: bytes
    bounds: Ints
    ids: Ids


class Passages:
    """The tokens of some documents, end to end."""

    def __init__(
        self, tokens: Array, document_bounds: Ints, strings: _Strings, store: Path | None
    ) -> None:
        self.tokens, self.document_bounds = tokens, document_bounds
        self.store = store
        """The folder of the store that they were read from, which may have their encodings."""
        self._strings, self.string_ids = strings, strings.ids

    @classmethod
    def unpack(cls, parses: Sequence[bytes], store: Path | None = None) -> "Passages":
        tokens, document_bounds, data, count = unpack(parses)
        ids, bounds = hash_terminated(np.frombuffer(data, np.uint8), count)
        return cls(tokens, document_bounds, _Strings(data, bounds, ids), store)

    def __len__(self) -> int:
        return len(self.tokens)

    def around(self, tokens: Ints) -> tuple["Passages", Ints]:
        """Only the passages that hold these tokens, and where the tokens are in them."""
        bounds = self.passage_bounds
        kept = np.unique(np.searchsorted(bounds, tokens, "right") - 1)
        taken = runs(bounds[kept], bounds[kept + 1] - bounds[kept])
        document_bounds = np.searchsorted(taken, self.document_bounds)
        excerpts = Passages(self.tokens.take(taken), document_bounds, self._strings, self.store)
        return excerpts, np.searchsorted(taken, tokens)

    def string(self, column: str, token: int) -> str:
        """A token's form, lemma, tag or label."""
        return self.strings(column, np.array([token]))[0]

    def strings(self, column: str, tokens: Ints | slice) -> list[str]:
        numbers, (data, bounds, _) = self.tokens[column][tokens], self._strings
        starts, ends = bounds[numbers].tolist(), bounds[numbers + 1].tolist()
        return [data[a : b - 1].decode() for a, b in zip(starts, ends, strict=True)]

    def spans(self, first: Ints, last: Ints) -> Ints:
        """(runs, 2): where each run of tokens starts and ends in its document's text."""
        return np.column_stack([self.tokens["start"][first], self.tokens["end"][last]])

    def sentence_edges(self, first: Ints, last: Ints) -> tuple[Ints, Ints]:
        """The first and last token of the sentence around each run."""
        bounds = self.sentence_bounds
        return bounds[self.sentences[first]], bounds[self.sentences[last] + 1] - 1

    def sentence_spans(self, first: Ints, last: Ints) -> Ints:
        return self.spans(*self.sentence_edges(first, last))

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

    @cached_property
    def sentence_ids(self) -> Ids:
        """Equal for copies of a sentence, whatever their case, figures and punctuation, and for
        near copies that differ only in names, handles and numbers."""
        variable = (self.pos == POS_CODES["PROPN"]) | (self.pos == POS_CODES["NUM"])
        variable |= self.flagged(HANDLE)
        return _sentence_ids(self.forms, self.flagged(WORDLIKE), variable, self.sentence_bounds)

    def in_segments(self, size: int, longest_whole: int) -> tuple["Passages", Ints]:
        """With each longer document cut between sentences, into equal segments of about `size`
        tokens at most, which stand as documents. Also the document that each segment is of."""
        starts, lengths = self.document_bounds[:-1], np.diff(self.document_bounds)
        counts = np.where(lengths > longest_whole, -(-lengths // size), 1)
        owners = np.repeat(np.arange(len(counts)), counts)
        ideal = starts[owners] + lengths[owners] * ordinals(owners) // counts[owners]
        cuts = self.sentence_bounds[np.searchsorted(self.sentence_bounds, ideal)]
        bounds = np.append(cuts, len(self))
        kept = np.flatnonzero(np.diff(bounds))
        bounds = np.append(cuts[kept], len(self))
        return Passages(self.tokens, bounds, self._strings, self.store), owners[kept]


@kernel
def _sentence_ids(forms: Array, wordlike: Array, variable: Array, bounds: Array) -> Array:
    ids = np.empty(len(bounds) - 1, np.uint64)
    for sentence in range(len(ids)):
        whole, frame, fixed = np.uint64(1), np.uint64(1), 0
        for token in range(bounds[sentence], bounds[sentence + 1]):
            if wordlike[token]:
                whole = mix(whole, forms[token])
                if not variable[token]:
                    frame, fixed = mix(frame, forms[token]), fixed + 1
        ids[sentence] = frame if fixed >= _LEAST_FRAME else whole
    return ids
