"""Finds each use's substitutes among the store's own words, and names senses by them."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Floats, Ints, best_columns
from sensestream.core.encoding.checkpoints import Checkpoint
from sensestream.core.encoding.substitutes import Substitutes
from sensestream.core.messages import Neighbour, Sense
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.pipelines import function_words
from sensestream.core.text.words import Word

_CANDIDATES, _A_USE = 4000, 20
_CANDIDATES_A_SUBSTITUTE = 25
"""Where a text has few words, all uses would otherwise have the same substitutes."""
_IN_LABEL, _RELATED, _ALL_RELATED = 3, 5, 10


class UseSubstitutes(NamedTuple):
    weights: Floats
    """(uses, words), by each word's rank in the use."""
    words: Ints
    """Rows of the vocabulary."""


class Substituter:
    def __init__(self, checkpoint: Checkpoint, vocabulary: Vocabulary, language: str) -> None:
        self._checkpoint, self._vocabulary, self._language = checkpoint, vocabulary, language
        self._head = cache(self._load)

    def _load(self, word_class: int) -> tuple[Substitutes, Ints]:
        """For the commonest words of a class, and their rows."""
        vocabulary = self._vocabulary
        usable = (
            (vocabulary.classes == word_class) & ~vocabulary.is_phrase & (vocabulary.counts > 1)
        )
        rows = np.flatnonzero(usable)[np.argsort(-vocabulary.counts[usable], kind="stable")]
        rows = rows[: 10 * _CANDIDATES]
        head = Substitutes(self._checkpoint, [vocabulary.lemmas[row] for row in rows], _CANDIDATES)
        return head, rows[head.words]

    def of(self, word: int, vectors: Floats) -> UseSubstitutes:
        """The word is no substitute for itself."""
        head, rows = self._head(int(self._vocabulary.classes[word]))
        scores = head.scores(vectors)
        most = min(_A_USE, len(rows), _IN_LABEL + len(rows) // _CANDIDATES_A_SUBSTITUTE)
        best = np.argpartition(-scores, most - 1, axis=1)[:, :most] if most else scores.astype(int)
        order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1, kind="stable")
        seen, columns = np.unique(np.take_along_axis(best, order, axis=1), return_inverse=True)
        weights = np.zeros((len(vectors), len(seen)), np.float32)
        np.put_along_axis(
            weights, columns.reshape(best.shape), np.arange(1, most + 1) ** -0.5, axis=1
        )
        others = rows[seen] != word
        return UseSubstitutes(weights[:, others], rows[seen][others])

    def related(
        self, word: int, substitutes: UseSubstitutes, members: Floats
    ) -> list[list[Neighbour]]:
        """For each sense, the words that stand in for it and not for the others."""
        lemmas, stop = self._vocabulary.lemmas, function_words(self._language)
        sizes = members.sum(axis=1, keepdims=True)
        means, shares = (
            members @ substitutes.weights / sizes,
            members @ (substitutes.weights > 0) / sizes,
        )
        rivals = np.sort(means, axis=0)[-2] if len(means) > 1 else 0
        scores = (means - 0.5 * rivals) * (means == means.max(axis=0))
        spelt = [lemmas[row] for row in substitutes.words.tolist()]
        scores *= [
            len(own) > 1 and own not in stop and own not in lemmas[word].split() for own in spelt
        ]
        names = self._vocabulary.names
        return [
            [Neighbour(names[substitutes.words[at]], round(float(own[at]), 3)) for at in best]
            for own, best in zip(shares, best_columns(scores, _RELATED), strict=True)
        ]


def relabel(senses: list[Sense], substitutes: list[list[Neighbour]]) -> None:
    """Put the substitutes before the related words that the store's own text gave."""
    taken = {near.word for own in substitutes for near in own}
    for sense, own in zip(senses, substitutes, strict=True):
        sense.related = [*own, *(near for near in sense.related if near.word not in taken)]
        del sense.related[_ALL_RELATED:]
        words = [Word.parse(near.word).lemma for near in sense.related] + sense.clues
        if words and not sense.in_names:
            sense.label = ", ".join(list(dict.fromkeys(words))[:_IN_LABEL])
        sense.contextual = True
