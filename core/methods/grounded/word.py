"""The senses of one word, from its sample of uses."""

from dataclasses import dataclass

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, best_columns, count_distinct, kernel, unit
from sensestream.core.change.trends import faded_together, movement, news
from sensestream.core.model.induced import EARLIER, RECENT, STRATA, Movement, StratumCounts
from .clustering import Hints, cluster, membership
from .continuity import PreviousTags, reconcile
from .regression import fit
from .sampling import Sample
from .sharpening import sharpen
from .space import Space
from .tables import WordTable
from .vectors import SLOT_BIT, Collocates, UseVectors, embed, find_collocates

EXAMPLES = 3
CLUES = 16


@dataclass(slots=True)
class Findings:
    """All that is kept of a word once its uses are clustered. Senses are commonest first."""

    table: WordTable
    shares: Floats
    counts: StratumCounts
    clues: Ints
    """(senses, CLUES): rows of the space's lemmas, best first, then -1."""
    examples: Ints
    """(senses, EXAMPLES): rows of the sample, best first, then -1."""
    movements: dict[int, tuple[Movement, Ints]]
    """The senses that have emerged or faded, with examples from where they are common."""
    overlap: Floats | None


def induce_word(
    word: int,
    *,
    sample: Sample,
    space: Space,
    lemma_row: int,
    ego_seeds: Floats,
    earlier: PreviousTags | None,
    shift: float,
    rng: np.random.Generator,
) -> Findings:
    """Cluster the sampled uses of the word in this row. O(uses * clusters * width).

    `lemma_row` is that of the word's own lemma in the space, and `ego_seeds`, (seeds, width), are
    the directions of its ego network's clusters. `shift` is added to the thresholds of merging.
    """
    records, starts = sample.of(word), sample.bounds[STRATA * word : STRATA * (word + 1) + 1]
    first, recent, segments = int(starts[0]), int(starts[RECENT] - starts[0]), records["segment"]
    strata = np.repeat(np.arange(STRATA), np.diff(starts))
    contexts = records["context"]  # 1. uses become vectors
    collocates = find_collocates(space, sample.stream, contexts, lemma_row)
    uses = embed(space, sample.stream, contexts, lemma_row, collocates=collocates)
    sources = np.where(records["phrase"] < 0, segments, -1 - records["phrase"])
    hints = Hints(sources, records["name"], recent, ego_seeds)  # 2. vectors become senses
    labels = cluster(uses.vectors, sharpen(uses, len(collocates.keys)), hints, shift, rng)
    if earlier and earlier.binding:
        labels = reconcile(uses.vectors, labels, earlier, hints, shift)

    count = int(labels.max()) + 1  # 3. the commonest comes first
    drawn = np.bincount(strata * count + labels, minlength=STRATA * count).reshape(STRATA, count)
    estimated = drawn * (sample.totals[word] / np.maximum(drawn.sum(axis=1), 1))[:, None]
    order = np.argsort(-estimated.sum(axis=0), kind="stable")
    labels, drawn, estimated = np.argsort(order)[labels], drawn[:, order], estimated[:, order]

    members = membership(labels)
    targets = earlier.soften(members) if earlier and earlier.binding else members.T
    centres = unit(members @ uses.vectors)  # 4. what tagging needs
    cosines = uses.vectors @ centres.T
    fits, sizes = cosines[np.arange(len(labels)), labels], drawn.sum(axis=0)
    low_fits = fits[np.lexsort([fits, labels])[np.cumsum(sizes) - sizes + sizes // 10]]
    weights = fit(uses, targets, len(collocates.keys), rng) if count > 1 else None

    merit = _merit(records, cosines, labels, fits)  # 5. what people need
    documents = sample.segments["number"][segments]  # as evidence of change, a long text is one
    counts = StratumCounts(
        drawn,
        count_distinct(strata * count + labels, documents, STRATA * count).reshape(STRATA, -1),
        count_distinct(strata, documents, STRATA),
    )
    movements = {}
    for sense, kind in _movements(counts, estimated / np.maximum(sample.volumes, 1)[:, None]):
        within = np.where(strata == (RECENT if kind == "emerged" else EARLIER), merit, -np.inf)
        movements[sense] = kind, _best(within, labels, segments, count, first)[sense]
    return Findings(
        table=WordTable.of(collocates, weights, centres, low_fits),
        shares=estimated.sum(axis=0) / estimated.sum(),
        counts=counts,
        clues=_clues(space, collocates, uses, labels, count),
        examples=_best(merit, labels, segments, count, first),
        movements=movements,
        overlap=earlier.overlap(labels, count) if earlier else None,
    )


def _movements(counts: StratumCounts, frequencies: Floats) -> list[tuple[int, Movement]]:
    documents, of_documents = counts.documents[EARLIER:], counts.of_documents[EARLIER:]
    if not of_documents.all():
        return []
    kinds = [movement(own, of_documents) for own in documents.T]
    if "faded" not in kinds:
        for sense in faded_together(documents):
            kinds[sense] = "faded"
    moved = []
    for sense, kind in enumerate(kinds):
        if kind:
            before, after = frequencies[EARLIER:, sense] + 1e-12
            moved.append(((sense, kind), after / before if kind == "emerged" else before / after))
    return news(moved)


def _merit(records: Array, cosines: Floats, labels: Ints, fits: Floats) -> Floats:
    """A good example is typical of its sense, unlike the others, and a sentence of fair length."""
    cosines[np.arange(len(labels)), labels] = 0
    length = records["lead"].astype(np.int64) + records["trail"]
    awkward = np.maximum(45 - length, 0) / 60 + np.maximum(length - 110, 0) / 400
    return fits - 0.5 * cosines.max(axis=1) - awkward - 0.1 * (records["phrase"] >= 0)  # type: ignore[no-any-return]


def _best(merit: Floats, labels: Ints, segments: Ints, count: int, first: int) -> Ints:
    order = np.argsort(-merit, kind="stable")[: np.isfinite(merit).sum()]
    chosen = _first_of_each(order, labels, np.ascontiguousarray(segments), count)
    return np.where(chosen < 0, -1, first + chosen)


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
