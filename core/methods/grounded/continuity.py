"""Carries a word's senses from one model to the next, so that they do not flicker.

Spaces differ between models, so the previous model tags the new sample in its own. Its senses
then stand unless a fresh clustering finds something clearly apart from them. Once a word's uses
have multiplied, the fresh clustering stands as it is, and only the ids are carried over.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, unit
from sensestream.core.text.passages import CLASS_BITS
from .clustering import LEAST_SENSE, TWINS_ABOVE, Hints, join_twins, membership, substantial
from .contexts import NO_LEMMA, as_stream
from .inputs import Inputs
from .merging import to_nearest
from .staleness import PreviousModel

_SPLIT_MARGIN, _MERGE_MARGIN = 0.38, 0.12
_LEAST_SETTLED = 14
"""A handful of old uses can seem apart by chance, and every rebuild is another chance."""
_FIRMNESS = 1.3
"""Each classifier is a little less sure than what it learnt from; this makes up for it."""


class PreviousTags(NamedTuple):
    """What the previous model says of a word's sampled uses."""

    probabilities: Floats
    """(uses, its senses)"""
    labels: Ints
    known: Mask
    """Whether that model was made from the use."""
    reliable: Mask
    """Whether the use is known, or lies as near its sense as the known ones do."""
    binding: bool
    """Whether its senses are to stand, and not only their ids."""
    vectors: Floats
    """The uses in that model's space."""

    @property
    def senses(self) -> int:
        return int(self.probabilities.shape[1])

    def soften(self, members: Floats) -> Floats:
        """Targets for the new classifier, from its (senses, uses). A use that kept its sense keeps
        its odds, which say where the old borders ran far better than labels do."""
        labels = members.argmax(axis=0)
        heirs = self.overlap(labels, len(members)).argmax(axis=1)
        odds = self.probabilities**_FIRMNESS @ np.eye(len(members), dtype=np.float32)[heirs]
        kept = heirs[self.labels] == labels
        return np.where(kept[:, None], odds / odds.sum(axis=1, keepdims=True), members.T)

    def overlap(self, labels: Ints, count: int) -> Floats:
        """(its senses, these `count`): the uses that each pair shares."""
        cells = np.bincount(self.labels * count + labels, self.reliable, self.senses * count)
        return cells.reshape(self.senses, count).astype(np.float32)


class PreviousTagger:
    def __init__(self, inputs: Inputs, previous: PreviousModel, binding: Mask) -> None:
        self._previous, self._binding = previous, binding
        self._had_senses = previous.had_senses
        index, provenance = previous.tables.space.lemma_index, previous.inventory.provenance
        rows = np.full(NO_LEMMA + 1, NO_LEMMA, np.uint16)
        rows[: len(inputs.space.lemma_ids)] = as_stream(index.find(inputs.space.lemma_ids))
        self._stream = rows[inputs.sample.stream]
        self._own = index.find(inputs.vocabulary.ids & ~CLASS_BITS)
        self._known = inputs.sample.segments["number"] <= provenance.numbered
        self._known &= provenance.origin == inputs.epoch.origin

    def of(self, word: int, records: Array) -> PreviousTags | None:
        if not self._had_senses[word]:
            return None
        tables, binding = self._previous.tables, bool(self._binding[word])
        rows = np.full(len(records), self._previous.rows[word])
        known = self._known[records["segment"]]
        uses = tables.embed(self._stream, records["context"], rows, int(self._own[word]))
        probabilities, labels, _ = tables.probabilities(uses, rows)
        reliable = known | tables.fit(uses, rows, labels)
        return PreviousTags(
            probabilities.reshape(len(rows), -1), labels, known, reliable, binding, uses.vectors
        )


def unclaimed(fresh: Ints, earlier: PreviousTags, hints: Hints) -> Iterator[tuple[int, float]]:
    """The `fresh` senses that are no previous one's heir, each with the share of its uses that are
    old. The more that are, the clearer a sense must be: it was not found in them before."""
    settled = earlier.known & (np.arange(len(fresh)) < hints.recent)
    old, new = membership(earlier.labels), membership(fresh)
    shared = (old * np.where(settled, 1, 0.01 * earlier.reliable).astype(np.float32)) @ new.T
    heirs = shared.argmax(axis=1)[shared.max(axis=1) > 0]
    for sense in np.setdiff1d(np.arange(len(new)), heirs).tolist():
        yield sense, float(settled[fresh == sense].mean())


def reconcile(
    vectors: Floats, fresh: Ints, earlier: PreviousTags, hints: Hints, shift: float
) -> Ints:
    """The previous senses, with those of the `fresh` ones that are news."""
    labels, old = earlier.labels.copy(), membership(earlier.labels)
    for sense, settled in unclaimed(fresh, earlier, hints):
        own = fresh == sense
        rest = unit((old * ~own) @ vectors) @ unit(own @ vectors)
        clear = rest.max() < TWINS_ABOVE + shift - _SPLIT_MARGIN * settled
        if clear and own.sum() >= _LEAST_SETTLED * settled:
            labels[own] = earlier.senses + sense
    labels = to_nearest(vectors, labels, substantial(labels, hints, LEAST_SENSE / 2))
    return join_twins(vectors, labels, TWINS_ABOVE + shift + _MERGE_MARGIN)
