"""The thesaurus of a store, from its counts, a shard at a time."""

from collections.abc import Iterator

import numpy as np

from sensestream.core.arrays import Ints, Mask
from sensestream.core.store.blocks import Block
from sensestream.core.store.counting import Table
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.vocabulary import Vocabulary
from .lmi import Pairs, salient_features
from .settings import ThesaurusSettings
from .similarity import Thesaurus, build_thesaurus


def word_totals(
    snapshot: Snapshot, table: Table, vocabulary: Vocabulary, extra: Block | None = None
) -> Ints:
    """Each word's number of features. One more entry, the last, stands for all other words."""
    totals = np.zeros(len(vocabulary) + 1, np.int64)
    for block in snapshot.tally(table).unmerged(extra):
        np.add.at(totals, vocabulary.index.find(block.items), block.counts.astype(np.int64))
    return totals


def pairs_of(
    snapshot: Snapshot, table: Table, vocabulary: Vocabulary, extra: Block | None = None
) -> Iterator[Pairs]:
    """The table's counts by vocabulary row, as `word_totals` numbers them."""
    for block in snapshot.tally(table).shards(extra):
        rows = vocabulary.index.find(block.items)
        rows[rows < 0] = len(vocabulary)
        yield Pairs(block.keys, rows, block.counts)


def thesaurus_of(
    snapshot: Snapshot,
    vocabulary: Vocabulary,
    wanted: Mask,
    settings: ThesaurusSettings,
    *,
    table: Table = "dependencies",
    extra: Block | None = None,
    cosine: bool = False,
) -> Thesaurus:
    """Neighbours among the `wanted` words, within a part of speech. `extra` adds to the counts."""
    totals = word_totals(snapshot, table, vocabulary, extra)
    pairs, total = pairs_of(snapshot, table, vocabulary, extra), int(totals.sum())
    profiles = salient_features(pairs, totals, total, np.append(wanted, False), settings)
    profiles = profiles._replace(bounds=profiles.bounds[:-1])
    return build_thesaurus(
        profiles, neighbours=settings.neighbours, cosine=cosine, classes=vocabulary.classes
    )
