"""Draws each word's uses from the store in one pass, the same in whatever order it is read.

A use's place in the draw is a hash of its sentence. Each word keeps its lowest, so a sample
changes little as text arrives, a sentence that recurs is drawn once, and the words' samples share
as many sentences as they can.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from sensestream.core.arrays import Array, Ids, Ints, Mask, kernel
from sensestream.core.change.surges import WordTimeline
from sensestream.core.model.induced import BACKGROUND, EARLIER, PER_SEGMENT, RECENT, STRATA, Periods
from sensestream.core.parallel import one_ahead
from sensestream.core.store.batches import NO_TIME, Segments
from sensestream.core.store.blocks import Block, merge
from sensestream.core.store.vocabulary import Speller, Vocabulary
from sensestream.core.text.collapse import Edges, collapse
from sensestream.core.text.collocations import phrases_around
from sensestream.core.text.features import Dependencies, dependency_features
from sensestream.core.text.index import Index
from sensestream.core.text.names import in_longer_name, is_name
from sensestream.core.text.passages import CLASS_BITS, Passages
from sensestream.core.text.phrases import match_phrases
from sensestream.core.text.targets import Targets
from .contexts import Stream, as_stream, content_stream, contexts_of
from .factoring import Matrix
from .hypernyms import hypernym_pairs
from .lemma_vectors import Text
from .reservoir import DRAW_BITS, USE, DrawnUses, Reservoir
from .survey import Repeats


class Strata(NamedTuple):
    """Uses are drawn apart from the background, the earlier and the recent documents."""

    quotas: tuple[int, int, int]
    periods: Periods | None = None
    """Undated documents are background; with no history, all are."""

    def of(self, segments: Array) -> Ints:
        if self.periods is None:
            return np.full(len(segments), BACKGROUND)
        dated = np.where(segments["time"] >= self.periods.since, RECENT, EARLIER)
        return np.where(segments["time"] != NO_TIME, dated, BACKGROUND)


@dataclass(kw_only=True)
class Sample:
    vocabulary: Vocabulary
    """With the lemmas that the pass met."""
    uses: Array
    """USE records, by word, then stratum, then place in the draw. A cell is a word's stratum."""
    bounds: Ints
    """Word w's uses from stratum s start at bounds[STRATA * w + s]."""
    totals: Ints
    """(words, STRATA): how many uses there were to draw from."""
    timeline: WordTimeline | None
    """If the documents make a history."""
    segments: Array
    """The records of those that the uses are in."""
    stream: Array
    """What the contexts point into: rows of the context lemmas, or NO_LEMMA."""
    text: Text
    """The documents that are drawn for word vectors."""
    phrase_features: Block
    kinds: Matrix
    """How often one word (the row) is said to be a kind of another."""

    def of(self, word: int) -> Array:
        return self.uses[self.bounds[STRATA * word] : self.bounds[STRATA * (word + 1)]]

    def sizes(self) -> Ints:
        return np.diff(self.bounds[::STRATA])


