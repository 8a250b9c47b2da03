"""The senses of one word, from its sample of uses."""

from dataclasses import dataclass

import numpy as np

from sensestream.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    best_columns,
    count_distinct,
    kernel,
    unit,
)
from sensestream.core.change.dated import from_the_start
from sensestream.core.model.induced import STRATA, Change, SampleCounts
from sensestream.core.text.collocations import TypicalPhrases
from .clustering import cluster, membership, overcluster
from .continuity import PreviousTags, reconcile
from .merging import join_meanings, of_names
from .news import changes_of, with_new_usages
from .regression import Weights, fit
from .space import Space
from .tables import WordTable
from .uses import WordUses
from .vectors import SLOT_BIT, Collocates, UseVectors

EXAMPLES = 3
CLUES = 16
_SHARPNESS, _BY_CLUSTER = 12, 0.4


@dataclass(slots=True)
class Findings:
    """All that is kept of a word once its uses are clustered. Senses are commonest first."""

    table: WordTable
    shares: Floats
    counts: SampleCounts
    clues: Ints
    """(senses, CLUES): rows of the space's lemmas, best first, then -1."""
    examples: Ints
    """(senses, EXAMPLES): rows of the sample, best first, then -1."""
    changes: list[Change]
    """Their uses are rows of the sample: the examples."""
    phrases: TypicalPhrases
    """Its uses are rows of the sample."""
    in_names: Mask
    overlap: Floats | None
    order: Ints
    """The label that each sense had."""


def cluster_uses(
    uses: WordUses,
    *,
    ego_seeds: Floats,
    earlier: PreviousTags | None,
    shift: float,
    rng: np.random.Generator,
) -> Ints:
    """Each use's sense. O(uses * clusters * width).

    `ego_seeds`, (seeds, width), are the directions of the clusters of the word's ego network.
    `shift` is added to the thresholds of merging.
    """
    plain = uses.embedded.vectors
    fine = overcluster(uses.sharp, uses.hints, ego_seeds, rng)
    labels = join_meanings(
        plain, cluster(plain, uses.sharp, fine, uses.hints, shift), uses.hints, shift
    )
    if earlier and earlier.binding:
        labels = reconcile(plain, labels, earlier, uses.hints, shift)
    # Those that were made of the recent uses alone would seem new whatever they hold.
    of_all_times = fine[fine[:, : uses.hints.recent].any(axis=1) | (uses.hints.recent == 0)]
    return with_new_usages(uses, plain, labels, of_all_times > 0, earlier)


