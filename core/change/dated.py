"""One word's uses on the timeline, and the changes that they show."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, count_distinct, first_places
from sensestream.core.messages import NewsKind, Prevalence
from sensestream.core.model.induced import Change, Movement, Periods
from sensestream.core.store.batches import NO_TIME, source_id
from sensestream.core.store.snapshot import Snapshot
from .scanning import SIGNIFICANT, Rise, find_fall, find_rises, period_cuts
from .trends import FADED_P, MIN_DOCUMENTS, faded_together, movement, news, recent_since

_OTHER_SOURCES, _FOR_SOURCES, _ONE_SOURCE = 3, 500, 0.9
_EXAMPLES = 3
_LATELY = 7.0
"""The strength of a change that only the recent documents show. That single test asks less."""
_FADING = 0.3
"""What ends is less news than what begins."""

_Moved = tuple[Movement, int, Rise]


def periods_of(snapshot: Snapshot, window: timedelta | None) -> Periods | None:
    """None if the documents make no history. `window` is the length of the recent time."""
    times, numbers = snapshot.times()
    if (since := recent_since(times, window)) is None:
        return None
    cuts = period_cuts(times, since)
    some = map(snapshot.document, numbers[:: 1 + len(numbers) // _FOR_SOURCES].tolist())
    sources = Counter(map(source_id, filter(None, some)))
    vary = max(sources.values()) < _ONE_SOURCE * sources.total()
    sizes = np.diff([0, *np.searchsorted(times, cuts), len(times)])
    return Periods(cuts, since, int(times[-1]) + 1, vary, sizes)


class DatedUses:
    """Evidence is counted in documents, so that one long text proves nothing."""

    def __init__(self, periods: Periods, records: Array, original: Mask) -> None:
        """`records` has each use's DOCUMENT. One that is not `original` repeats an earlier one."""
        self._periods, self._records = periods, records
        self.period = periods.of(records["time"])
        self.dated: Mask = records["time"] != NO_TIME
        self.counted: Mask = self.dated & original

    def documents(self, chosen: Mask) -> Ints:
        """Period by period."""
        own = chosen & self.counted
        return count_distinct(self.period[own], self._records["number"][own], len(self._periods))

    def within(self, start: int, end: int) -> Mask:
        return self.counted & (self.period >= start) & (self.period < end)

    def before(self, time: int) -> Mask:
        return np.asarray(self.counted & (self._records["time"] < time))

    def is_widespread(self, chosen: Mask) -> bool:
        """In enough documents and, where the store has several sources, not nearly all of one."""
        records = self._records[chosen]
        sources = records["source"][np.unique(records["number"], return_index=True)[1]]
        commonest = np.unique(sources, return_counts=True)[1].max(initial=0)
        enough = not self._periods.sources_vary or len(sources) - commonest >= _OTHER_SOURCES
        return len(sources) >= MIN_DOCUMENTS and enough

    def rises(self, chosen: Mask, among: Mask, least: float = SIGNIFICANT) -> list[Rise]:
        totals = self.documents(among)
        return [
            rise
            for rise in find_rises(self.documents(chosen), totals, least)
            if totals[: rise.began].sum() >= MIN_DOCUMENTS
            and self.is_widespread(chosen & self.within(*rise[:2]))
        ]

    def lateness(self, groups: Mask, labels: Ints) -> Floats:
        """How far each group's uses come after the others of their senses, in standard errors. It
        is a quick look at which groups could have risen."""
        ranks, counted = self.period.astype(np.float32), self.counted
        sizes = np.maximum(np.bincount(labels, counted), 1)
        offsets = (ranks - (np.bincount(labels, ranks * counted) / sizes)[labels]) * counted
        spreads = np.sqrt(np.bincount(labels, offsets**2) / sizes)[labels] + 1e-9
        return np.asarray(groups @ (offsets / spreads) / np.sqrt(groups.sum(axis=1) + 1))

    def sense_changes(self, labels: Ints, clear: Mask, word: Ints, volumes: Ints) -> list[Change]:
        """Which senses have emerged or faded. The `clear` uses leave no doubt of their sense.
        `word` is in so many documents of each period, and these have such `volumes` of text."""
        members = labels == np.arange(labels.max() + 1)[:, None]
        moved, changes = list(self._scanned(members)), []
        known = {(kind, sense) for kind, sense, _ in moved}
        moved += [
            own for own in self._lately(members, clear, word, volumes) if own[:2] not in known
        ]
        for kind, sense, rise in moved:
            sides = self.within(0, rise.began), self.within(rise.began, rise.end)
            before, after = (self._prevalence(members[sense], side) for side in sides)
            uses = np.flatnonzero(members[sense] & sides[kind == "emerged"])
            change = self.change(kind, rise, uses, before, after)
            change.sense, change.score = sense, rise.strength * (_FADING if kind == "faded" else 1)
            # How much commoner the word is in all the text, and so the sense.
            early, late = (word[own].sum() / max(volumes[own].sum(), 1) for own in rise.sides)
            shares = before.share + 1e-3, after.share + 1e-3
            growth = late * shares[1] / max(early * shares[0], 1e-12)
            changes.append((change, growth if kind == "emerged" else 1 / max(growth, 1e-12)))
        return news(changes)

    def _scanned(self, members: Mask) -> Iterator[_Moved]:
        totals = self.documents(self.counted)
        for sense, own in enumerate(members):
            yield from (("emerged", sense, rise) for rise in self.rises(own, self.counted))
            fall = find_fall(self.documents(own), totals)
            if fall and self.is_widespread(own & self.within(0, fall.began)):
                yield "faded", sense, fall

    def _lately(self, members: Mask, clear: Mask, word: Ints, volumes: Ints) -> Iterator[_Moved]:
        """The recent documents against all the earlier ones. A sense must have moved both among
        its word's uses and in all the text."""
        start = int(self._periods.of(np.array(self._periods.since)))
        counts = [self.documents(own) for own in (self.counted, clear, *(members & clear))]
        sides = np.add.reduceat([word, volumes, *counts], [0, start], axis=1)
        (in_all, text, drawn, of), documents = sides[:4], sides[4:]
        if of.min() < MIN_DOCUMENTS:
            return
        drawn_from = text * drawn // np.maximum(in_all, 1)
        moved = {
            sense: kind
            for sense, own in enumerate(documents)
            if (kind := movement(own, of, FADED_P)) and kind == movement(own, drawn_from, FADED_P)
        }
        if "faded" not in moved.values():
            moved |= dict.fromkeys(faded_together(documents.T), "faded")
        rise = Rise(start, len(self._periods), _LATELY)
        for sense, kind in moved.items():
            side = rise[:2] if kind == "emerged" else (0, start)
            if self.is_widespread(members[sense] & self.within(*side)):
                yield kind, sense, rise

    def change(
        self, kind: NewsKind, rise: Rise, uses: Ints, before: Prevalence, after: Prevalence
    ) -> Change:
        cuts, times = self._periods.cuts, self._records["time"][uses]
        since = int(cuts[rise.began - 1])
        until = int(cuts[rise.end - 1]) if rise.end <= len(cuts) else self._periods.end
        began = since if kind == "faded" else int(times.min())
        return Change(kind, 0, before, after, since, until, began, rise.strength, uses)

    def _prevalence(self, chosen: Mask, among: Mask) -> Prevalence:
        share = round(float(chosen[among].mean()), 4)
        return Prevalence(
            share, int(self.documents(chosen & among).sum()), int(self.documents(among).sum())
        )


def from_the_start(uses: Ints, merit: Floats, segments: Ints, times: Ints) -> Ints:
    """The best of the first few of these uses, then the best of all, each from another segment."""
    first = uses[np.argsort(times[uses], kind="stable")[: 2 + len(uses) // 50]]
    ranked = np.append(first[merit[first].argmax()], uses[np.argsort(-merit[uses], kind="stable")])
    return ranked[first_places(segments[ranked])[:_EXAMPLES]]
