"""Remembers what the parser has worked out for a type of token."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sensestream.core.arrays import Array, Ints


class GrowingArray:
    """An array that grows at its end. Room that is not yet used takes no memory."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self.values, self.count = np.empty((1024, *shape), dtype), 0

    def extend(self, rows: Array) -> None:
        end = self.count + len(rows)
        if end > len(self.values):
            larger = np.empty((4 * end, *self.values.shape[1:]), self.values.dtype)
            larger[: self.count] = self.values[: self.count]
            self.values = larger
        self.values[self.count : end], self.count = rows, end


class Memo(GrowingArray):
    """Rows of values by key, computed in bulk for the keys not met before."""

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        super().__init__(shape, dtype)
        self._rows: dict[int, int] = {}

    def rows(self, keys: Array, compute: Callable[[Ints], Array]) -> Ints:
        """The row of each key. `compute` gets the position of one token for each new key."""
        distinct, inverse = np.unique(keys, return_inverse=True)
        known, get = self._rows, self._rows.setdefault
        rows = np.array([get(key, len(known)) for key in distinct.tolist()], np.int64)
        if len(known) > self.count:
            holder = np.empty(len(distinct), np.int64)
            holder[inverse] = np.arange(len(keys))
            self.extend(compute(holder[rows >= self.count]))
        return rows[inverse]
