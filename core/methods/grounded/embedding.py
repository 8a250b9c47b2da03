"""Learns the space of uses from a sample, with no outside knowledge."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import scipy.linalg
from scipy import sparse

from sensestream.core.arrays import (
    Array,
    Floats,
    Ids,
    Ints,
    Packed,
    bounds_of,
    commonest,
    frozen,
    runs,
    unit,
)
from sensestream.core.model.induced import STRATA
from sensestream.core.parallel import in_threads
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.index import Index
from sensestream.core.text.passages import CLASS_BITS
from .factoring import Matrix, positive_pmi, row_vectors
from .lemma_vectors import cooccurrence, count_runs, lemma_vectors, sections
from .sampling import Sample, words_of
from .space import Space
from .vectors import embed

_WIDTH = 128

_MOST_LEMMAS, _MOST_SLOTS = 60_000, 120_000
_MANY_USES = 250_000
"""Among fewer, a slot seen twice is too much of the evidence to drop."""
_FIRST_WIDTH = 128
_COMMON_LEMMA, _COMMON_SLOT = 2e-3, 5e-3
"""Anything this frequent counts half (Arora, Liang and Ma, 2017)."""
_SYNTAX = 0.7
_USES_A_WORD, _MOST_WORDS = 100, 4000
_RIDGE, _MOST_RIDGE = 0.7, 4
_FOR_BALANCE = 8
_WORDS_AT_ONCE, _USES_AT_ONCE = 100, 500_000


def context_lemmas(vocabulary: Vocabulary) -> tuple[Ids, Floats]:
    """The commonest content lemmas, and their shares of the text."""
    words = ~vocabulary.is_phrase
    ids, rows = np.unique(vocabulary.ids[words] & ~CLASS_BITS, return_inverse=True)
    counts = np.bincount(rows, vocabulary.counts[words])
    kept = commonest(counts, _MOST_LEMMAS)
    kept = kept[counts[kept] > 1]
    return ids[kept], (counts[kept] / max(counts.sum(), 1)).astype(np.float32)


def learn_space(
    sample: Sample, vocabulary: Vocabulary, lemma_ids: Ids, lemma_shares: Floats, seed: int
) -> Space:
    """Lemma vectors from co-occurrence, slot vectors from the words that fill them, and then one
    projection of both onto the directions that tell the uses of different words apart."""
    rng, text = np.random.default_rng(seed), sample.text
    width = int(np.clip(np.sqrt(len(text.lemmas)) / 4, 8, _FIRST_WIDTH))
    near, far, (slot_ids, slot_shares, fillers) = in_threads(
        [
            lambda: positive_pmi(cooccurrence(text, len(lemma_ids))),
            lambda: positive_pmi(sections(text, len(lemma_ids))),
            lambda: _slot_fillers(sample, len(vocabulary)),
        ]
    )
    near, far, slots = row_vectors([near, far, fillers], width, rng)
    lemmas = _weighted(lemma_vectors(text, near, far), lemma_shares, _COMMON_LEMMA)
    slots = _weighted(slots, slot_shares, _COMMON_SLOT)

    first = Space(
        lemma_ids=lemma_ids,
        lemma_shares=lemma_shares,
        lemmas=Packed.of(lemmas),
        slot_ids=slot_ids,
        slots=Packed.of(slots),
        balance=frozen(np.ones(2, np.float32)),
        centre=frozen(np.zeros(2 * width, np.float32)),
    )
    scatter, kept = _Scatter(3 * width), [np.empty((0, 3 * width), np.float32)]
    for uses, sizes in _some_uses(sample, vocabulary):
        own = first.lemma_index.find(vocabulary.ids[words_of(uses)] & ~CLASS_BITS)
        both = unit(embed(first, sample.stream, uses["context"], own, apart=True).vectors)
        vectors = np.hstack([both[:, 0], _SYNTAX * both[:, 1, :width]])
        scatter.add(vectors, sizes)
        kept.append(vectors[::_FOR_BALANCE].copy())
    caution = min(_RIDGE / text.trust, _MOST_RIDGE)
    projection = np.split(scatter.discriminant(caution), [2 * width])
    halves = np.split(np.concatenate(kept), [2 * width], axis=1)
    projected, count = list(map(np.matmul, halves, projection)), max(len(halves[0]), 1)
    balance = np.array(
        [np.linalg.norm(half, axis=1).sum() / count for half in projected], np.float32
    )
    centre = sum(
        unit(half).sum(axis=0) * b / count for half, b in zip(projected, balance, strict=True)
    )
    final = replace(first, balance=frozen(balance), centre=frozen(np.asarray(centre)))
    final.lemmas, final.slots = Packed.of(lemmas @ projection[0]), Packed.of(slots @ projection[1])
    return final


def _weighted(vectors: Floats, shares: Floats, common: float) -> Floats:
    """Unit vectors around their mean, shortened for what is frequent."""
    vectors, known = unit(vectors), vectors.any(axis=1)
    mean = shares @ vectors / max(shares.sum(), 1e-9)
    weights = known * common / (common + shares)
    return (unit(vectors - mean.astype(np.float32)) * weights[:, None]).astype(np.float32)


def _slot_fillers(sample: Sample, words: int) -> tuple[Array, Floats, Matrix]:
    """The commonest slots, their shares, and the PMI of each with each well-attested word."""
    slots = sample.uses["context"]["slots"]
    ids, counts = count_runs(np.sort(slots, axis=None), 5 if len(slots) > _MANY_USES else 2)
    kept = commonest(counts * (ids != 0), _MOST_SLOTS)
    index = Index(ids[kept][ids[kept] != 0])
    sizes = sample.sizes()
    attested = sizes >= min(30, np.median(sizes[sizes > 0]) if sizes.any() else 0)
    parts = [sparse.csr_array((words, len(index)), dtype=np.float32)]
    for start in range(0, len(slots), _USES_AT_ONCE):
        own = slice(start, start + _USES_AT_ONCE)
        rows, columns = words_of(sample.uses[own]), index.find(slots[own])
        found = (columns >= 0) & attested[rows, None]
        cells = np.broadcast_to(rows[:, None], columns.shape)[found], columns[found]
        parts.append(sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), parts[0].shape))
    fillers = sum(parts[1:], parts[0])[attested & (sizes > 0)]
    shares = fillers.sum(axis=0) / max(fillers.sum(), 1)
    return index.ids, shares, positive_pmi(fillers, unit_rows=True).T


def _some_uses(sample: Sample, vocabulary: Vocabulary) -> Iterator[tuple[Array, Ints]]:
    """A few uses of each of many words, and how many each has; some words at a time."""
    sizes = np.minimum(sample.sizes(), _USES_A_WORD) * ~vocabulary.is_phrase
    words = np.argsort(-sizes, kind="stable")[: min(_MOST_WORDS, np.count_nonzero(sizes))]
    for start in range(0, len(words), _WORDS_AT_ONCE):
        own = words[start : start + _WORDS_AT_ONCE]
        yield sample.uses[runs(sample.bounds[::STRATA][own], sizes[own])], sizes[own]


class _Scatter:
    """How uses vary, in all and from word to word."""

    def __init__(self, width: int) -> None:
        self._count, self._sum = 0, np.zeros(width)
        self._total, self._between = np.zeros((2, width, width))

    def add(self, vectors: Floats, sizes: Ints) -> None:
        sums = np.add.reduceat(vectors, bounds_of(sizes)[:-1])
        self._count += len(vectors)
        self._sum += sums.sum(axis=0)
        self._total += vectors.T @ vectors
        self._between += (sums.T / sizes) @ sums

    def discriminant(self, caution: float) -> Floats:
        """Regularised linear discriminant analysis, with words as the classes.

        What tells two words' uses apart also tells two senses' uses apart, and needs no labels.
        With too few words to show all such directions, the vectors' own spread fills in.
        """
        width, count = len(self._sum), self._count
        if not count:
            return np.eye(width, min(_WIDTH, width), dtype=np.float32)
        shift = np.outer(self._sum, self._sum) / count
        total, between = self._total - shift, self._between - shift
        within = total - between
        ridge = caution * max(np.trace(within), 1e-3) / width * np.eye(width)
        values, directions = scipy.linalg.eigh(between + total * width / count, within + ridge)
        kept = slice(None, -_WIDTH - 1, -1)
        lengths = np.maximum(values[kept], 0) ** 0.25 * np.sqrt(count)
        return np.asarray(directions[:, kept] * lengths, np.float32)
