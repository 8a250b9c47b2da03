"""The senses of one word, from its sample of uses."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, kernel
from sensestream.core.senses.clustering import Hints, cluster, count_documents, sharpen
from sensestream.core.senses.factoring import unit
from sensestream.core.senses.regression import fit
from sensestream.core.senses.sampling import Sample
from sensestream.core.senses.space import Space
from sensestream.core.senses.tables import WordTable
from sensestream.core.senses.trends import movement
from sensestream.core.senses.vectors import SLOT_BIT, Cues, Uses, describe, find_cues

EXAMPLES = 3
CLUES = 16


@dataclass(slots=True)
class Findings:
    """All that is kept of a word once its uses are clustered. Senses are commonest first."""

    table: WordTable
    shares: Floats
    uses: Floats
    """(2, senses): before and in the recent stretch."""
    documents: Ints
    of_documents: Ints
    clues: Ints
    """(senses, CLUES): rows of the space's lemmas, best first, then -1."""
    examples: Ints
    """(senses, EXAMPLES): rows of the sample, best first, then -1."""
    witnesses: dict[int, Ints]
    """For a sense that has emerged or faded, examples from the stretch where it is common."""
    overlap: Floats | None


class Past(NamedTuple):
    """What the previous model says of a word's sampled uses."""

    labels: Ints
    senses: int
    known: Array
    """Whether that model was made from the use."""


def induce_word(
    space: Space,
    sample: Sample,
    word: int,
    own: int,
    seeds: Floats,
    past: Past | None,
    merge_above: float,
    rng: np.random.Generator,
) -> Findings:
    """`own` is the row of the word's lemma in the space."""
    records, first = sample.of(word), int(sample.bounds[2 * word])
    recent, documents = int(sample.bounds[2 * word + 1]) - first, records["document"]
    cues = find_cues(space, sample.stream, records["context"], own)
    uses = describe(space, sample.stream, records["context"], own, cues)
    strata = (np.arange(len(records)) >= recent).astype(np.int64)
    former = np.where(past.known & (strata == 0), past.labels, -1) if past else None
    hints = Hints(documents, records["name"], recent, seeds, former)
    labels = cluster(sharpen(uses, len(cues.keys)), hints, merge_above, rng)

    drawn = np.bincount(strata * (labels.max() + 1) + labels, minlength=2 * (labels.max() + 1))
    drawn = drawn.reshape(2, -1)
    estimated = drawn * (sample.totals[word] / np.maximum(drawn.sum(axis=1), 1))[:, None]
    order = np.argsort(-estimated.sum(axis=0), kind="stable")[: np.count_nonzero(drawn.any(axis=0))]
    labels, count = (
        np.argsort(np.append(order, np.flatnonzero(~drawn.any(axis=0))))[labels],
        len(order),
    )

    centres = unit((labels == np.arange(count)[:, None]).astype(np.float32) @ uses.vectors)
    cosines = uses.vectors @ centres.T
    fits = cosines[np.arange(len(labels)), labels]
    by_fit = np.lexsort([fits, labels])
    sizes = drawn.sum(axis=0)[order]
    low_fits = fits[by_fit[np.cumsum(sizes) - sizes + sizes // 10]]
    weights = fit(uses, labels, count, len(cues.keys), rng) if count > 1 else None
    in_documents = count_documents(strata * count + labels, documents, 2 * count).reshape(2, -1)
    of_documents = count_documents(strata, documents, 2)

    merit = _merit(records, cosines, labels, fits)
    witnesses = {}
    if count > 1 and of_documents.all():
        for sense in range(count):
            if kind := movement(in_documents[:, sense], of_documents):
                within = np.where(strata == (kind == "emerged"), merit, -np.inf)
                witnesses[sense] = _best(within, labels, documents, count, first)[sense]
    return Findings(
        WordTable.of(cues, weights, centres, low_fits),
        estimated.sum(axis=0)[order] / estimated.sum(),
        drawn[:, order],
        in_documents,
        of_documents,
        _clues(space, cues, uses, labels, count),
        _best(merit, labels, documents, count, first),
        witnesses,
        _overlap(past, labels, count) if past else None,
    )


def _overlap(past: Past, labels: Ints, count: int) -> Floats:
    """Uses that the old model never saw say little of what its senses meant."""
    weights = np.where(past.known, 1, 0.02)
    cells = np.bincount(past.labels * count + labels, weights, past.senses * count)
    return cells.reshape(past.senses, count)


def _merit(records: Array, cosines: Floats, labels: Ints, fits: Floats) -> Floats:
    """A good example is typical of its sense, unlike the others, and a sentence of fair length."""
    cosines[np.arange(len(labels)), labels] = 0
    length = records["lead"].astype(np.int64) + records["trail"]
    awkward = np.maximum(45 - length, 0) / 60 + np.maximum(length - 110, 0) / 400
    return fits - 0.5 * cosines.max(axis=1) - awkward - 0.1 * (records["phrase"] >= 0)  # type: ignore[no-any-return]


def _best(merit: Floats, labels: Ints, documents: Ints, count: int, first: int) -> Ints:
    order = np.argsort(-merit, kind="stable")[: np.isfinite(merit).sum()]
    chosen = _first_of_each(order, labels, np.ascontiguousarray(documents), count)
    return np.where(chosen < 0, -1, first + chosen)


@kernel
def _first_of_each(order: Array, labels: Array, documents: Array, count: int) -> Array:
    """Each sense's first few uses, from different documents."""
    chosen = np.full((count, EXAMPLES), -1)
    for use in order:
        own = chosen[labels[use]]
        for place in range(EXAMPLES):
            if own[place] < 0:
                own[place] = use
            if documents[own[place]] == documents[use]:
                break
    return chosen


def _clues(space: Space, cues: Cues, uses: Uses, labels: Ints, count: int) -> Ints:
    """The lemmas that stand near a sense far more than elsewhere, or near the word's others."""
    lemmas = cues.keys[: np.searchsorted(cues.keys, SLOT_BIT)].astype(np.int64)
    cells = np.repeat(labels, np.diff(uses.bounds)) * len(cues.keys) + uses.cues
    near = np.bincount(cells, uses.strengths, count * len(cues.keys))
    near = near.reshape(count, -1)[:, : len(lemmas)]
    totals = near.sum(axis=1, keepdims=True)
    others = (near.sum(axis=0) - near) / np.maximum(totals.sum() - totals, 1)
    expected = totals * np.maximum(others, space.lemma_shares[lemmas]) + 0.1
    scores = near * np.log((near + 1e-9) / expected) * (near >= 0.7)
    best = np.argsort(-scores, axis=1, kind="stable")[:, :CLUES]
    clues = np.full((count, CLUES), -1)
    clues[:, : best.shape[1]] = np.where(np.take_along_axis(scores, best, 1) > 0, lemmas[best], -1)
    return clues
