"""Learns the space of uses from a sample, with no outside knowledge."""

import numpy as np
import scipy.linalg
from scipy import sparse

from sensestream.core.arrays import Array, Floats, Ids, Ints, kernel
from sensestream.core.senses.factoring import positive_pmi, row_vectors, unit
from sensestream.core.senses.sampling import Sample, words_of
from sensestream.core.senses.space import Packed, Space
from sensestream.core.senses.vectors import sum_up
from sensestream.core.senses.vocabulary import Vocabulary, commonest
from sensestream.core.text.index import Index
from sensestream.core.text.passages import CLASS_BITS

WIDTH = 128

_MOST_LEMMAS, _MOST_SLOTS = 60_000, 120_000
_WINDOW = 5
_LARGE = 1_000_000
"""In fewer content words than this, a pair seen once is too much of the evidence to drop."""
_FIRST_WIDTH = 128
_COMMON_LEMMA, _COMMON_SLOT = 2e-3, 5e-3
"""Anything this frequent counts half (Arora, Liang and Ma, 2017)."""
_SYNTAX = 0.7
_USES_A_WORD, _MOST_WORDS = 100, 4000
_RIDGE = 1.5
_PAIRS_AT_ONCE = 4_000_000


def topic_lemmas(vocabulary: Vocabulary) -> tuple[Ids, Floats]:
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
    rng = np.random.default_rng(seed)
    width = int(np.clip(np.sqrt(len(sample.stream)) / 4, 8, _FIRST_WIDTH))
    lemmas = row_vectors(positive_pmi(_cooccurrence(sample, len(lemma_ids))), width, rng)
    lemmas = _weighted(lemmas, lemma_shares, _COMMON_LEMMA)
    slot_ids, fillers = _slot_fillers(sample, len(vocabulary))
    slot_shares = fillers.sum(axis=0) / max(fillers.sum(), 1)
    slots = row_vectors(positive_pmi(fillers, unit_rows=True).T, width, rng)
    slots = _weighted(slots, slot_shares, _COMMON_SLOT)

    def space(lemmas: Floats, slots: Floats, balance: Floats, centre: Floats) -> Space:
        packed = Packed.of(lemmas), Packed.of(slots)
        return Space(lemma_ids, lemma_shares, packed[0], slot_ids, packed[1], balance, centre)

    first = space(lemmas, slots, np.ones(2, np.float32), np.zeros(width, np.float32))
    uses, groups = _some_uses(sample, vocabulary)
    own = first.lemma_index.find(vocabulary.ids[words_of(uses)] & ~CLASS_BITS)
    both = unit(sum_up(first, sample.stream, uses["context"], own)[0])
    both[:, 1] *= _SYNTAX
    projection = _discriminant(both.reshape(len(both), 2 * width), groups).reshape(2, width, -1)
    projected = [both[:, half] @ projection[half] for half in range(2)]
    count = max(len(both), 1)
    balance = np.array(
        [np.linalg.norm(half, axis=1).sum() / count for half in projected], np.float32
    )
    centre = sum(
        unit(half).sum(axis=0) * b / count for half, b in zip(projected, balance, strict=True)
    )
    return space(lemmas @ projection[0], slots @ projection[1], balance, np.asarray(centre))


def _weighted(vectors: Floats, shares: Floats, common: float) -> Floats:
    """Unit vectors around their mean, shortened for what is frequent."""
    vectors, known = unit(vectors), vectors.any(axis=1)
    mean = shares @ vectors / max(shares.sum(), 1e-9)
    weights = known * common / (common + shares)
    return (unit(vectors - mean.astype(np.float32)) * weights[:, None]).astype(np.float32)


def _cooccurrence(sample: Sample, size: int) -> Array:
    """A slice of the lemmas at a time, so that only the pairs that are kept pile up."""
    pairs = int((sample.passages[:, 1] - sample.passages[:, 0]).sum()) * _WINDOW
    least = 2 if pairs > _LARGE * _WINDOW else 1
    slices = 1 + pairs // (8 * _PAIRS_AT_ONCE)
    found = []
    for part in range(slices):
        keys = _pairs(sample.stream, sample.passages, size, part, slices)
        keys.sort()
        found.append(_runs(keys, least))
    keys, counts = (np.concatenate(column) for column in zip(*found, strict=True))
    rows, columns = np.divmod(keys, np.uint32(max(size, 1)))
    half = sparse.csr_array(
        (counts, (rows.astype(np.int32), columns.astype(np.int32))), (size, size)
    )
    return half + half.T  # type: ignore[no-any-return]


