"""Which tokens of a context are to be tagged, and as which word."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ints, Mask
from sensestream.core.messages import Context, Span
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.cleaning import clean_word
from sensestream.core.text.forms import Forms
from sensestream.core.text.index import Index
from sensestream.core.text.passages import Passages
from sensestream.core.text.phrases import match_phrases, spell_run
from sensestream.core.text.targets import NO_TARGETS, Targets, tokens_at, written_as
from sensestream.core.text.words import CLASSES, NOUN, Word, fold, split_suffix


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
        self._words = Index(inventory.stored.ids)
        self._known = np.append(inventory.sizes > 0, False)
        induced = self._known[: len(self._words)]
        self._phrases = Index(self._words.ids[inventory.stored.is_phrase & induced])
        self._forms = Forms(
            (entry.word, entry.taught.aliases) for entry in inventory.taught.values()
        )
        self._taught = np.array(list(inventory.taught), np.int64)
        self._row = lru_cache(50_000)(inventory.row)
        self._lemma = lru_cache(50_000)(partial(_lemma_meant, inventory))

    def known_words(self, passages: Passages, *, phrases: bool = True) -> Targets:
        """Every word and phrase that has senses, in the order of the text."""
        rows, taught = self._rows(passages), self._taught_in(passages)
        first = np.arange(len(passages))
        claimed = np.zeros(len(passages), np.bool_)
        for start, end in zip(taught.first.tolist(), taught.last.tolist(), strict=True):
            claimed[start : end + 1] = True
        if phrases:
            runs = match_phrases(passages, self._phrases)
            free = ~(claimed[runs.first] | claimed[runs.last - 1] | claimed[runs.last])
            runs = runs.cut(free)  # a taught word wins
            rows[runs.first] = rows[runs.last - 1] = -1
            rows[runs.last], first[runs.last] = self._words.find(runs.ids), runs.first
        rows[claimed] = -1
        rows[taught.last], first[taught.last] = taught.rows, taught.first
        last = np.flatnonzero(self._known[rows])
        return Targets(first[last], last, rows[last])

    def has_senses(self, passages: Passages) -> Mask:
        """For each token, whether the word that the parser took it for has senses."""
        known: Mask = self._known[self._rows(passages)]
        taught = np.isin(passages.words, self._inventory.ids[self._taught])
        return known | taught

    def _rows(self, passages: Passages) -> Ints:
        return np.where(passages.classes, self._words.find(passages.words), -1)

    def _taught_in(self, passages: Passages) -> Targets:
        """A taught verb or adjective gives way only to a noun that has senses."""
        if not len(self._taught):
            return NO_TARGETS
        nouns = (passages.classes == NOUN) & self._known[self._rows(passages)]
        first, last, words = self._forms.find(passages, nouns)
        return Targets(first, last, self._taught[words])

    def requests(self, passages: Passages, contexts: Sequence[Context]) -> Iterator[Request]:
        taught = self._taught_in(passages)
        for index, context in enumerate(contexts):
            if context.span is not None:
                yield self._at_span(passages, index, context, context.span, taught)
            elif context.word is not None:
                for first, last in self._written_as(passages, index, context.word, taught):
                    span = int(passages.tokens["start"][first]), int(passages.tokens["end"][last])
                    word, row = self._word_at(passages, context, first, last, [])
                    yield Request(index, span, word, first, last, row)

    def _written_as(
        self, passages: Passages, index: int, word: str, taught: Targets
    ) -> list[tuple[int, int]]:
        """With a taught word's aliases."""
        lemma = self._lemma(word, None)
        runs = written_as(passages, index, lemma)
        if (typed := Word.parse(word).lemma) != lemma:
            runs = sorted({*runs, *written_as(passages, index, typed)})
        if rows := self._inventory.aliases.get(lemma):
            own = slice(*np.searchsorted(taught.last, passages.document_bounds[index : index + 2]))
            found = zip(*(column[own].tolist() for column in taught), strict=True)
            matched = [(first, last) for first, last, row in found if row in rows]
            covered = {token for first, last in matched for token in range(first, last + 1)}
            runs = sorted(matched + [run for run in runs if run[1] not in covered])
        return runs

    def _at_span(
        self, passages: Passages, index: int, context: Context, span: Span, taught: Targets
    ) -> Request:
        first, last = tokens_at(passages, index, span)
        written = fold(clean_word(context.text[span[0] : span[1]][:200]))
        if last < first:
            return Request(index, span, context.word or written, -1, -1, -1)
        at = int(np.searchsorted(taught.last, last)) if len(taught.last) else 0
        if at < len(taught.last) and taught.first[at] <= first and not context.word:
            word, row = self._inventory.name(taught.rows[at]), int(taught.rows[at])
            if not context.pos or CLASSES[context.pos] == Word.parse(word).word_class:
                return Request(index, span, word, int(taught.first[at]), int(taught.last[at]), row)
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
        word, row = self._word_at(passages, context, first, last, lemmas)
        return Request(index, span, word, first, last, row)

    def _word_at(
        self, passages: Passages, context: Context, first: int, last: int, lemmas: list[str]
    ) -> tuple[str, int]:
        """The word as the tagger saw it if the model knows that, or else as a noun."""
        named = None if context.word is None else split_suffix(context.word)[1]
        asked = CLASSES[context.pos] if context.pos else named
        tagged = int(passages.classes[last]) if first == last else NOUN
        if context.word is not None:
            lemmas = [self._lemma(context.word, own) for own in (asked or tagged or NOUN, NOUN)]
        if (row := self._taught_as(lemmas[0], asked, tagged)) >= 0:
            return self._inventory.name(row), row
        name = str(Word(lemmas[0], asked or tagged or NOUN))
        if self._known[self._row(name)] or (asked and asked != NOUN):
            return name, self._row(name)
        nouns = [self._row(lemma) for lemma in lemmas]
        best = max(nouns, key=lambda row: self._inventory.counts[row] if self._known[row] else 0)
        return (self._inventory.name(best), best) if self._known[best] else (name, self._row(name))

    def _taught_as(self, lemma: str, asked: int | None, tagged: int) -> int:
        """The row of the taught word that goes by this lemma or alias, or -1."""
        rows = self._inventory.aliases.get(lemma)
        if not rows:
            return -1
        by_class = {Word.parse(self._inventory.name(row)).word_class: row for row in rows}
        if asked or tagged in by_class or (tagged == NOUN and self._known[self._row(lemma)]):
            return by_class.get(asked or tagged, -1)
        return by_class[min(by_class)]


def _lemma_meant(inventory: Inventory, typed: str, word_class: int | None) -> str:
    word = inventory.look_up(typed, Word("", word_class).pos if word_class else None)
    return (word or Word.parse(typed)).lemma
