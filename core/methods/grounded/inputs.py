"""Everything that `grounded` reads from the store: from scratch, or on top of the last model."""

from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Mask, commonest, shrink_quota
from sensestream.core.model.induced import InductionJob
from sensestream.core.model.inventory import Inventory
from sensestream.core.store.batches import Segments
from sensestream.core.store.vocabulary import Vocabulary, count_words
from sensestream.core.text.index import Index
from sensestream.core.text.passages import CLASS_BITS
from .embedding import context_lemmas, learn_space
from .sampling import Sample, Sampler, Strata
from .settings import GroundedSettings
from .space import Space
from .staleness import (
    Epoch,
    PreviousModel,
    RebuildState,
    grown,
    in_removed_documents,
    surging,
    surprising,
)
from .survey import SURVEYED_TOKENS, Repeats, survey

_USES, _NEW_USES = 3000, 300
_MOST_WORDS, _MOST_USES = 80_000, 12_000_000
"""Of a very large store, each word gets a smaller sample, so that memory stops growing."""


@dataclass
class Inputs:
    sample: Sample
    """Of the words that are to be done now."""
    space: Space
    repeats: Repeats
    epoch: Epoch
    previous: PreviousModel | None
    _: KW_ONLY
    eligible: Mask
    """The words that are frequent enough to have senses."""
    kept: Mask
    """The words whose senses stay as they were."""

    def __post_init__(self) -> None:
        self.vocabulary = self.sample.vocabulary
        self.lemma_rows = self.space.lemma_index.find(self.vocabulary.ids & ~CLASS_BITS)
        """Of each word's own lemma, in the space."""

    def ample(self, min_uses: int) -> Mask:
        """The words of which enough uses were drawn to find senses in."""
        sample = self.sample
        return np.asarray(
            (sample.totals.sum(axis=1) >= min_uses) & (sample.sizes() > min_uses // 4)
        )


class Extras(NamedTuple):
    """Words that a method which builds on this one needs as well."""

    eligible: Mask
    """To get senses whatever their part of speech."""
    drawn: Mask
    """To be drawn even if their senses could stay as they were."""


ChooseExtras = Callable[[Vocabulary], Extras]


def _no_extras(vocabulary: Vocabulary) -> Extras:
    return Extras(*np.zeros((2, len(vocabulary)), np.bool_))


def read_inputs(
    job: InductionJob, settings: GroundedSettings, extras: ChooseExtras = _no_extras
) -> Inputs:
    reader = _InputReader(job, settings, extras)
    if job.previous and job.same_settings and not job.full:
        epoch = RebuildState(job.previous.arrays).epoch
        if epoch.lasts_until(reader.epoch) and (inputs := reader.on_top_of(job.previous, epoch)):
            return inputs
    return reader.from_scratch(job.previous)


class _InputReader:
    def __init__(self, job: InductionJob, settings: GroundedSettings, extras: ChooseExtras) -> None:
        snapshot, progress = self._snapshot, self._progress = job.snapshot, job.progress
        self._settings, self._extras = settings, extras
        self._periods = job.periods
        self._share = min(1, SURVEYED_TOKENS / max(snapshot.totals.tokens, 1))
        self.epoch = Epoch.of(snapshot.totals, self._periods is not None)
        with progress.stage("Counting words"):
            self._words = count_words(snapshot)

    def from_scratch(self, inventory: Inventory | None) -> Inputs:
        batches = self._batches("Finding phrases and repeats")
        found = survey(batches, self._words, share=self._share, tokens=self._snapshot.totals.tokens)
        vocabulary = self._words
        if self._settings.phrases:
            vocabulary = vocabulary.with_phrases(found.phrases, found.phrase_counts)
        eligible = self._eligible(vocabulary)
        lemma_ids, lemma_shares = context_lemmas(vocabulary)
        sample = self._draw(vocabulary, eligible, Index(lemma_ids), found.repeats)
        with self._progress.stage("Learning vectors"):
            space = learn_space(sample, vocabulary, lemma_ids, lemma_shares, self._settings.seed)
        previous = PreviousModel.of(inventory, vocabulary) if inventory else None
        repeats, kept = found.repeats, np.zeros_like(eligible)
        return Inputs(sample, space, repeats, self.epoch, previous, eligible=eligible, kept=kept)

    def on_top_of(self, inventory: Inventory, epoch: Epoch) -> Inputs | None:
        """None if a word has been erased altogether: any other word's senses may name it."""
        stored, state = inventory.stored, RebuildState(inventory.arrays)
        phrases = np.flatnonzero(stored.is_phrase)
        spelt = [inventory.name(row) for row in phrases.tolist()]
        new = self._batches("Finding phrases and repeats", after=epoch.numbered)
        found = survey(new, self._words, share=1, tokens=self._snapshot.totals.tokens)
        young = ~np.isin(found.phrases, stored.ids) & self._settings.phrases
        young &= found.phrase_counts >= self._settings.min_uses
        vocabulary = self._words.with_phrases(
            np.append(stored.ids[phrases], found.phrases[young]),
            np.append(stored.counts[phrases], found.phrase_counts[young]),
            spelt + [""] * int(young.sum()),
        )
        previous = PreviousModel.of(inventory, vocabulary)
        if previous.had_senses.sum() < inventory.notice.words:
            return None
        space, eligible = previous.tables.space, self._eligible(vocabulary)
        repeats = Repeats(state.repeats, state.keepers).joined(found.repeats)
        strata = Strata((_NEW_USES, 0, 0))
        sampler = Sampler(vocabulary, previous.had_senses, space.lemma_index, repeats, strata)
        new_uses = sampler.draw(self._batches("Checking new text", after=epoch.numbered))
        stale = grown(previous, vocabulary) | surprising(previous, vocabulary, new_uses)
        if self._periods:
            stale |= surging(
                previous, new_uses, self._snapshot.totals.tokens / max(epoch.tokens, 1) - 1
            )
        stale |= in_removed_documents(previous, vocabulary, self._snapshot)
        kept = previous.had_senses & eligible & ~stale
        wanted = eligible & (stale | self._extras(vocabulary).drawn)
        sample = self._draw(vocabulary, wanted, space.lemma_index, repeats)
        return Inputs(sample, space, repeats, epoch, previous, eligible=eligible, kept=kept)

    def _eligible(self, vocabulary: Vocabulary) -> Mask:
        counts = vocabulary.counts * np.isin(vocabulary.classes, self._settings.classes)
        eligible = np.zeros(len(vocabulary), np.bool_)
        eligible[commonest(counts, _MOST_WORDS)] = True
        eligible = eligible & (counts > 0) | self._extras(vocabulary).eligible
        return eligible & (vocabulary.counts >= self._settings.min_uses)

    def _draw(
        self, vocabulary: Vocabulary, wanted: Mask, lemmas: Index, repeats: Repeats
    ) -> Sample:
        quota = shrink_quota(_USES, vocabulary.counts[self._eligible(vocabulary)], _MOST_USES)
        strata, third = Strata((quota, 0, 0)), quota // 3
        if self._periods is not None:
            all_dated = self._periods.sizes.sum() == self._snapshot.totals.documents
            earlier = 2 * third if all_dated else third
            strata = Strata((third, earlier, third), self._periods)
        sampler = Sampler(vocabulary, wanted, lemmas, repeats, strata, share=self._share)
        return sampler.draw(self._batches("Drawing uses"))

    def _batches(self, stage: str, after: int = 0) -> Iterator[Segments]:
        totals = self._snapshot.totals
        with self._progress.stage(stage, min(totals.documents, totals.numbered - after)) as advance:
            for batch in self._snapshot.batches(after=after):
                yield batch.in_segments(totals.tokens)
                advance(len(batch.versions))