def words_of(uses: Array) -> Ints:
    return np.asarray((uses["key"] >> DRAW_BITS) // STRATA, np.int32)


class _ReadBatch(NamedTuple):
    """What can be known of some segments without the earlier ones."""

    segments: Segments
    stream: Stream
    uses: Targets
    """Of the stream's words, and then of phrases."""
    within: Ints
    """The phrase that each token is in, or -1."""
    edges: Edges
    dependencies: Dependencies


class Sampler:
    """Memory is bounded by the quotas, and by the documents drawn for word vectors."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        wanted: Mask,
        context_lemmas: Index,
        repeats: Repeats,
        strata: Strata,
        *,
        share: float = 0,
    ) -> None:
        """Documents whose draw is under `share` also feed word vectors and phrases' features."""
        self._vocabulary, self._context_lemmas, self._strata = vocabulary, context_lemmas, strata
        self._repeats, self._repeated, self._share = repeats, Index(repeats.sentences), share
        self._phrases = Index(vocabulary.ids[vocabulary.is_phrase])
        self._speller = Speller(vocabulary)
        self._wanted = np.append(wanted, False)
        self._reservoir = Reservoir(np.array(strata.quotas), STRATA * len(vocabulary))
        self._totals = np.zeros(STRATA * len(vocabulary), np.int64)
        self._texts = [Text(*(np.empty(0, kind) for kind in ("u2", "i8", "i8", "u8")))]
        self._timeline = WordTimeline(strata.periods, len(vocabulary)) if strata.periods else None
        self._features: list[Block] = []
        self._kinds = [np.empty((2, 0), np.int32)]

    def draw(self, batches: Iterable[Segments]) -> Sample:
        for batch in one_ahead(self._read, batches):
            self._add(batch)
        uses, stream, segments = self._reservoir.finish()
        cells = np.arange(STRATA * len(self._vocabulary) + 1, dtype=np.uint64) << DRAW_BITS
        pairs, size = np.hstack(self._kinds), max(len(self._vocabulary), 1)
        return Sample(
            vocabulary=self._speller.vocabulary(),
            uses=uses,
            bounds=np.searchsorted(uses["key"], cells),
            totals=self._totals.reshape(-1, STRATA),
            timeline=self._timeline,
            segments=segments,
            stream=stream,
            text=Text(*map(np.concatenate, zip(*self._texts, strict=True))),
            phrase_features=merge(self._features),
            kinds=sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), (size, size)),
        )

    def _read(self, batch: Segments) -> _ReadBatch:
        passages, segments = batch
        original = self._originals(passages, passages.sentence_ids, segments)
        stream = content_stream(passages, original & (passages.classes != 0))
        phrases = match_phrases(passages, self._phrases)
        phrases = phrases.cut(original[phrases.last])
        first, last = (np.append(stream.tokens, ends) for ends in phrases[:2])
        words = self._vocabulary.index.find(np.append(passages.words[stream.tokens], phrases.ids))
        within = np.full(len(passages), -1, np.int32)
        for tokens in (phrases.first, phrases.last - 1, phrases.last):
            within[tokens] = words[len(stream.tokens) :]
        edges = collapse(passages)
        dependencies = dependency_features(passages, edges)
        return _ReadBatch(batch, stream, Targets(first, last, words), within, edges, dependencies)

    def _add(self, batch: _ReadBatch) -> None:
        (passages, segments), stream, (first, last, words), within, edges, dependencies = batch
        self._speller.read(passages, batch.uses)
        strata = self._strata.of(segments)[passages.documents[last]]
        if self._timeline:
            self._timeline.add(segments, passages.documents[last], words, self._wanted)
        own = self._wanted[words]
        first, last = first[own], last[own]
        cells = STRATA * words[own].astype(np.int64) + strata[own]
        np.add.at(self._totals, cells, 1)
        sentence = passages.sentences[last]
        keys = _keys(
            cells, passages.sentence_ids[sentence], last - passages.sentence_bounds[sentence]
        )
        drawn = np.flatnonzero(keys <= self._reservoir.limits[cells])
        drawn = drawn[np.lexsort([keys[drawn], passages.documents[last[drawn]]])]
        drawn = drawn[_few_a_segment(keys[drawn], passages.documents[last[drawn]])]
        drawn = drawn[np.argsort(first[drawn], kind="stable")]
        first, last = first[drawn], last[drawn]

        uses = _locate(passages, first, last)
        uses["key"], uses["phrase"] = keys[drawn], np.where(first == last, within[last], -1)
        uses["segment"] = passages.documents[last]
        uses["context"] = contexts_of(passages, stream, dependencies, first, last)
        uses["around"] = phrases_around(
            passages,
            first,
            last,
            lambda own: self._context_lemmas.find(passages.lemmas[own] & ~CLASS_BITS),
        )
        surveyed = segments["draw"] < self._share
        lemmas = as_stream(self._context_lemmas.find(stream.lemmas))
        self._keep_text(passages, stream, lemmas, segments["rank"], surveyed)
        self._count_phrases(passages, dependencies, within, surveyed)
        rows = np.full(len(passages), -1, np.int32)
        rows[stream.tokens] = words[: len(stream.tokens)]
        self._count_kinds(passages, edges, rows, within, surveyed)
        self._reservoir.add(DrawnUses(uses, lemmas, segments))

    def _originals(self, passages: Passages, sentences: Ids, segments: Array) -> Mask:
        """The tokens that are not in a copy of some other segment's sentence."""
        rows = self._repeated.find(sentences)
        repeated = np.flatnonzero(rows >= 0)
        ranks = segments["rank"][passages.documents[passages.sentence_bounds[repeated]]]
        original = np.ones(len(sentences), np.bool_)
        original[repeated] = ranks <= self._repeats.keepers[rows[repeated]]
        return original[passages.sentences]

    def _keep_text(
        self, passages: Passages, stream: Stream, lemmas: Array, ranks: Ids, surveyed: Mask
    ) -> None:
        bounds = passages.passage_bounds, passages.document_bounds
        sizes = [np.diff(np.searchsorted(stream.tokens, own)) for own in bounds]
        drawn = surveyed[passages.documents[passages.passage_bounds[:-1]]]
        kept = lemmas[np.repeat(drawn, sizes[0])]
        self._texts.append(Text(kept, sizes[0][drawn], sizes[1][surveyed], ranks[surveyed]))

    def _count_phrases(
        self, passages: Passages, dependencies: Dependencies, within: Ints, surveyed: Mask
    ) -> None:
        phrase = within[dependencies.tokens]
        outward = (phrase >= 0) & (within[dependencies.others] != phrase)
        outward &= surveyed[passages.documents[dependencies.tokens]]
        ids = self._vocabulary.ids[phrase[outward]]
        self._features.append(Block(dependencies.ids[outward], ids, np.ones(len(ids), np.int32)))

    def _count_kinds(
        self, passages: Passages, edges: Edges, rows: Ints, within: Ints, surveyed: Mask
    ) -> None:
        lower, upper = hypernym_pairs(passages, edges)
        pairs = np.array([np.where(within[lower] >= 0, within[lower], rows[lower]), rows[upper]])
        pairs = pairs[:, (pairs >= 0).all(axis=0) & surveyed[passages.documents[lower]]]
        self._kinds.append(pairs)


