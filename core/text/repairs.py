"""Mends an English parse: a hyphenated word becomes one token, and wrong lemmas are put right."""

import re
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ints, Mask, kernel
from .lemma_table import correct_lemma, is_listed, singular
from .memo import Memo
from .packing import CAPITALISED, POS_CODES, UPPER_CASE, WORDLIKE, Lexicon
from .words import is_wordlike

_NOUN, _PROPN, _VERB, _ADJ = (POS_CODES[pos] for pos in ("NOUN", "PROPN", "VERB", "ADJ"))
_PRON = POS_CODES["PRON"]
_QUALIFIERS = _ADJ, POS_CODES["NUM"], POS_CODES["ADP"], POS_CODES["DET"]
_PARTICIPLES = "VBD", "VBG", "VBN"
_NOMINAL = "nsubj", "nsubjpass", "dobj", "pobj", "attr"
_ADJECTIVAL = "amod", "acomp", "compound", "nmod"
_PREFIX = re.compile(".|anti|bio|co|counter|cross|ex|micro|mid|multi|non|post|pre|re|self")
_SUFFIXES = frozenset(["free", "like", "only", "style", "type", "wide"])


class _Part(NamedTuple):
    form: str
    lemma: str
    tag: str
    pos: int


class Repairs:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._lemmas = lexicon, Memo((), np.uint32)

    def apply(self, tokens: Array) -> tuple[Array, Mask]:
        """The mended tokens, and which of the given ones start one. `tokens` is spoilt."""
        self._correct_lemmas(tokens)
        return self._join_hyphenated(tokens)

    def _correct_lemmas(self, tokens: Array) -> None:
        pos = tokens["pos"]
        content = (pos >= _NOUN) & (pos <= _ADJ) & (tokens["flags"] & WORDLIKE != 0)
        abbreviation = (pos == _PROPN) & (tokens["flags"] & UPPER_CASE != 0)
        own = np.flatnonzero(content & ~abbreviation)
        columns = tokens["form"][own], tokens["lemma"][own], pos[own]
        keys = (columns[0].astype(np.int64) << 30 | columns[1]) << 3 | columns[2]

        def correct(new: Ints) -> Array:
            rows = zip(*(column[new].tolist() for column in columns), strict=True)
            return np.array([self._lemma(*row) for row in rows])

        rows = self._lemmas.rows(keys, correct)
        tokens["lemma"][own] = self._lemmas.values[rows]

    def _lemma(self, form_number: int, lemma_number: int, pos: int) -> int:
        form, lemma = self._lexicon.strings[form_number], self._lexicon.strings[lemma_number]
        noun = pos in (_NOUN, _PROPN)
        corrected = singular(form, name=pos == _PROPN) if noun else None
        corrected = corrected or correct_lemma(form, lemma, noun=noun)
        return self._lexicon[corrected] if is_wordlike(corrected) else lemma_number

    def _join_hyphenated(self, tokens: Array) -> tuple[Array, Mask]:
        hyphens = 1 + np.flatnonzero(tokens["form"][1:-1] == self._lexicon["-"])
        before, own, after = (tokens[hyphens + step] for step in (-1, 0, 1))
        tight = (before["end"] == own["start"]) & (own["end"] == after["start"])
        binding = map(self._binds, self._parts(before[tight]), self._parts(after[tight]))
        hyphens = hyphens[tight][np.fromiter(binding, np.bool_)]
        starts = np.ones(len(tokens), np.bool_)
        if not len(hyphens):
            return tokens, starts
        starts[hyphens] = starts[hyphens + 1] = False
        words, firsts = np.cumsum(starts) - 1, np.flatnonzero(starts)
        heads = np.arange(len(tokens)) + tokens["head"]
        tops, lasts = _highest(heads, words, len(firsts)), np.append(firsts[1:], len(tokens)) - 1
        joined = tokens.take(tops)
        joined["head"] = words[heads[tops]] - np.arange(len(joined))
        joined["start"], joined["end"] = tokens["start"][firsts], tokens["end"][lasts]
        for word in np.unique(words[hyphens]).tolist():
            first, token = firsts[word], joined[word]
            parts = self._parts(tokens[first : lasts[word] + 1 : 2])
            label = self._lexicon.strings[token["label"]]
            lemma, token["pos"] = _whole_word(parts, (tops[word] - first + 1) // 2, label)
            token["form"] = self._lexicon["-".join(part.form for part in parts)]
            token["lemma"] = self._lexicon[lemma]
            token["flags"] = tokens["flags"][first] & CAPITALISED | WORDLIKE * is_wordlike(lemma)
        return joined, starts

    def _parts(self, tokens: Array) -> list[_Part]:
        strings = self._lexicon.strings
        return [
            _Part(strings[form], strings[lemma], strings[tag], pos)
            for form, lemma, tag, *_, pos, _ in tokens.tolist()
        ]

    @staticmethod
    def _binds(left: _Part, right: _Part) -> bool:
        """Not in "bank-owned" or "fish-like", where the noun means what it means alone."""
        if not (left.form.isalpha() and right.form.isalpha()):
            return False
        dash = right.pos == _PRON or right.form == "the"  # the bank-it was shut
        modifier = right.tag in _PARTICIPLES or right.pos == _ADJ or right.form in _SUFFIXES
        if not (modifier or dash) or left.pos not in (_NOUN, _PROPN):
            return True
        bound = bool(_PREFIX.fullmatch(left.form)) or right.form in ("old", "long")
        return bound or is_listed(f"{left.form}-{right.form}")


def _whole_word(parts: list[_Part], top: int, label: str) -> tuple[str, int]:
    """The lemma and part of speech of a hyphenated word, whose head is the part `top`."""
    lemmas, pos = [part.form for part in parts], parts[top].pos
    qualifies = parts[0].pos in _QUALIFIERS and len(parts[0].form) > 1
    if label in _ADJECTIVAL and (pos == _VERB or (pos == _NOUN and qualifies)):
        pos = _ADJ  # well-known, long-term
    elif pos not in (_NOUN, _PROPN) and label in _NOMINAL:
        pos = _NOUN  # a follow-up
    elif pos == _VERB and parts[-1].pos == _VERB:
        lemmas[-1] = parts[-1].lemma  # e-mailed
    elif pos != _ADJ and lemmas[-1] != "on":  # mothers-in-law, but not hands-on
        lemmas[top] = parts[top].lemma
    if pos in (_NOUN, _PROPN):  # the plural is at the end, whichever part is the head
        particle = lemmas[-1] in ("ups", "offs", "ins", "outs", "ons")
        lemmas[-1] = lemmas[-1][:-1] if particle else singular(lemmas[-1], name=True) or lemmas[-1]
    return "-".join(lemmas), pos


@kernel
def _highest(heads: Array, words: Array, count: int) -> Array:
    """Each word's token nearest the root, the last of equals. Its arc cannot make a cycle."""
    tops, depths = np.zeros(count, np.int64), np.full(count, len(heads))
    for token in range(len(heads)):
        depth, at, word = 0, token, words[token]
        alone = words[token - 1] != word and words[(token + 1) % len(words)] != word
        while not alone and heads[at] != at and depth < len(heads) - 1:
            depth, at = depth + 1, heads[at]
        if depth <= depths[word]:
            tops[word], depths[word] = token, depth
    return tops
