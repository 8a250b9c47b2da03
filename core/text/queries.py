"""Which word a user means by what they typed, which is read as text is read."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import NamedTuple

from sensestream.core.messages import Pos
from .cleaning import clean_word
from .lemma_table import is_listed, listed_lemma, singular
from .words import ADJ, NOUN, VERB, Word

_STRAY = "\"'«»‹›`()[]{}<>,;:!?… "
_ENDINGS = {
    NOUN: re.compile(r"s$"),
    VERB: re.compile(r"(?:(?<=(\w))\1)?(?:ing|ed|es|s)$"),
    ADJ: re.compile(r"(?:(?<=(\w))\1)?(?:er|est)$"),
}
FEW_USES = 5
"""Fewer than these may be only the tagger's mistakes."""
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
    """The likeliest known word: as it was typed or in the singular; or else with other hyphens
    and spaces; or else one that it is an inflected form of."""

    def merit(word: Word) -> tuple[bool, bool, int]:
        uses, has_senses, taught = standing(word)
        bias = _NOUN_BIAS if has_senses and word.word_class == NOUN else 1
        return taught, has_senses, uses * bias

    english = language == "en"
    tidied = Word.readings(_tidy(typed, english), pos)
    best = max(_with_singulars(Word.readings(typed, pos) + tidied, english), key=merit)
    if standing(best).has_senses:
        return best
    respelt = [word._replace(lemma=own) for word in tidied for own in _respellings(word.lemma)]
    other = max(_with_singulars(respelt, english), key=merit)
    if standing(other).has_senses or not standing(best).uses:
        best = other
    if not standing(best).has_senses and standing(best).uses < FEW_USES:
        lemmas = [word._replace(lemma=own) for word in respelt for own in _lemmas(word, language)]
        best = max([best, *(word for word in lemmas if word not in respelt)], key=merit)
    return best if any(standing(best)) else None


def spelt_alike(lemma: str, counts: Mapping[str, int], most: int = 3) -> list[str]:
    """The words that a typo may stand for. Letters count in any order, since typos swap them."""

    def distance(word: str) -> tuple[int, int]:
        own, typed = Counter(word), Counter(lemma)
        return max((own - typed).total(), (typed - own).total()), -counts[word]

    near = get_close_matches(lemma, counts, 100, 0.74)
    return sorted((own for own in near if own != lemma), key=distance)[:most]


def _tidy(typed: str, english: bool) -> str:
    word = clean_word(typed[:200], english=english).strip(_STRAY)
    return word if "." in word[:-1] else word.rstrip(_STRAY + ".")


def _respellings(lemma: str) -> list[str]:
    pieces = re.split("[- ]", re.sub("'s?$", "", lemma))
    return list(dict.fromkeys([lemma, *(joint.join(pieces) for joint in ("-", " ", ""))]))


def _with_singulars(words: list[Word], english: bool) -> list[Word]:
    nouns = [word.lemma.rpartition(" ") for word in words if word.word_class == NOUN and english]
    return words + [Word(a + b + (singular(last) or last)) for a, b, last in nouns]


def _lemmas(word: Word, language: str) -> Iterator[str]:
    """Guesses: only those that are known words count."""
    before, space, last = word.lemma.rpartition(" ")
    with suppress(ValueError):  # an empty word, or a language that the table lacks
        written = last.capitalize() if language == "de" and word.word_class == NOUN else last
        listed = listed_lemma(written, language)
        if language != "en" or word.word_class != NOUN or re.search("(s|a|ae|i)$", last):
            yield before + space + listed
        if language == "en" and not space and not (listed == last and is_listed(last)):
            yield (stem := _ENDINGS[word.word_class].sub("", last))
            if stem != last and word.word_class != NOUN:
                yield from (stem + "e", stem + stem[-1:], re.sub("i$", "y", stem))
