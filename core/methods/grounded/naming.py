"""Tells people what a sense is: its related words, a label, and what it is a kind of."""

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, kernel
from sensestream.core.messages import Neighbour, Sense
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.passages import CLASS_BITS
from sensestream.core.thesaurus.similarity import Thesaurus
from .factoring import Matrix
from .space import Space
from .tables import SenseTables

_RELATED, _IN_LABEL, _CLUES = 10, 3, 8
_LEAST_COSINE = 0.3
_THESAURUS_BONUS, _FAMILIAR_BONUS, _CONTESTED = 0.15, 0.02, 0.25
_WITNESSES, _OWN_WEIGHT = 20, 6
_LEAST_VOTES, _LEAST_KIND_COSINE = 9, 0.45
_LEAST_SAID, _LEAST_SHARE_SAID = 2, 0.25
"""Of all the times that the text says what the word itself is."""


class Namer:
    """A word is related to a sense when one of its own common senses is used alike.

    Candidates are the word's thesaurus neighbours and its senses' clues: a rare sense has few
    neighbours. Each goes to one sense only, so no label could name two.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        thesaurus: Thesaurus,
        tables: SenseTables,
        shares: Floats,
        kinds: Matrix,
    ) -> None:
        self._vocabulary, self._thesaurus = vocabulary, thesaurus
        self._bounds = np.ascontiguousarray(tables.bounds[:, 0])
        self._centres = np.array(tables.centres.values), np.array(tables.centres.scales)
        self._trust = (np.minimum(2 * shares, 1) ** 0.15).astype(np.float32)
        familiar = _FAMILIAR_BONUS * np.log(np.minimum(vocabulary.counts, 2000))
        self._familiar = familiar.astype(np.float32)
        self._lemma_words = _words_of_lemmas(vocabulary, tables.space)
        self._kinds = _Kinds(kinds, len(vocabulary))

    def name(self, word: int, clues: Ints) -> list[Sense]:
        """Senses with no id, share or examples yet. `clues` has rows of the space for each."""
        lemmas, spelt, names = self._vocabulary.lemmas, self._vocabulary.names, []
        ranked = self._related(word, clues)
        for sense, rows in enumerate(self._lemma_words[clues, 0].tolist()):
            near = [lemmas[row] for row in rows if row >= 0 and lemmas[row]][:_CLUES]
            best = ranked[sense][:_RELATED]
            words = list(dict.fromkeys([*(lemmas[row] for row, _ in best), *near]))
            related = [Neighbour(spelt[row], round(min(cosine, 1), 3)) for row, cosine in best]
            label = ", ".join(words[:_IN_LABEL]) or lemmas[word]
            is_a = self._is_a(word, sense, ranked[sense])
            names.append(Sense("", spelt[word], label, 0, near, related, [], is_a))
        return names

    def _related(self, word: int, clues: Ints) -> list[list[tuple[int, float]]]:
        """For each sense, the rows of its related words with their cosines, best first."""
        lemmas = self._vocabulary.lemmas
        neighbours, scores = self._thesaurus.entry(word)
        nearby = self._lemma_words[clues.ravel(), self._vocabulary.classes[word]]
        rows, places = np.unique(np.append(neighbours, nearby[nearby >= 0]), return_index=True)
        bonus = np.append(np.sqrt(scores / scores.max(initial=1e-9)), np.zeros(len(nearby)))
        cosines = self._cosines(word, rows)
        nearest, best = cosines.argmax(axis=0), cosines.max(axis=0, initial=0)
        merit = best + _THESAURUS_BONUS * bonus[places] + self._familiar[rows]
        if len(cosines) > 1:
            merit -= _CONTESTED * np.sort(cosines, axis=0)[-2]
        order = np.argsort(-merit, kind="stable")
        order = order[best[order] >= _LEAST_COSINE]
        ranked: list[list[tuple[int, float]]] = [[] for _ in clues]
        columns = nearest[order].tolist(), rows[order].tolist(), best[order].tolist()
        for sense, row, cosine in zip(*columns, strict=True):
            if len(ranked[sense]) < _WITNESSES and lemmas[word] not in lemmas[row].split():
                ranked[sense].append((row, cosine))
        return ranked

    def _cosines(self, word: int, others: Ints) -> Floats:
        rows = others.astype(np.int64)
        return _nearest_senses(word, rows, self._bounds, *self._centres, self._trust)

    def _is_a(self, word: int, sense: int, related: list[tuple[int, float]]) -> str | None:
        """What the word and some related ones are said to be, if that is used like this sense."""
        above, votes = self._kinds.vote(word, np.array([row for row, _ in related], np.int64))
        if not len(above):
            return None
        cosines = self._cosines(word, above)
        merit = votes * cosines[sense] ** 2 * (cosines.argmax(axis=0) == sense)
        best = int(merit.argmax())
        if not merit[best] or cosines[sense, best] < _LEAST_KIND_COSINE:
            return None
        return self._vocabulary.lemmas[int(above[best])]


class _Kinds:
    def __init__(self, pairs: Matrix, words: int) -> None:
        self._above, self._counts = pairs.indices.astype(np.int64), pairs.data
        self._bounds = pairs.indptr.astype(np.int64)
        # "Thing" is above everything, and so says little.
        self._rarity = np.log(1 + words / (10 + np.bincount(self._above, minlength=words)))
        self._scratch = np.zeros((words, 2))

    def vote(self, word: int, related: Ints) -> tuple[Ints, Floats]:
        own = slice(*self._bounds[word : word + 2])
        least = max(_LEAST_SAID, _LEAST_SHARE_SAID * self._counts[own].sum())
        said = self._above[own][self._counts[own] >= least]
        if not len(said):
            return said, np.empty(0)
        above, votes = _vote(word, related, self._bounds, self._above, self._counts, self._scratch)
        kept = np.isin(above, said)
        return above[kept], (votes * self._rarity[above])[kept]


def _words_of_lemmas(vocabulary: Vocabulary, space: Space) -> Ints:
    """For each context lemma and for -1: any word with it, then its noun, verb and adjective."""
    table = np.full((len(space.lemma_ids) + 1, 4), -1)
    words = np.flatnonzero(~vocabulary.is_phrase)
    rows = space.lemma_index.find(vocabulary.ids[words] & ~CLASS_BITS)
    words, rows = words[rows >= 0], rows[rows >= 0]
    table[rows, 0] = table[rows, vocabulary.classes[words]] = words
    return table


@kernel
def _nearest_senses(
    word: int, others: Array, bounds: Array, centres: Array, scales: Array, trust: Array
) -> Array:
    """For each of the word's senses and each other word, the cosine with its nearest sense."""
    cosines = np.zeros((bounds[word + 1] - bounds[word], len(others)), np.float32)
    for column, other in enumerate(others):
        for theirs in range(bounds[other], bounds[other + 1]):
            for ours in range(bounds[word], bounds[word + 1]):
                product = np.float32(0)
                for j in range(centres.shape[1]):
                    product += np.float32(centres[ours, j]) * np.float32(centres[theirs, j])
                product *= scales[ours] * scales[theirs] * trust[theirs]
                cosines[ours - bounds[word], column] = max(
                    cosines[ours - bounds[word], column], product
                )
    return cosines


@kernel
def _vote(
    word: int, related: Array, bounds: Array, above: Array, counts: Array, scratch: Array
) -> tuple[Array, Array]:
    """The hypernyms that the word and enough related ones agree on."""
    for turn in range(2):
        found, votes, size = np.empty(256, np.int64), np.empty(256), 0
        for rank in range(-1, len(related)):
            voter, weight = (word, _OWN_WEIGHT) if rank < 0 else (related[rank], 1)
            for at in range(bounds[voter], bounds[voter + 1]):
                tally = scratch[above[at]]
                if turn == 0:
                    tally[0] += weight
                    tally[1] += weight * np.log2(1 + counts[at])
                    continue
                if tally[0] >= _LEAST_VOTES and above[at] != word and size < len(found):
                    found[size], votes[size] = above[at], tally[1]
                    size += 1
                tally[0] = tally[1] = 0
    return found[:size], votes[:size]
