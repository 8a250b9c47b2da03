"""When each stored document was written, and how long it is."""

import threading

import numpy as np
import zstandard

from sensestream.core.arrays import Ints, Mask
from sensestream.core.store.layout import Totals
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.packing import token_count
from sensestream.core.usage.stretches import EARLIEST, Stretch

UNDATED = EARLIEST - 1


class Timeline:
    """The dated documents of one revision of a store, earliest first."""

    def __init__(self, snapshot: Snapshot, earlier: "Timeline | None" = None) -> None:
        self.totals: Totals = snapshot.totals
        self.times, self.numbers = snapshot.times()
        self._by_number = np.full(self.totals.numbered + 1, UNDATED)
        self._by_number[self.numbers] = self.times
        self._tokens, self._measuring = np.full(len(self._by_number), -1), threading.Lock()
        if earlier and earlier.totals.origin == self.totals.origin:  # a number is never reused
            known = earlier._tokens[: len(self._tokens)]
            self._tokens[: len(known)] = known

    def times_of(self, numbers: Ints) -> Ints:
        return self._by_number[numbers]

    def within(self, numbers: Ints, stretch: Stretch) -> Mask:
        """An undated document is only within all of time."""
        times = self.times_of(numbers)
        return (times >= stretch.start) & (times < stretch.end) | (stretch == Stretch())

    def numbers_in(self, stretch: Stretch) -> Ints:
        return self.numbers[slice(*np.searchsorted(self.times, stretch))]

    def tokens_of(self, snapshot: Snapshot, numbers: Ints) -> Ints:
        """Each document is measured once, from the first bytes of its parse."""
        reader = zstandard.ZstdDecompressor().stream_reader
        with self._measuring:
            for number in np.sort(numbers[self._tokens[numbers] < 0]).tolist():
                version = snapshot.document(number)
                assert version is not None
                self._tokens[number] = token_count(reader(version.compressed_parse).read(4))
        return self._tokens[numbers]
