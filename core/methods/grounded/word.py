"""The senses of one word, from its sample of uses."""

from dataclasses import dataclass
from functools import cached_property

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
from sensestream.core.change.trends import faded_together, movement, news
from sensestream.core.model.induced import EARLIER, RECENT, STRATA, Movement, StratumCounts
from sensestream.core.text.collocations import TypicalPhrases
from .clustering import Hints, cluster, membership
from .contexts import frames_of
from .continuity import PreviousTags, reconcile
from .inputs import Inputs
from .merging import join_meanings, of_names
from .regression import Weights, fit
from .sharpening import sharpen
from .space import Space
from .tables import WordTable
from .vectors import SLOT_BIT, Collocates, UseVectors, embed, find_collocates

EXAMPLES = 3
CLUES = 16
_SHARPNESS, _BY_CLUSTER = 12, 0.4
_CHARACTERS_A_CONTENT_WORD = 11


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
    phrases: TypicalPhrases
    """Its uses are rows of the sample."""
    in_names: Mask
    overlap: Floats | None
    order: Ints
    """The label that each sense had."""


class WordUses:
    """One word's sampled uses as vectors: all of them, or these `rows` of the sample."""

    def __init__(self, word: int, inputs: Inputs, rows: Ints | None = None) -> None:
        self.word, self.sample, self.space = word, inputs.sample, inputs.space
        starts = self.sample.bounds[STRATA * word : STRATA * (word + 1) + 1]
        self.rows = np.arange(starts[0], starts[-1]) if rows is None else rows
        self.records = self.sample.of(word) if rows is None else self.sample.uses[rows]
        self.strata = np.searchsorted(starts, self.rows, "right") - 1
        contexts, own = self.records["context"], int(inputs.lemma_rows[word])
        self._own = own
        stream, phrases = self.sample.stream, self.records["phrase"]
        self.collocates = find_collocates(self.space, stream, contexts, own)
        self.embedded = embed(self.space, stream, contexts, own, collocates=self.collocates)
        self.hints = Hints(
            sources=np.where(phrases < 0, self.records["segment"], -1 - phrases),
            segments=self.records["segment"],
            names=self.records["name"],
            in_names=self.records["in_name"],
            frames=frames_of(contexts),
            recent=int(np.searchsorted(self.strata, RECENT)),
        )

    @cached_property
    def sharp(self) -> Floats:
        return sharpen(self.embedded, len(self.collocates.keys))

    def in_sentences(self) -> UseVectors:
        """With about their sentences alone for context, which is all that many texts have."""
        contexts = self.records["context"].copy()
        for side, extent in (("before", "lead"), ("after", "trail")):
            words = self.records[extent] // _CHARACTERS_A_CONTENT_WORD + 1
            contexts[side] = np.minimum(contexts[side], words)
        return embed(
            self.space, self.sample.stream, contexts, self._own, collocates=self.collocates
        )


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
    labels = cluster(plain, uses.sharp, uses.hints, seeds=ego_seeds, shift=shift, rng=rng)
    labels = join_meanings(plain, labels, uses.hints, shift)
    if earlier and earlier.binding:
        return reconcile(plain, labels, earlier, uses.hints, shift)
    return labels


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
    merit = _merit(records, cosines, labels)
    documents = sample.segments["number"][segments]  # as evidence of change, a long text is one
    counts = StratumCounts(
        drawn,
        count_distinct(strata * count + labels, documents, STRATA * count).reshape(STRATA, -1),
        count_distinct(strata, documents, STRATA),
    )
    movements = {}
    for sense, kind in _movements(counts, estimated / np.maximum(sample.volumes, 1)[:, None]):
        within = np.where(strata == (RECENT if kind == "emerged" else EARLIER), merit, -np.inf)
        movements[sense] = kind, _best(within, labels, segments, count, word.rows)[sense]
    phrases = TypicalPhrases(records["around"], labels, segments, word.space.lemma_shares)
    phrases.uses = word.rows[phrases.uses]
    return Findings(
        table=WordTable.of(collocates, weights, centres, low_fits),
        shares=estimated.sum(axis=0) / estimated.sum(),
        counts=counts,
        clues=_clues(word.space, collocates, uses, labels, count),
        examples=_best(merit, labels, segments, count, word.rows),
        movements=movements,
        phrases=phrases,
        in_names=of_names(labels, word.hints) & (count > 1),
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


def _merit(records: Array, cosines: Floats, labels: Ints) -> Floats:
    """A good example is typical of its sense, unlike the others, and a sentence of fair length."""
    own = np.arange(len(labels)), labels
    fits, cosines[own] = cosines[own], 0
    length = records["lead"].astype(np.int64) + records["trail"]
    awkward = np.maximum(45 - length, 0) / 60 + np.maximum(length - 110, 0) / 400
    return fits - 0.5 * cosines.max(axis=1) - awkward - 0.1 * (records["phrase"] >= 0)  # type: ignore[no-any-return]


def _best(merit: Floats, labels: Ints, segments: Ints, count: int, rows: Ints) -> Ints:
    order = np.argsort(-merit, kind="stable")[: np.isfinite(merit).sum()]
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
