"""When each stored document was written and how long it is, and the view that holds this."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import zstandard

from sensestream.core.arrays import Floats, Ints, Mask
from sensestream.core.model.inventory import Inventory
from sensestream.core.store.layout import Totals
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.packing import token_count
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets
from .time_ranges import EARLIEST, TimeRange

UNDATED = EARLIEST - 1
_FEW = 10_000


class Timeline:
    """The dated documents of one revision of a store, earliest first."""

    def __init__(self, snapshot: Snapshot, earlier: "Timeline | None" = None) -> None:
        self.totals: Totals = snapshot.totals
        earlier = earlier if earlier and earlier.totals.origin == self.totals.origin else None
        self.times, self.numbers = (earlier and earlier._extended(snapshot)) or snapshot.times()
        self._by_number = np.full(self.totals.numbered + 1, UNDATED)
        self._by_number[self.numbers] = self.times
        self._tokens, self._measuring = np.full(len(self._by_number), -1), threading.Lock()
        if earlier:  # a number is never reused
            known = earlier._tokens[: len(self._tokens)]
            self._tokens[: len(known)] = known

    def _extended(self, snapshot: Snapshot) -> tuple[Ints, Ints] | None:
        """With the latest documents, which spares reading all times. None if any has gone."""
        old, new = self.totals, snapshot.totals
        added = range(old.numbered + 1, new.numbered + 1)
        if new.documents - old.documents != len(added) or not 0 < len(added) <= _FEW:
            return None
        versions = ((snapshot.document(number), number) for number in added)
        dated = sorted((v.time_ms, n) for v, n in versions if v and v.time_ms is not None)
        times, numbers = np.array(dated, np.int64).reshape(-1, 2).T
        places = np.searchsorted(self.times, times, "right")
        return np.insert(self.times, places, times), np.insert(self.numbers, places, numbers)

    def times_of(self, numbers: Ints) -> Ints:
        return self._by_number[numbers]

    def within(self, numbers: Ints, time_range: TimeRange) -> Mask:
        """An undated document is only within all of time."""
        times = self.times_of(numbers)
        return (times >= time_range.start) & (times < time_range.end) | (time_range == TimeRange())

    def numbers_in(self, time_range: TimeRange) -> Ints:
        return self.numbers[slice(*np.searchsorted(self.times, time_range))]

    def tokens_of(self, snapshot: Snapshot, numbers: Ints) -> Ints:
        """Each document is measured once, from the first bytes of its parse."""
        reader = zstandard.ZstdDecompressor().stream_reader
        with self._measuring:
            for number in np.sort(numbers[self._tokens[numbers] < 0]).tolist():
                version = snapshot.document(number)
                assert version is not None
                self._tokens[number] = token_count(reader(version.compressed_parse).read(4))
        return self._tokens[numbers]


Weigh = Callable[[Passages, Targets], tuple[Floats, Ints]]
"""The targets' probabilities, and each target's bounds in them."""


class View(NamedTuple):
    """The stored text, as one model reads it."""

    snapshot: Snapshot
    timeline: Timeline
    inventory: Inventory
    weigh: Weigh
