"""Which tokens of a context are to be tagged, and as which word."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ints, Mask
from sensestream.core.messages import Context, Span
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.cleaning import clean_word
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.index import Index
from sensestream.core.text.passages import Passages
from sensestream.core.text.phrases import match_phrases, spell_run
from sensestream.core.text.words import CLASSES, NOUN, fold, spell, unspell


class Targets(NamedTuple):
    """Runs of tokens, `last` included, each with the row of its word."""

    first: Ints
    last: Ints
    rows: Ints


class Request(NamedTuple):
    """A mention that a context asks for by span or word. It may have no token, or no row."""

    context: int
    span: Span
    word: str
    first: int
    last: int
    row: int


class Finder:
    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._words = Index(inventory.folder["words.ids"])
        self._known = np.append(np.diff(inventory.sense_bounds) > 0, False)
        self._phrases = Index(self._words.ids[inventory.folder["words.phrases"] & self._known[:-1]])
        self._row = lru_cache(50_000)(inventory.row)

    def known_words(self, passages: Passages, *, phrases: bool = True) -> Targets:
        """Every word and phrase that has senses, in the order of the text."""
        rows = np.where(passages.classes, self._words.find(passages.words), -1)
        first = np.arange(len(passages))
        if phrases:
            runs = match_phrases(passages, self._phrases)
            rows[runs.first] = rows[runs.last - 1] = -1
            rows[runs.last], first[runs.last] = self._words.find(runs.ids), runs.first
        last = np.flatnonzero(self._known[rows])
        return Targets(first[last], last, rows[last])

    def requests(self, passages: Passages, contexts: Sequence[Context]) -> Iterator[Request]:
        for index, context in enumerate(contexts):
            if context.span is not None:
                yield self._at_span(passages, index, context, context.span)
            elif context.word is not None:
                for first, last in written_as(passages, index, unspell(context.word)[0]):
                    span = int(passages.tokens["start"][first]), int(passages.tokens["end"][last])
                    word, row = self._identify(passages, context, first, last, [])
                    yield Request(index, span, word, first, last, row)

    def _at_span(self, passages: Passages, index: int, context: Context, span: Span) -> Request:
        begin, end = passages.document_bounds[index : index + 2].tolist()
        tokens = passages.tokens[begin:end]
        first = begin + int(np.searchsorted(tokens["end"], span[0], "right"))
        last = begin + int(np.searchsorted(tokens["start"], span[1], "left")) - 1
        written = fold(clean_word(context.text[span[0] : span[1]][:200]))
        if last < first:
            return Request(index, span, context.word or written, -1, -1, -1)
        lemmas = [spell_run(passages, first, last) if last - first < 3 else written, written]
        if first == last and len(written) < len(passages.string("form", last)):
            lemmas.reverse()  # the span is a part of a token
        elif first < last:  # "the old bank" is a use of its head
            heads = passages.heads[first : last + 1]
            leaves = (heads < first) | (heads > last) | (heads == np.arange(first, last + 1))
            if not context.word and not any(self._known[self._row(name)] for name in lemmas):
                first = last = first + int(
                    np.argmax(leaves * (1 + (passages.classes[first : last + 1] > 0)))
                )
                lemmas = [passages.string("lemma", last), passages.string("form", last)]
        word, row = self._identify(passages, context, first, last, lemmas)
        return Request(index, span, word, first, last, row)

    def _identify(
        self, passages: Passages, context: Context, first: int, last: int, lemmas: list[str]
    ) -> tuple[str, int]:
        """The word as the tagger saw it if the model knows that, or else as a noun."""
        named = None
        if context.word is not None:
            lemma, named = unspell(context.word)
            lemmas = [lemma]
        asked = CLASSES[context.pos] if context.pos else named
        tagged = int(passages.classes[last]) if first == last else NOUN
        name = spell(lemmas[0], asked or tagged or NOUN)
        if self._known[self._row(name)] or (asked and asked != NOUN):
            return name, self._row(name)
        nouns = [self._row(lemma) for lemma in lemmas]
        best = max(nouns, key=lambda row: self._known[row] * self._inventory.counts[row])
        return (self._inventory.name(best), best) if self._known[best] else (name, self._row(name))

    def has_senses(self, rows: Ints) -> Mask:
        return self._known[rows]


def written_as(passages: Passages, document: int, word: str) -> list[tuple[int, int]]:
    """The runs of a document's tokens that are this word or phrase, whatever their tags."""
    begin, end = passages.document_bounds[document : document + 2].tolist()
    *modifiers, noun = word.split() or [""]
    *ids, singular, plural = hash_strings([*modifiers, noun, noun + "s"])
    forms = passages.forms[begin:end]
    found = (passages.lemmas[begin:end] == singular) | (forms == singular) | (forms == plural)
    found[: len(ids)] = False
    for distance, id in enumerate(reversed(ids), 1):
        found[distance:] &= forms[:-distance] == id
    return [(last - len(ids), last) for last in (begin + np.flatnonzero(found)).tolist()]
