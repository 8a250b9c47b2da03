"""Which words' evidence has changed enough since their senses were made."""

from typing import NamedTuple

import msgspec
import numpy as np
from scipy.special import bdtr, bdtrc

from sensestream.core.arrays import Array, Ints, Mask
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.layout import ArrayField, JsonField, Layout
from sensestream.core.store.layout import Totals
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.passages import CLASS_BITS, word_ids
from sensestream.core.text.words import NOUN
from .sampling import Sample, words_of
from .tables import SenseTables

_SAMPLING = 2
_REFRESH_AT = 0.25
_SMALL = 100_000
"""In a store of fewer tokens, the vectors gain much from any new text."""
_GROWTH, _LEAST_GROWTH, _SURGE = 0.1, 8, 2.5
_SURPRISE, _LEAST_SEGMENTS = 0.02, 4
_POOR_FIT = 0.15
"""How often a new use lies as far from its sense as the farthest tenth of the old ones did."""

CLUSTERED_AT = np.dtype([("numbered", "<i8"), ("count", "<u4"), ("settled", "<u4")])
"""The store's last document and the word's count when its senses were last made, and its count
when they were last made with no regard to earlier ones."""


class Epoch(msgspec.Struct):
    """The store as it was when the shared vectors were learnt."""

    origin: str
    numbered: int
    documents: int
    tokens: int
    has_history: bool
    sampling: int = 0
    """The version of the rules by which uses are drawn and senses are found."""

    @classmethod
    def of(cls, totals: Totals, has_history: bool) -> "Epoch":
        return cls(
            totals.origin, totals.numbered, totals.documents, totals.tokens, has_history, _SAMPLING
        )

    def lasts_until(self, now: "Epoch") -> bool:
        added = now.numbered - self.numbered
        removed = added - (now.documents - self.documents)
        return now == self or (
            (now.origin, now.has_history, now.sampling)
            == (self.origin, self.has_history, self.sampling)
            and now.tokens >= _SMALL
            and abs(now.tokens - self.tokens) <= _REFRESH_AT * self.tokens
            and 0 <= max(added, removed) <= _REFRESH_AT * self.documents
        )


class RebuildState(Layout):
    """What a model keeps so that the next rebuild need do only the words that have changed."""

    clustered_at = ArrayField("grounded.made")
    epoch = JsonField("grounded.epoch", Epoch)
    repeats = ArrayField("grounded.repeats")
    keepers = ArrayField("grounded.keepers")


class PreviousModel(NamedTuple):
    """The previous model, seen from the new vocabulary."""

    inventory: Inventory
    tables: SenseTables
    rows: Ints
    """Each word's row in that model, or -1."""

    @classmethod
    def of(cls, inventory: Inventory, vocabulary: Vocabulary) -> "PreviousModel":
        rows = np.full(len(vocabulary) + 1, -1)
        old = inventory.stored.ids
        rows[vocabulary.index.find(old)] = np.arange(len(old))
        return cls(inventory, SenseTables.load(inventory.arrays), rows[:-1])

    @property
    def had_senses(self) -> Mask:
        return np.append(self.inventory.sizes > 0, False)[self.rows]

    @property
    def sampling(self) -> int:
        return RebuildState(self.inventory.arrays).epoch.sampling

    @property
    def clustered_at(self) -> Array:
        stored = RebuildState(self.inventory.arrays).clustered_at
        return np.append(stored, np.zeros(1, CLUSTERED_AT))[self.rows]


def grown(previous: PreviousModel, vocabulary: Vocabulary) -> Mask:
    """Words that are new, or used a good deal more than they were."""
    before = previous.clustered_at["count"].astype(np.int64)
    more = vocabulary.counts - before
    enough = np.where(previous.had_senses, np.maximum(_GROWTH * before, _LEAST_GROWTH), 1)
    changed: Mask = more >= enough
    return changed


def _unseen(previous: PreviousModel, new: Sample) -> Mask:
    """The uses that came after their word's senses were last made."""
    made = previous.clustered_at["numbered"][words_of(new.uses)]
    return np.asarray(new.segments["number"][new.uses["segment"]] > made)


