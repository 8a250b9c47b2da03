"""Finds words by how they are written, whatever the tagger took them for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Mask
from .cleaning import clean_word
from .hashing import hash_strings
from .index import Index
from .passages import Passages
from .targets import Targets
from .words import NOUN, VERB, Word, plural

_PIECES = re.compile(r"'s\b|\w+|[^\w\s]")


class _Form(NamedTuple):
    before: list[int]
    """The ids of all its tokens but the last."""
    word: int
    word_class: int


class Forms:
    def __init__(self, words: Iterable[tuple[str, Sequence[str]]]) -> None:
        """Each word as we spell it, with its aliases."""
        self._forms: dict[int, list[_Form]] = {}
        for number, (word, aliases) in enumerate(words):
            for tokens in spellings(word, aliases):
                *before, last = hash_strings(tokens).tolist()
                form = _Form(before, number, Word.parse(word).word_class)
                self._forms.setdefault(last, []).append(form)
        self._index = Index(np.array(sorted(self._forms), np.uint64))

    def find(self, passages: Passages, nouns: Mask | None = None) -> Targets:
        """Runs that do not overlap, each with the number of its word.

        The longest match wins, then that of the tagger's class, then a noun. A verb or adjective
        does not match the tokens in `nouns`. O(tokens + matches).
        """
        known = self._index.find(passages.string_ids) >= 0
        hits = np.flatnonzero(known[passages.tokens["form"]] | known[passages.tokens["lemma"]])
        found, free = [], len(passages)
        for last in hits[::-1].tolist():
            if last < free and (fitting := list(self._fitting(passages, last, nouns))):
                tagged = passages.classes[last]
                form = max(fitting, key=lambda f: (len(f.before), f.word_class == tagged, -f[2]))
                free = last - len(form.before)
                found.append((free, last, form.word))
        return Targets(*np.array(found[::-1], np.int64).reshape(-1, 3).T)

    def _fitting(self, passages: Passages, last: int, nouns: Mask | None) -> Iterator[_Form]:
        by_lemma = self._forms.get(int(passages.lemmas[last]), ())
        inflected = [form for form in by_lemma if form.word_class == passages.classes[last]]
        start = passages.document_bounds[passages.documents[last]]
        for form in (*self._forms.get(int(passages.forms[last]), ()), *inflected):
            first = last - len(form.before)
            yields = form.word_class != NOUN and nouns is not None and nouns[last]
            if first >= start and passages.forms[first:last].tolist() == form.before and not yields:
                yield form


def spellings(word: str, aliases: Sequence[str] = ()) -> list[tuple[str, ...]]:
    """The tokens of each way to write the word. A tokenizer may or may not split `coca-cola`."""
    lemma, word_class = Word.parse(word)
    written = [lemma, *aliases]
    written += [clean_word(form, english=True) for form in written if "-" in form]  # on-line
    if word_class in (NOUN, VERB):
        written.append(plural(lemma))
    if word_class == VERB:  # the irregular forms are found by their lemma
        written += [lemma.removesuffix("e") + ending for ending in ("ed", "ing")]
    split = (tokens for form in written for tokens in (form.split(), _PIECES.findall(form)))
    return list(dict.fromkeys(tuple(tokens) for tokens in split if tokens))