def summarise(
    word: WordUses,
    labels: Ints,
    *,
    earlier: PreviousTags | None,
    rng: np.random.Generator,
    points: Floats | None = None,
) -> Findings:
    """The senses that these labels make. Examples are chosen by `points`, (uses, any width), if
    the labels came from other vectors than the word's own."""
    sample, records, strata, uses = word.sample, word.records, word.strata, word.embedded
    segments, collocates = records["segment"], word.collocates
    count = int(labels.max()) + 1  # 1. the commonest comes first
    drawn = np.bincount(strata * count + labels, minlength=STRATA * count).reshape(STRATA, count)
    estimated = drawn * (sample.totals[word.word] / np.maximum(drawn.sum(axis=1), 1))[:, None]
    order = np.argsort(-estimated.sum(axis=0), kind="stable")
    labels, drawn, estimated = np.argsort(order)[labels], drawn[:, order], estimated[:, order]

    members = membership(labels)
    centres = unit(members @ uses.vectors)  # 2. what tagging needs
    cosines = uses.vectors @ centres.T
    fits, sizes = cosines[np.arange(len(labels)), labels], drawn.sum(axis=0)
    low_fits = fits[np.lexsort([fits, labels])[np.cumsum(sizes) - sizes + sizes // 10]]
    weights = _train(word, members, earlier, rng) if count > 1 else None

    if points is not None:  # 3. what people need
        cosines = points @ unit(members @ points).T
    changes = changes_of(word, labels, cosines.argmax(axis=1) == labels)
    merit = _merit(records, cosines, labels)
    documents = sample.segments[segments]
    numbers = documents["number"]
    counts = SampleCounts(sizes, count_distinct(labels, numbers, count), len(np.unique(numbers)))
    for change in changes:
        change.uses = word.rows[from_the_start(change.uses, merit, segments, documents["time"])]
    phrases = TypicalPhrases(records["around"], labels, segments, word.space.lemma_shares)
    phrases.uses = word.rows[phrases.uses]
    return Findings(
        table=WordTable.of(collocates, weights, centres, low_fits),
        shares=estimated.sum(axis=0) / estimated.sum(),
        counts=counts,
        clues=_clues(word.space, collocates, uses, labels, count),
        examples=_best(merit, labels, segments, count, word.rows),
        changes=changes,
        phrases=phrases,
        in_names=of_names(labels, word.hints) if count > 1 else np.zeros(1, np.bool_),
        overlap=earlier.overlap(labels, count) if earlier else None,
        order=order,
    )


def _train(
    word: WordUses, members: Floats, earlier: PreviousTags | None, rng: np.random.Generator
) -> Weights:
    """A large sense's cluster takes in doubtful uses, so nearness to the centres counts as well."""
    if earlier and earlier.binding:
        return fit(word.embedded, earlier.soften(members), len(word.collocates.keys), rng)
    odds = np.exp(_SHARPNESS * word.sharp @ unit(members @ word.sharp).T)
    targets = _BY_CLUSTER * members.T + (1 - _BY_CLUSTER) * odds / odds.sum(axis=1, keepdims=True)
    return fit(word.in_sentences(), targets, len(word.collocates.keys), rng)


def _merit(records: Array, cosines: Floats, labels: Ints) -> Floats:
    """A good example is typical of its sense, unlike the others, and a sentence of fair length."""
    own = np.arange(len(labels)), labels
    fits, cosines[own] = cosines[own], 0
    length = records["lead"].astype(np.int64) + records["trail"]
    awkward = np.maximum(45 - length, 0) / 60 + np.maximum(length - 110, 0) / 400
    return fits - 0.5 * cosines.max(axis=1) - awkward - 0.1 * (records["phrase"] >= 0)  # type: ignore[no-any-return]


def _best(merit: Floats, labels: Ints, segments: Ints, count: int, rows: Ints) -> Ints:
    order = np.argsort(-merit, kind="stable")
    chosen = _first_of_each(order, labels, np.ascontiguousarray(segments), count)
    return np.where(chosen < 0, -1, rows[chosen])


@kernel
def _first_of_each(order: Array, labels: Array, segments: Array, count: int) -> Array:
    """Each sense's first few uses, from different segments."""
    chosen = np.full((count, EXAMPLES), -1)
    for use in order:
        own = chosen[labels[use]]
        for place in range(EXAMPLES):
            if own[place] < 0:
                own[place] = use
            if segments[own[place]] == segments[use]:
                break
    return chosen


def _clues(
    space: Space, collocates: Collocates, uses: UseVectors, labels: Ints, count: int
) -> Ints:
    """The lemmas that stand near a sense far more than elsewhere, or near the word's others."""
    lemmas = collocates.keys[: np.searchsorted(collocates.keys, SLOT_BIT)].astype(np.int64)
    cells = np.repeat(labels, np.diff(uses.bounds)) * len(collocates.keys) + uses.collocates
    near = np.bincount(cells, uses.strengths, count * len(collocates.keys))
    near = near.reshape(count, -1)[:, : len(lemmas)]
    totals = near.sum(axis=1, keepdims=True)
    others = (near.sum(axis=0) - near) / np.maximum(totals.sum() - totals, 1)
    expected = totals * np.maximum(others, space.lemma_shares[lemmas]) + 0.1
    scores = near * np.log((near + 1e-9) / expected) * (near >= 0.7)
    clues = np.full((count, CLUES), -1)
    for sense, columns in enumerate(best_columns(scores, CLUES)):
        clues[sense, : len(columns)] = lemmas[columns]
    return clues
