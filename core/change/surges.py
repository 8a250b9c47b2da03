"""Words and phrases that are new, or that take off."""

import numpy as np

from sensestream.core.arrays import Array, Ints
from sensestream.core.messages import Prevalence
from sensestream.core.model.induced import Change, Periods
from sensestream.core.store.batches import NO_TIME
from .dated import DatedUses
from .scanning import SIGNIFICANT, Rise, find_rises

_NEW_RATIO = 50
_DWELLING, _NO_ROOM = 1.5, 0.05


class WordTimeline:
    """Counts the documents that use each word, period by period."""

    def __init__(self, periods: Periods, words: int) -> None:
        self.periods = periods
        self.documents = np.zeros((words, len(periods)), np.int32)
        self._again = np.zeros_like(self.documents)
        """Those that use it more than once."""
        self.volumes = np.zeros(len(periods), np.int64)
        self._pairs = np.zeros(2, np.int64)

    def add(self, segments: Array, owners: Ints, words: Ints, wanted: Array) -> None:
        """Uses of these `words`, or of -1, in the segments that are their `owners`."""
        dated, period = segments["time"] != NO_TIME, self.periods.of(segments["time"])
        _, firsts, documents = np.unique(segments["number"], return_index=True, return_inverse=True)
        self.volumes += np.bincount(period[owners[dated[owners]]], minlength=len(self.periods))
        own = dated[owners] & wanted[words]
        pairs, counts = np.unique(
            firsts[documents[owners[own]]] << 32 | words[own], return_counts=True
        )
        cells = pairs & (2**32 - 1), period[pairs >> 32]
        np.add.at(self.documents, cells, 1)
        np.add.at(self._again, cells, counts > 1)
        self._pairs += np.array([len(counts), np.count_nonzero(counts > 1)])

    def rises(self, word: int) -> list[Rise]:
        return find_rises(self.documents[word], self.volumes)

    def change(self, word: int, rise: Rise, uses: DatedUses, labels: Ints) -> Change | None:
        """None if the word's drawn `uses` show that the rise is of reposts, or of one source."""
        shown = uses.within(rise.began, rise.end)
        drawn = uses.dated & (uses.period >= rise.began) & (uses.period < rise.end)
        strength = rise.strength * shown.sum() / max(drawn.sum(), 1)
        if strength < SIGNIFICANT or not uses.is_widespread(shown):
            return None
        before, after = (self._prevalence(word, span) for span in rise.sides)
        new = before.documents / before.of_documents * _NEW_RATIO <= after.share
        change = uses.change(
            "appeared" if new else "surged", rise, np.flatnonzero(shown), before, after
        )
        change.sense = int(np.bincount(labels[shown]).argmax())
        again = self._again[word, rise.sides[1]].sum() / after.documents
        change.score = strength * self.dwelling(again)
        return change

    def _prevalence(self, word: int, span: slice) -> Prevalence:
        count, of = int(self.documents[word, span].sum()), int(self.periods.sizes[span].sum())
        return Prevalence(float(f"{count / of:.3g}"), count, of)

    def dwelling(self, again: float) -> float:
        """From 0 to 1, for a word that this share of its documents use again.

        A text comes back to what it is about, but uses a word of style or of boilerplate once.
        Where texts are too short for that to show, it is near 1 for all.
        """
        usual = self._pairs[1] / self._pairs[0]
        return float(min((again + _NO_ROOM) / (_DWELLING * usual + _NO_ROOM), 1) ** 2)
