"""Token records from any source of parses: spaCy's documents, or CoNLL-U."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from sensestream.core.arrays import Array, Ints
from .packing import (
    CAPITALISED,
    HANDLE,
    PASSAGE_START,
    POS_CODES,
    SENTENCE_START,
    TOKEN,
    UPPER_CASE,
    WORDLIKE,
    Lexicon,
)
from .words import fold, is_wordlike

if TYPE_CHECKING:
    from spacy.tokens import Doc

Arc = tuple[str, int, int, int]
"""A token's dependency label, its start and end in the text, and how far off its head is."""
_NO_ARC = "", 0, 0, 0
_TokenFields = tuple[int, int, int, int, int, int, int, int, int]
_PLURAL_ACRONYM = re.compile("[A-Z][A-Za-z]*[A-Z]s")


def token_row(
    lexicon: Lexicon, text: str, lemma: str, pos: str, tag: str, arc: Arc = _NO_ARC
) -> _TokenFields:
    """The fields of a TOKEN. A pipeline with no lemmatizer gets the form as the lemma."""
    form, (label, start, end, head) = fold(text), arc
    lemma = form[:-1] if _PLURAL_ACRONYM.fullmatch(text) else fold(lemma) or form
    flags = WORDLIKE * is_wordlike(lemma) | HANDLE * text.startswith("@")
    if not text.islower():
        flags |= CAPITALISED * text.lstrip("@#")[:1].isupper() | UPPER_CASE * text.isupper()
    strings = lexicon[form], lexicon[lemma], lexicon[tag], lexicon[label]
    return *strings, start, end, head, POS_CODES.get(pos, 0), flags


def doc_tokens(docs: Iterable["Doc"], lexicon: Lexicon) -> Array:
    rows = []
    for t in chain.from_iterable(docs):
        arc = t.dep_, t.idx, t.idx + len(t), t.head.i - t.i
        rows.append(token_row(lexicon, t.text, t.lemma_, t.pos_, t.tag_, arc))
    return np.array(rows, TOKEN)


def mark_starts(tokens: Array, passage_starts: Ints | Sequence[int]) -> None:
    """Flag the passages, and the sentences: the runs that no arc leaves."""
    if not len(tokens):
        return
    index = np.arange(len(tokens))
    heads = index + tokens["head"]
    crossed = np.minimum.accumulate(heads[::-1])[::-1] < index
    crossed[1:] |= np.maximum.accumulate(heads)[:-1] >= index[1:]
    tokens["flags"][~crossed] |= SENTENCE_START
    tokens["flags"][passage_starts] |= PASSAGE_START | SENTENCE_START
