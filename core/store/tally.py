"""A table of counts that only ever appends blocks and merges them.

New counts land unsorted in a small inbox. A full inbox is sorted and dealt out by key to 256
shards, and a shard merges its blocks as they pile up. So each count is rewritten O(log n) times,
and a reader needs memory for one shard, in which it finds all the pairs of a key.
"""

import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from sensestream.core.arrays import Ids
from .blocks import ENTRY_BYTES, Block, concatenate_blocks, merge
from .layout import starting_with

SHARDS = 256
INBOX_ENTRIES = 1_000_000
_INBOX = SHARDS
_INBOX_BLOCKS = 1000
_KEY = struct.Struct(">HQ")  # shard, serial number
_SHARD_SHIFT = np.uint64(56)


class Tally:
    """One LMDB table, as seen by one transaction."""

    def __init__(self, txn: Any, db: Any) -> None:
        self._txn, self._db = txn, db

    def add(self, block: Block, *, may_merge: bool) -> None:
        if not len(block.keys):
            return
        held = self._sizes(_INBOX)
        waiting = sum(size for _, size in held) + len(block.keys)
        if waiting < INBOX_ENTRIES and len(held) < _INBOX_BLOCKS:
            self._append(_INBOX, held, block)
            return
        for shard, part in enumerate(_deal(merge([*self._take(held), block]))):
            held = self._sizes(shard)
            first = _first_to_merge(held, len(part.keys), shard) if may_merge else len(held)
            if first < len(held):
                part = merge([*self._take(held[first:]), part])
            if len(part.keys):
                self._append(shard, held, part)

    def shards(self, extra: Block | None = None) -> Iterator[Block]:
        """All counts and any `extra`, a shard at a time, sorted by key and with each pair once."""
        waiting = [*self._blocks(_INBOX), *filter(None, [extra])]
        for shard, part in enumerate(_deal(merge(waiting))):
            yield merge([*self._blocks(shard), part])

    def unmerged(self, extra: Block | None = None) -> Iterator[Block]:
        """The same as the blocks lie, which is enough for sums."""
        yield from filter(None, [extra])
        for shard in range(SHARDS + 1):
            yield concatenate_blocks(list(self._blocks(shard)))

    def of_keys(self, keys: Ids) -> Block:
        """The pairs of a few keys, read from their shards and the inbox alone."""
        found = []
        for key in np.unique(keys):
            found += [
                block.cut(np.flatnonzero(block.keys == key)) for block in self._blocks(_INBOX)
            ]
            for block in self._blocks(int(key >> _SHARD_SHIFT)):
                ends = (block.keys.searchsorted(key, side) for side in ("left", "right"))
                found.append(block.cut(slice(*ends)))
        return merge(found)

    def _entries(self, shard: int) -> Iterator[tuple[bytes, memoryview]]:
        return starting_with(self._txn, self._db, _KEY.pack(shard, 0)[:2])

    def _blocks(self, shard: int) -> Iterator[Block]:
        return (Block.from_bytes(value) for _, value in self._entries(shard))

    def _sizes(self, shard: int) -> list[tuple[bytes, int]]:
        return [(key, len(value) // ENTRY_BYTES) for key, value in self._entries(shard)]

    def _take(self, held: list[tuple[bytes, int]]) -> list[Block]:
        return [Block.from_bytes(self._txn.pop(key, db=self._db)) for key, _ in held]

    def _append(self, shard: int, held: list[tuple[bytes, int]], block: Block) -> None:
        serial = _KEY.unpack(held[-1][0])[1] + 1 if held else 0
        self._txn.put(_KEY.pack(shard, serial), block.to_bytes(), db=self._db)


def _deal(block: Block) -> Iterator[Block]:
    starts = np.searchsorted(block.keys, np.arange(SHARDS, dtype=np.uint64) << _SHARD_SHIFT)
    for start, end in zip(starts, [*starts[1:], len(block.keys)], strict=True):
        yield block.cut(slice(start, end))


def _first_to_merge(held: list[tuple[bytes, int]], new: int, shard: int) -> int:
    """The oldest block that the later ones have outgrown.

    The ratio differs by shard so that they do not all rewrite themselves in one transaction,
    which would double the file.
    """
    ratio, first, later = 2 + 2 * shard / SHARDS, len(held), new
    for index in reversed(range(len(held))):
        if later >= ratio * held[index][1]:
            first = index
        later += held[index][1]
    return first
