"""Finds ids in a sorted table in constant time, which works because they are evenly spread."""

import numpy as np

from sensestream.core.arrays import Array, Ints, kernel


class Index:
    def __init__(self, ids: Array) -> None:
        """`ids` are sorted, distinct, unsigned hashes."""
        self._stopped = np.append(ids, ~ids.dtype.type(0))  # every search ends at the last
        self.ids = self._stopped[:-1]
        bits = max(len(ids), 2).bit_length()
        self._shift = np.uint64(8 * ids.itemsize - bits)
        self._starts = np.zeros(2**bits + 1, np.int32)
        buckets = (self.ids >> ids.dtype.type(self._shift)).astype(np.int64)
        np.cumsum(np.bincount(buckets, minlength=2**bits), out=self._starts[1:])

    def __len__(self) -> int:
        return len(self.ids)

    def find(self, wanted: Array) -> Ints:
        """The row of each id, or -1."""
        flat = np.ascontiguousarray(wanted).reshape(-1)
        return _find(self._stopped, self._starts, self._shift, flat).reshape(wanted.shape)


@kernel
def _find(ids: Array, starts: Array, shift: np.uint64, wanted: Array) -> Array:
    rows = np.empty(len(wanted), np.int32)
    for i in range(len(wanted)):
        row = np.uint64(starts[np.uint64(wanted[i]) >> shift])
        row += np.uint64(ids[row] < wanted[i])  # nearly always enough, and with no branch
        while ids[row] < wanted[i]:
            row += np.uint64(1)
        found = (ids[row] == wanted[i]) & (np.int64(row) < len(ids) - 1)
        rows[i] = (np.int64(row) + 1) * found - 1
    return rows