def _locate(passages: Passages, first: Ints, last: Ints) -> Array:
    start, end = passages.spans(first, last).T
    opening, closing = passages.sentence_spans(first, last).T
    uses = np.zeros(len(first), USE)
    uses["start"], uses["length"] = start, np.minimum(end - start, 255)
    uses["lead"], uses["trail"] = np.minimum([start - opening, closing - end], 2**16 - 1)
    uses["name"], uses["in_name"] = is_name(passages, first), in_longer_name(passages, first, last)
    return uses


@kernel
def _keys(cells: Array, sentences: Array, places: Array) -> Array:
    keys = np.empty(len(cells), np.uint64)
    for i in range(len(cells)):
        draw = sentences[i] >> (np.uint64(64) - DRAW_BITS) ^ np.uint64(places[i] & 255)
        keys[i] = np.uint64(cells[i]) << DRAW_BITS | draw
    return keys


@kernel
def _few_a_segment(keys: Array, segments: Array) -> Array:
    kept, taken = np.zeros(len(keys), np.bool_), 0
    for i in range(len(keys)):
        same = i > 0 and segments[i] == segments[i - 1]
        if not same or keys[i] >> DRAW_BITS != keys[i - 1] >> DRAW_BITS:
            taken = 0
        kept[i] = taken < PER_SEGMENT and not (same and keys[i] == keys[i - 1])
        taken += kept[i]
    return kept
