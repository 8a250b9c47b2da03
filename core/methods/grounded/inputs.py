"""Everything that `grounded` reads from the store: from scratch, or on top of the last model."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sensestream.core.arrays import Mask
from sensestream.core.change.trends import recent_since
from sensestream.core.methods.grounded.embedding import learn_space, topic_lemmas
from sensestream.core.methods.grounded.sampling import Sample, Sampler, Strata
from sensestream.core.methods.grounded.space import Space
from sensestream.core.methods.grounded.staleness import Carried, Epoch, bereft, grown, surprising
from sensestream.core.methods.grounded.survey import SURVEYED_TOKENS, Repeats, survey
from sensestream.core.model.inventory import Inventory
from sensestream.core.pipeline.settings import RebuildSettings
from sensestream.core.progress import Progress
from sensestream.core.store.snapshot import Batch, Snapshot
from sensestream.core.store.vocabulary import Vocabulary, commonest, count_words
from sensestream.core.text.index import Index
from sensestream.core.text.words import unspell

_USES, _NEW_USES = 3000, 300
_MOST_WORDS, _MOST_USES = 80_000, 12_000_000
"""Of a very large store, each word gets a smaller sample, so that memory stops growing."""


@dataclass
class Evidence:
    vocabulary: Vocabulary
    eligible: Mask
    """The words that are frequent enough to have senses."""
    sample: Sample
    """Of the words that are to be done now."""
    space: Space
    repeats: Repeats
    since: int | None
    """Where the recent stretch starts, if the documents make a history."""
    epoch: Epoch
    carried: Carried | None
    kept: Mask
    """The words whose senses stand as they were."""


def gather(
    snapshot: Snapshot, settings: RebuildSettings, previous: Inventory | None, progress: Progress
) -> Evidence:
    reader = _Reader(snapshot, settings, progress)
    if previous and not settings.full and settings.same_shaping(previous.basis.settings):
        epoch = Epoch.load(previous)
        if epoch.lasts_until(reader.epoch) and (evidence := reader.on_top_of(previous, epoch)):
            return evidence
    return reader.from_scratch(previous)


class _Reader:
    def __init__(self, snapshot: Snapshot, settings: RebuildSettings, progress: Progress) -> None:
        self._snapshot, self._settings, self._progress = snapshot, settings, progress
        times = snapshot.times()[0]
        self._since = recent_since(times, settings.recent_window)
        self._has_background = len(times) < snapshot.totals.documents
        self._share = min(1, SURVEYED_TOKENS / max(snapshot.totals.tokens, 1))
        self.epoch = Epoch.of(snapshot.totals, self._since is not None)
        with progress.stage("Counting words"):
            self._words = count_words(snapshot)

    def from_scratch(self, previous: Inventory | None) -> Evidence:
        batches = self._batches("Finding phrases and repeats")
        found = survey(batches, self._words, self._share, self._snapshot.totals.tokens)
        vocabulary = self._words
        if self._settings.phrases:
            vocabulary = vocabulary.with_phrases(found.phrases, found.phrase_counts)
        eligible = self._eligible(vocabulary)
        lemma_ids, lemma_shares = topic_lemmas(vocabulary)
        sample = self._draw(vocabulary, eligible, Index(lemma_ids), found.repeats)
        with self._progress.stage("Learning vectors"):
            space = learn_space(sample, vocabulary, lemma_ids, lemma_shares, self._settings.seed)
        carried = Carried.of(previous, vocabulary) if previous else None
        kept = np.zeros(len(vocabulary), np.bool_)
        return Evidence(
            vocabulary,
            eligible,
            sample,
            space,
            found.repeats,
            self._since,
            self.epoch,
            carried,
            kept,
        )

    def on_top_of(self, previous: Inventory, epoch: Epoch) -> Evidence | None:
        """None if a word has been erased altogether: any other word's senses may name it."""
        folder, tokens = previous.folder, self._snapshot.totals.tokens
        phrases = folder["words.phrases"]
        vocabulary = self._words.with_phrases(
            folder["words.ids"][phrases], previous.counts[phrases]
        )
        carried = Carried.of(previous, vocabulary)
        if carried.had_senses.sum() < previous.notice.words:
            return None
        for row in np.flatnonzero(vocabulary.is_phrase).tolist():
            vocabulary.lemmas[row] = unspell(previous.name(carried.rows[row]))[0]
        space, eligible = carried.tables.space, self._eligible(vocabulary)
        new = self._snapshot.batches(after=epoch.numbered)
        repeats = Repeats(folder["grounded.repeats"], folder["grounded.keepers"])
        repeats = repeats.joined(survey(new, self._words, 1, tokens).repeats)
        strata = Strata((_NEW_USES, 0, 0))
        sampler = Sampler(vocabulary, carried.had_senses, space.lemma_index, repeats, strata)
        new_uses = sampler.draw(self._batches("Checking new text", after=epoch.numbered))
        stale = grown(carried, vocabulary) | surprising(carried, vocabulary, new_uses)
        stale |= bereft(carried, vocabulary, self._snapshot)
        sample = self._draw(vocabulary, eligible & stale, space.lemma_index, repeats)
        kept = carried.had_senses & eligible & ~stale
        return Evidence(
            vocabulary, eligible, sample, space, repeats, self._since, epoch, carried, kept
        )

    def _eligible(self, vocabulary: Vocabulary) -> Mask:
        counts = vocabulary.counts * np.isin(vocabulary.classes, self._settings.classes)
        eligible = np.zeros(len(vocabulary), np.bool_)
        eligible[commonest(counts, _MOST_WORDS)] = True
        return eligible & (counts >= self._settings.min_uses)

    def _draw(
        self, vocabulary: Vocabulary, wanted: Mask, lemmas: Index, repeats: Repeats
    ) -> Sample:
        counts, quota = vocabulary.counts[self._eligible(vocabulary)], _USES
        while np.minimum(counts, quota).sum() > _MOST_USES:
            quota = quota * 9 // 10
        strata, third = Strata((quota, 0, 0)), quota // 3
        if self._since is not None:
            earlier = third if self._has_background else 2 * third
            strata = Strata((third, earlier, third), self._since)
        sampler = Sampler(vocabulary, wanted, lemmas, repeats, strata, share=self._share)
        return sampler.draw(self._batches("Drawing uses"))

    def _batches(self, stage: str, after: int = 0) -> Iterator[Batch]:
        totals = self._snapshot.totals
        with self._progress.stage(stage, min(totals.documents, totals.numbered - after)) as advance:
            for batch in self._snapshot.batches(after=after):
                yield batch
                advance(len(batch.versions))
