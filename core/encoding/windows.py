"""What an encoder reads at once: a sentence, or an equal part of a long one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ids, Ints, Mask, bounds_of, runs
from sensestream.core.text.hashing import mix_all
from sensestream.core.text.packing import CAPITALISED, UPPER_CASE
from sensestream.core.text.passages import Passages

MOST_CHARACTERS = 400
_LONGEST_TOKEN = 48
_CHARACTERS_A_PIECE, _MARKERS = 4.6, 2


class Placement(NamedTuple):
    """Where some tokens' windows are in their documents, and about how many pieces each has."""

    positions: Ints
    sizes: Ints


def place(sentence_starts: Ints, ends: Ints, sentence_ends: Ints) -> Placement:
    """For tokens that end at `ends`. It needs no text, so that work can be planned without it."""
    lengths = np.maximum(sentence_ends.astype(np.int64) - sentence_starts, 1)
    parts = -(-lengths // MOST_CHARACTERS)
    part = np.maximum(ends.astype(np.int64) - sentence_starts - 1, 0) * parts // lengths
    sizes = (lengths / parts / _CHARACTERS_A_PIECE).astype(np.int64) + _MARKERS
    return Placement(sentence_starts + part, sizes)


class Window(NamedTuple):
    text: str
    starts: Ints
    """Of its tokens in that text."""
    kept: Ints
    """The tokens, counted from its first, whose vectors are wanted."""


class Windows:
    """The windows that hold some tokens. The same words make the same id, wherever they stand."""

    def __init__(self, passages: Passages, tokens: Ints) -> None:
        self._passages = passages
        sentences = np.unique(passages.sentences[tokens])
        sizes = np.diff(passages.sentence_bounds)[sentences]
        members = runs(passages.sentence_bounds[sentences], sizes)
        opening, closing = passages.sentence_spans(members, members).T
        placement = place(opening, passages.tokens["end"][members], closing)
        keys = passages.sentences[members].astype(np.int64) << 32 | placement.positions
        edges = np.append(np.flatnonzero(np.diff(keys, prepend=-1)), len(members))
        at = np.searchsorted(members[edges[:-1]], tokens, "right") - 1
        held, self.owners = np.unique(at, return_inverse=True)
        """Each token's window."""
        self.first, self.lengths = members[edges[held]], np.diff(edges)[held]
        self.positions, self.sizes = (column[edges[held]] for column in placement)
        self.places: Ints = tokens - self.first[self.owners]
        """Each token's place in its window."""
        self.ids = self._ids()

    def __len__(self) -> int:
        return len(self.first)

    def _ids(self) -> Ids:
        tokens, bounds = runs(self.first, self.lengths), bounds_of(self.lengths)[:-1]
        places = tokens - np.repeat(self.first, self.lengths)
        case = self._passages.flags[tokens] & (CAPITALISED | UPPER_CASE)
        manner = (places << 8 | case | self._spaced(tokens) & (places > 0)).astype(np.uint64)
        each = mix_all(self._passages.forms[tokens] + mix_all(manner, np.uint64(1)), np.uint64(2))
        return np.add.reduceat(each, bounds) if len(bounds) else each

    def _spaced(self, tokens: Ints) -> Mask:
        columns = self._passages.tokens
        return np.asarray(columns["start"][tokens] != columns["end"][tokens - 1])

    def read(self, chosen: Ints, wanted: Mask) -> Iterator[Window]:
        """These windows as they were written. `wanted` is of all the passages' tokens."""
        for first, length in zip(self.first[chosen].tolist(), self.lengths[chosen], strict=True):
            tokens = np.arange(first, first + length)
            forms, flags = self._passages.strings("form", tokens), self._passages.flags[tokens]
            words = list(map(_as_written, forms, flags.tolist(), self._spaced(tokens).tolist()))
            words[0] = words[0].lstrip()
            starts = bounds_of(list(map(len, words)))[:-1]
            yield Window("".join(words), starts, np.flatnonzero(wanted[tokens]))


def _as_written(form: str, flags: int, spaced: bool) -> str:
    form = form[:_LONGEST_TOKEN]
    cased = (
        form.upper() if flags & UPPER_CASE else form.capitalize() if flags & CAPITALISED else form
    )
    return " " * spaced + cased


def has_company(passages: Passages, first: Ints, last: Ints) -> Mask:
    """Whether each run's sentence has another content word. Function words hint at no sense."""
    ahead, (opening, closing) = (
        bounds_of(passages.classes > 0),
        passages.sentence_edges(first, last),
    )
    return np.asarray(ahead[closing + 1] - ahead[opening] > ahead[last + 1] - ahead[first])
