"""A pipeline's own rules for parts of speech and lemmas, on words that stand alone."""

import re
from typing import Any

import numpy as np
from spacy import attrs
from spacy.language import Language
from spacy.tokens import Doc

from sensestream.core.arrays import Array, Ints
from sensestream.core.text.memo import Memo
from sensestream.core.text.packing import TOKEN, Lexicon
from sensestream.core.text.tokens import token_row

_RULED = [attrs.POS, attrs.MORPH, attrs.LEMMA]
_ANY_WORD = "zzz"


class Lemmas:
    """The attribute ruler is slow, and treats alike all the words that none of its rules names."""

    def __init__(self, nlp: Language, lexicon: Lexicon) -> None:
        pipes: dict[str, Any] = dict(nlp.pipeline)
        self._vocab, self._lexicon, self.tags = nlp.vocab, lexicon, pipes["tagger"].labels
        self._ruler, self._lemmatizer = pipes["attribute_ruler"], pipes["lemmatizer"]
        self._named, self._ruled = _named(self._ruler.patterns), Memo((len(_RULED),), np.uint64)
        index = self._lemmatizer.lookups.get_table("lemma_index", {})
        for pos in list(index):
            index[pos] = set(index[pos])  # shipped as lists, and searched for every new word

    def tokens(self, orths: Array, tags: Ints) -> Array:
        """A TOKEN for each word with its tag."""
        words = list(map(self._vocab.strings.as_string, orths.tolist()))
        named = np.array([bool(self._named.search(word.lower())) for word in words])
        keys = orths * named * np.uint64(2 * len(self.tags) + 1) + tags.astype(np.uint64)
        rows = self._ruled.rows(
            keys,
            lambda new: self._rule([words[i] if named[i] else _ANY_WORD for i in new], tags[new]),
        )
        doc: Any = Doc(self._vocab, words=words)
        doc.from_array(_RULED, self._ruled.values[rows])
        lemmatise, names = self._lemmatizer.lemmatize, [self.tags[tag] for tag in tags.tolist()]
        entries = [
            token_row(self._lexicon, word, token.lemma_ or lemmatise(token)[0], token.pos_, name)
            for word, token, name in zip(words, doc, names, strict=True)
        ]
        self._lemmatizer.cache.clear()
        return np.array(entries, TOKEN)

    def _rule(self, words: list[str], tags: Ints) -> Array:
        """Bars keep the words apart, so that no rule spans two."""
        names = [name for tag in tags.tolist() for name in (self.tags[tag], "")]
        doc = Doc(self._vocab, words=[one for word in words for one in (word, "|")], tags=names)
        return self._ruler(doc).to_array(_RULED)[::2]  # type: ignore[no-any-return]


def _named(rules: list[Any]) -> re.Pattern[str]:
    """Finds the lower-cased words that some rule may treat specially."""
    words, patterns = set(), [r"\s"]
    for token in (token for rule in rules for pattern in rule["patterns"] for token in pattern):
        for attribute, test in token.items():
            match attribute, test:
                case "LOWER", str(word):
                    words.add(word)
                case "LOWER", {"IN": listed}:
                    words.update(listed)
                case "LOWER", {"REGEX": str(pattern)}:
                    patterns.append(pattern)
                case _ if attribute not in ("TAG", "DEP", "IS_SPACE"):
                    raise ValueError(f"a rule tests {attribute}")
    return re.compile("|".join([f"^(?:{'|'.join(map(re.escape, words))})$", *patterns]))
