"""spaCy's tokens without its documents: each run of text between spaces is tokenised once."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from spacy import attrs
from spacy.language import Language

from sensestream.core.arrays import Array, Ids, Ints, bounds_of, runs
from sensestream.core.text.memo import GrowingArray, Memo

_BETWEEN = " zzz "
"""Keeps new chunks apart, so that no rule of the tokenizer spans two."""
_PIECE = np.dtype([("type", "<i4"), ("start", "<i2"), ("end", "<i2")])


class Tokenised(NamedTuple):
    types: Ints
    """Rows of `Chunks.types`."""
    starts: Ints
    ends: Ints
    spaced: Array
    """1 where a space follows."""
    sizes: Ints
    """The tokens in each text."""


class Chunks:
    def __init__(self, nlp: Language, attributes: Sequence[str]) -> None:
        """A type is a token's text and these lexical attributes."""
        self._tokenizer = nlp.tokenizer
        self._columns = [attrs.IDS[name] for name in ("IDX", "LENGTH", "ORTH", *attributes)]
        self._numbers: dict[str, int] = {}
        self._chunks, self._pieces = GrowingArray((3,), np.int32), GrowingArray((), _PIECE)
        self._types = Memo((1 + len(attributes),), np.uint64)

    def __len__(self) -> int:
        return len(self._numbers)

    @property
    def types(self) -> Ids:
        return self._types.values

    def tokenise(self, texts: Sequence[str]) -> Tokenised:
        chunks = " ".join(texts).split(" ")
        numbers = np.array(list(map(self._numbers.get, chunks, [-1] * len(chunks))))
        if unknown := [chunks[at] for at in np.flatnonzero(numbers < 0).tolist()]:
            self._learn(list(dict.fromkeys(unknown)))
            numbers[numbers < 0] = list(map(self._numbers.__getitem__, unknown))
        firsts, counts, lengths = self._chunks.values[numbers].T
        pieces, offsets = self._pieces.values[runs(firsts, counts)], bounds_of(lengths + 1)
        text_offsets = bounds_of([len(text) + 1 for text in texts])
        chunk_bounds = bounds_of(counts)
        bounds = chunk_bounds[np.searchsorted(offsets, text_offsets)]
        shifts = offsets[:-1].repeat(counts) - text_offsets[:-1].repeat(np.diff(bounds))
        spaced = np.zeros(len(pieces) + 1, np.uint8)
        spaced[chunk_bounds], spaced[bounds] = 1, 0
        starts, ends = pieces["start"] + shifts, pieces["end"] + shifts
        return Tokenised(pieces["type"], starts, ends, spaced[1:], np.diff(bounds))

    def _learn(self, chunks: list[str]) -> None:
        table = self._tokenizer(_BETWEEN.join(chunks)).to_array(self._columns)
        lengths = np.array(list(map(len, chunks)))
        offsets, (starts, sizes) = bounds_of(lengths + len(_BETWEEN)), table[:, :2].T.astype(int)
        owners = np.searchsorted(offsets, starts + sizes) - 1
        starts = starts - offsets[owners]
        kept = (starts >= 0) & (starts + sizes <= lengths[owners])
        lexical = table[kept, 2:]
        keys = lexical @ (np.arange(lexical.shape[1], dtype=np.uint64) * 2 + 3) ** 9
        pieces = np.empty(len(keys), _PIECE)
        pieces["type"] = self._types.rows(keys, lambda new: lexical[new])
        pieces["start"], pieces["end"] = starts[kept], (starts + sizes)[kept]
        counts = np.bincount(owners[kept], minlength=len(chunks))
        firsts = self._pieces.count + bounds_of(counts)[:-1]
        self._numbers.update(zip(chunks, count(len(self._numbers))))
        self._chunks.extend(np.column_stack([firsts, counts, lengths]))
        self._pieces.extend(pieces)