@kernel
def _pairs(stream: Array, passages: Array, size: int, part: int, parts: int) -> Array:
    total = 0
    for start, end in passages:
        total += (end - start) * _WINDOW
    keys, count = np.empty(total + 1, np.uint32), 0  # pages that are not written take no memory
    lowest, highest = part * size // parts, (part + 1) * size // parts
    for start, end in passages:
        for i in range(start, end):
            for j in range(i + 1, min(end, i + _WINDOW + 1)):
                low, high = min(stream[i], stream[j]), max(stream[i], stream[j])
                keys[count] = low * size + high
                count += (low >= 0) & (low < high) & (lowest <= high) & (high < highest)
    return keys[:count]


@kernel
def _runs(keys: Array, least: int) -> tuple[Array, Array]:
    """The sorted keys that come `least` times or more, and their counts."""
    distinct, counts = (
        np.empty(len(keys) // least, keys.dtype),
        np.empty(len(keys) // least, np.float32),
    )
    size = start = 0
    for end in range(1, len(keys) + 1):
        if end == len(keys) or keys[end] != keys[start]:
            if end - start >= least:
                distinct[size], counts[size] = keys[start], end - start
                size += 1
            start = end
    return distinct[:size].copy(), counts[:size].copy()


def _slot_fillers(sample: Sample, words: int) -> tuple[Array, Array]:
    """The commonest slots, and how often each well-attested word is in each."""
    slots = sample.uses["context"]["slots"]
    ids, counts = _runs(np.sort(slots, axis=None), 5 if len(slots) > _LARGE // 4 else 2)
    kept = commonest(counts * (ids != 0), _MOST_SLOTS)
    index = Index(ids[kept][ids[kept] != 0])
    sizes = sample.sizes()
    attested = sizes >= min(30, np.median(sizes[sizes > 0]) if sizes.any() else 0)
    parts = [sparse.csr_array((words, len(index)), dtype=np.float32)]
    for start in range(0, len(slots), _PAIRS_AT_ONCE // 8):
        own = slice(start, start + _PAIRS_AT_ONCE // 8)
        rows, columns = words_of(sample.uses[own]), index.find(slots[own])
        found = (columns >= 0) & attested[rows, None]
        cells = np.broadcast_to(rows[:, None], columns.shape)[found], columns[found]
        parts.append(sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), parts[0].shape))
    return index.ids, sum(parts[1:], parts[0])[attested & (sizes > 0)]


def _some_uses(sample: Sample, vocabulary: Vocabulary) -> tuple[Array, Ints]:
    """A few uses of each of many words, and the bounds of each word's."""
    sizes = np.minimum(sample.sizes(), _USES_A_WORD) * ~vocabulary.is_phrase
    words = np.argsort(-sizes, kind="stable")[:_MOST_WORDS]
    uses = [sample.of(word)[:_USES_A_WORD] for word in words if sizes[word]]
    return np.concatenate([sample.uses[:0], *uses]), sizes[words][sizes[words] > 0]


def _discriminant(vectors: Floats, sizes: Ints) -> Floats:
    """Regularised linear discriminant analysis, with words as the classes.

    What tells two words' uses apart also tells two senses' uses apart, and needs no labels.
    With too few words to show all such directions, the vectors' own spread fills in.
    """
    width = vectors.shape[1]
    if not len(sizes):
        return np.eye(width, min(WIDTH, width), dtype=np.float32)
    centred = vectors - vectors.mean(axis=0)
    means = np.add.reduceat(centred, np.cumsum(sizes) - sizes) / np.sqrt(sizes)[:, None]
    total = (centred.T @ centred).astype(np.float64)
    between = means.T @ means
    within = total - between
    ridge = _RIDGE * max(np.trace(within), 1e-6) / width * np.eye(width)
    values, directions = scipy.linalg.eigh(between + total * width / len(vectors), within + ridge)
    kept = slice(None, -WIDTH - 1, -1)
    lengths = np.maximum(values[kept], 0) ** 0.25 * np.sqrt(len(vectors))
    return np.asarray(directions[:, kept] * lengths, np.float32)
