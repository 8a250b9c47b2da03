"""Which word a user means by what they typed, which is read as text is read."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from sensestream.core.messages import Pos
from .cleaning import clean_word
from .lemma_table import singular
from .words import ADJ, NOUN, VERB, Word

_STRAY = "\"'«»‹›`()[]{}<>,;:!?… "
_ENDINGS = {
    NOUN: re.compile(r"s$"),
    VERB: re.compile(r"(?:(?<=(\w))\1)?(?:ing|ed|es|s)$"),
    ADJ: re.compile(r"(?:(?<=(\w))\1)?(?:er|est)$"),
}
_NOUN_BIAS = 10
"""A bare word is the name of a noun, so one with senses yields only to a far commoner class."""


class Standing(NamedTuple):
    """What a model or a store knows of a word."""

    uses: int
    has_senses: bool = False
    taught: bool = False


def look_up(
    typed: str, pos: Pos | None, language: str, standing: Callable[[Word], Standing]
) -> Word | None:
    """The likeliest known word: as it was typed if that has senses, or else in any spelling."""

    def merit(word: Word) -> tuple[bool, bool, int]:
        uses, has_senses, taught = standing(word)
        bias = _NOUN_BIAS if has_senses and word.word_class == NOUN else 1
        return taught, has_senses, uses * bias

    words: list[Word] = []
    for more in _readings(typed, pos, language):
        words += more
        best = max(words, key=merit)
        if standing(best).has_senses:
            break
    return best if any(standing(best)) else None


def _readings(typed: str, pos: Pos | None, language: str) -> Iterator[list[Word]]:
    """The nearer ones first. The lemma table is loaded only for the later ones, or a plural."""
    english = language == "en"
    exact, cleaned = Word.readings(typed, pos), Word.readings(_tidy(typed, english), pos)
    yield _with_singulars(exact + cleaned, english)
    respelt = [
        word._replace(lemma=lemma)
        for word in cleaned
        for lemma in _respellings(word.lemma)
        if lemma != word.lemma
    ]
    yield _with_singulars(respelt, english)
    yield [
        word._replace(lemma=lemma)
        for word in cleaned + respelt
        for lemma in _lemmas(word, language)
    ]


def _tidy(typed: str, english: bool) -> str:
    word = clean_word(typed[:200], english=english).strip(_STRAY)
    return word if "." in word[:-1] else word.rstrip(_STRAY + ".")


def _respellings(lemma: str) -> list[str]:
    pieces = re.split("[- ]", re.sub("'s?$", "", lemma))
    return [joint.join(pieces) for joint in ("-", " ", "")]


def _with_singulars(words: list[Word], english: bool) -> list[Word]:
    nouns = [word.lemma.rpartition(" ") for word in words if word.word_class == NOUN and english]
    return words + [Word(a + b + (singular(last) or last)) for a, b, last in nouns]


def _lemmas(word: Word, language: str) -> Iterator[str]:
    """Guesses: only those that are known words count."""
    import simplemma

    before, space, last = word.lemma.rpartition(" ")
    with suppress(ValueError):  # an empty word, or a language that the table lacks
        written = last.capitalize() if language == "de" and word.word_class == NOUN else last
        listed = simplemma.lemmatize(written, language).lower()
        if language != "en" or word.word_class != NOUN or re.search("(s|a|ae|i)$", last):
            yield before + space + listed
    if language == "en" and not space and (stem := _ENDINGS[word.word_class].sub("", last)) != last:
        yield stem
        if word.word_class != NOUN:
            yield from (stem + "e", stem + stem[-1:], re.sub("i$", "y", stem))