def surging(previous: PreviousModel, new: Sample, growth: float) -> Mask:
    """Words and phrases that the text of this epoch, which has `growth` times the tokens of all
    before it, uses far more than that did."""
    touched = np.zeros(len(new.totals), np.bool_)
    touched[words_of(new.uses)[_unseen(previous, new)]] = True
    counts, share = new.totals.sum(axis=1), growth / (1 + growth)
    expected = share * previous.clustered_at["count"]
    return np.asarray(touched & (counts >= np.maximum(_SURGE * expected, _LEAST_GROWTH)))


def in_removed_documents(
    previous: PreviousModel, vocabulary: Vocabulary, snapshot: Snapshot
) -> Mask:
    """Words that were in a document that has gone, and so may quote it."""
    provenance, totals = previous.inventory.provenance, snapshot.totals
    lost = np.zeros(len(vocabulary) + 1, np.bool_)
    if totals.removed == provenance.numbered - provenance.documents:
        return lost[:-1]
    left = np.zeros(len(vocabulary) + 1, np.int64)
    for block in snapshot.tally("postings").unmerged():
        old = block.cut(block.items <= provenance.numbered)
        np.add.at(left, vocabulary.index.find(old.keys), old.counts.astype(np.int64))
    lost[:-1] = left[:-1] < np.append(previous.inventory.counts, 0)[previous.rows]
    lost[-1] = True
    phrases = np.flatnonzero(vocabulary.is_phrase)
    nouns = word_ids([vocabulary.lemmas[row].rpartition(" ")[2] for row in phrases.tolist()], NOUN)
    lost[phrases] = lost[vocabulary.index.find(nouns)]
    return lost[:-1]


def surprising(previous: PreviousModel, vocabulary: Vocabulary, new: Sample) -> Mask:
    """Words whose new uses fit their senses badly, or fall among them in other proportions.

    One use a segment is looked at, and each count is put to a binomial test. Proportions are
    judged over the whole epoch, since a sense may fade too slowly to show between two rebuilds.
    """
    tables, words = previous.tables, words_of(new.uses)
    fresh = _unseen(previous, new)
    keys = words.astype(np.int64) << 32 | new.uses["segment"]
    chosen = np.unique(keys, return_index=True)[1]
    touched = previous.had_senses & (np.bincount(words[fresh], minlength=len(vocabulary)) > 0)
    chosen = chosen[touched[words[chosen]]]
    chosen = chosen[np.bincount(words[chosen], minlength=1)[words[chosen]] >= _LEAST_SEGMENTS]
    shares = previous.inventory.stored.shares
    counts, poor = np.zeros(len(shares), np.int64), np.zeros(len(vocabulary), np.int64)
    for part in np.array_split(chosen, 1 + len(chosen) // 50_000):
        rows = previous.rows[words[part]]
        own = tables.space.lemma_index.find(vocabulary.ids[words[part]] & ~CLASS_BITS)
        uses = tables.embed(new.stream, new.uses["context"][part], rows, own)
        labels = tables.probabilities(uses, rows)[1]
        np.add.at(counts, tables.bounds[rows, 0] + labels, 1)
        np.add.at(poor, words[part], fresh[part] & ~tables.fit(uses, rows, labels))
    seen = np.bincount(words[chosen], minlength=len(vocabulary))
    unseen = np.bincount(words[chosen[fresh[chosen]]], minlength=len(vocabulary))
    surprised = (poor >= _LEAST_SEGMENTS) & (bdtrc(poor - 1, unseen, _POOR_FIT) < _SURPRISE)
    word_of_row = vocabulary.index.find(previous.inventory.stored.ids)
    owners = np.repeat(word_of_row, previous.inventory.sizes)
    trials = np.append(seen, 0)[owners]
    risen = bdtrc(counts - 1, trials, np.minimum(1.5 * shares, 1)) < _SURPRISE
    fallen = (bdtr(counts, trials, shares) < _SURPRISE) & (2 * counts < trials * shares)
    surprised[owners[(risen & (counts >= _LEAST_SEGMENTS)) | fallen]] = True
    return surprised  # type: ignore[no-any-return]
