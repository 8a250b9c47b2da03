"""Counts of (key, item) pairs as columns: how they are summed, hashed and stored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, kernel
from sensestream.core.text.hashing import mix

ENTRY_BYTES = 20
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_ITEM_BITS = np.uint64(24)


class Block(NamedTuple):
    """A negative count takes back a positive one in some other block."""

    keys: Ids
    items: Ids
    counts: Ints

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> "Block":
        n = len(data) // ENTRY_BYTES
        keys, items = np.frombuffer(data, "<u8", 2 * n).reshape(2, n)
        return cls(keys, items, np.frombuffer(data, "<i4", n, 16 * n))

    def to_bytes(self) -> bytes:
        return b"".join(column.data for column in self)

    def cut(self, selection: slice | Array) -> "Block":
        return Block(self.keys[selection], self.items[selection], self.counts[selection])


_EMPTY = Block(np.empty(0, np.uint64), np.empty(0, np.uint64), np.empty(0, np.int32))


def concatenate_blocks(blocks: Sequence[Block]) -> Block:
    return Block(*(np.concatenate(columns) for columns in zip(_EMPTY, *blocks, strict=True)))


def merge(blocks: Sequence[Block]) -> Block:
    """One block sorted by key, with each pair once and no zero count. O(n log n)."""
    keys, items, counts = concatenate_blocks(blocks)
    # One vectorised sort on the leading bits of both columns leaves almost nothing out of place.
    leading = keys >> _ITEM_BITS << _ITEM_BITS | items * _SCRAMBLE >> (np.uint64(64) - _ITEM_BITS)
    order = np.argsort(leading)
    merged = Block(keys.take(order), items.take(order), counts.take(order))
    return merged.cut(slice(_sum_nearly_sorted(*merged)))


@kernel
def _sum_nearly_sorted(keys: Array, items: Array, counts: Array) -> int:
    size = 0
    for i in range(len(keys)):
        key, item, count = keys[i], items[i], counts[i]
        at = size
        while at and (
            keys[at - 1] > key
            or (keys[at - 1] == key and items[at - 1] * _SCRAMBLE > item * _SCRAMBLE)
        ):
            at -= 1
        if at and keys[at - 1] == key and items[at - 1] == item:
            counts[at - 1] += count
            continue
        for j in range(size, at, -1):
            keys[j], items[j], counts[j] = keys[j - 1], items[j - 1], counts[j - 1]
        keys[at], items[at], counts[at] = key, item, count
        size += 1
    kept = 0
    for i in range(size):
        keys[kept], items[kept], counts[kept] = keys[i], items[i], counts[i]
        kept += counts[i] != 0
    return kept


@kernel
def checksum(keys: Array, items: Array, counts: Array) -> tuple[np.uint64, np.uint64]:
    """Two sums of the pairs' hashes times their counts, so blocks add up as their counts do."""
    low = high = np.uint64(0)
    for i in range(len(keys)):
        count = np.uint64(np.int64(counts[i]))
        low += mix(keys[i], items[i]) * count
        high += mix(items[i], ~keys[i]) * count
    return low, high
