"""Holds each word's lowest-drawn uses while the store is read, and only the text around them."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, kernel
from sensestream.core.store.batches import DOCUMENT
from sensestream.core.text.collocations import AROUND
from .contexts import CONTEXT

PER_PHRASE = 40
"""Uses of a word inside one phrase: enough for a meaning that lives in set phrases to show."""
DRAW_BITS = np.uint64(41)

USE = np.dtype(
    [
        ("key", "<u8"),  # its cell, above its place in the draw
        ("segment", "<i4"),
        ("phrase", "<i4"),  # the phrase that it is a part of, or -1
        ("start", "<u4"),  # its span in its document's text, and its sentence's beyond that
        ("length", "u1"),
        ("lead", "<u2"),
        ("trail", "<u2"),
        ("name", "?"),  # capitalised, though not by starting a sentence
        ("in_name", "?"),  # a part of a longer name
        ("around", AROUND),
        ("context", CONTEXT),
    ]
)
_LEAST_BETWEEN_TRIMS = 2_000_000
_KINDS = USE, np.dtype(np.uint16), DOCUMENT


class DrawnUses(NamedTuple):
    """Uses, with the stream and the segments that they point into."""

    uses: Array
    stream: Array
    segments: Array


class Reservoir:
    """Memory is a third more than the quotas need, however much is added.

    All is moved in place, within bytearrays, which grow and shrink without being copied.
    """

    def __init__(self, quotas: Ints, cells: int) -> None:
        """Cell c has room for `quotas[c % len(quotas)]` uses."""
        self._quotas, self._buffers = quotas, [bytearray() for _ in _KINDS]
        self._trim_at = _LEAST_BETWEEN_TRIMS
        self.limits: Ids = np.full(cells, np.iinfo(np.uint64).max, np.uint64)
        """The highest key that each cell may still take."""

    def add(self, new: DrawnUses) -> None:
        """The uses are in the order of the stream. The arrays are spoilt."""
        new = _keep(new, np.ones(len(new.uses), np.bool_))
        uses, streamed, segments = map(len, self._drawn())
        new.uses["context"]["left"] += streamed
        new.uses["segment"] += segments
        for buffer, array in zip(self._buffers, new, strict=True):
            buffer += array.tobytes()
        if uses + len(new.uses) > self._trim_at:
            self._trim()

    def finish(self) -> DrawnUses:
        """The uses come in the order of their keys."""
        self._trim()
        drawn = self._drawn()
        _permute(_bytes(drawn.uses), np.argsort(drawn.uses["key"]))
        return drawn

    def _drawn(self) -> DrawnUses:
        return DrawnUses(*map(np.frombuffer, self._buffers, _KINDS))

    def _trim(self) -> None:
        drawn = self._drawn()
        columns = drawn.uses["key"], drawn.uses["phrase"], drawn.uses["segment"]
        ranks = drawn.segments["rank"].copy()
        kept = _lowest(np.argsort(columns[0]), *columns, ranks, self._quotas, self.limits)
        sizes = [array.nbytes for array in _keep(drawn, kept)]
        del drawn, columns  # a buffer cannot shrink while an array views it
        for buffer, size in zip(self._buffers, sizes, strict=True):
            del buffer[size:]
        count = int(kept.sum())
        self._trim_at = count + max(count // 3, _LEAST_BETWEEN_TRIMS)


def _bytes(uses: Array) -> Array:
    return uses.view(np.uint8).reshape(-1, USE.itemsize)


def _keep(drawn: DrawnUses, kept: Array) -> DrawnUses:
    """Move these uses to the front, with what they point into."""
    uses = drawn.uses[: _squeeze(_bytes(drawn.uses), kept)]
    contexts = (uses["context"][name] for name in ("left", "before", "width", "after"))
    streamed = _squeeze_stream(drawn.stream, *contexts)
    used = np.zeros(len(drawn.segments), np.bool_)
    used[uses["segment"]] = True
    uses["segment"] = np.cumsum(used, dtype=np.int32)[uses["segment"]] - 1
    segments = drawn.segments[: used.sum()]
    segments[:] = drawn.segments[used]
    return DrawnUses(uses, drawn.stream[:streamed], segments)


@kernel
def _squeeze(rows: Array, kept: Array) -> int:
    count = 0
    for row in range(len(rows)):
        if kept[row]:
            if count < row:
                _copy(rows[row], rows[count])
            count += 1
    return count


@kernel
def _squeeze_stream(stream: Array, left: Array, before: Array, width: Array, after: Array) -> int:
    read = written = 0
    for use in range(len(left)):
        read = max(read, left[use] - before[use])
        while read < left[use] + width[use] + after[use]:
            stream[written] = stream[read]
            read, written = read + 1, written + 1
        left[use] -= read - written
    return written


@kernel
def _permute(rows: Array, order: Array) -> None:
    """`rows[:] = rows[order]` with no copy. `order` is spoilt."""
    spare = np.empty(rows.shape[1], rows.dtype)
    for start in range(len(rows)):
        if order[start] != start:
            at = start
            _copy(rows[start], spare)
            while order[at] != start:
                source, order[at] = order[at], at
                _copy(rows[source], rows[at])
                at = source
            _copy(spare, rows[at])
            order[at] = at


@kernel
def _copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _lowest(
    order: Array,
    keys: Array,
    phrases: Array,
    segments: Array,
    ranks: Array,
    quotas: Array,
    limits: Array,
) -> Array:
    """Fill each cell's quota in the order of the keys, and note the key that fills it.

    Of uses with one key, that in the earliest segment counts.
    """
    kept = np.zeros(len(keys), np.bool_)
    phrase_cell, phrase_taken = np.full(len(limits), -1), np.zeros(len(limits), np.int64)
    cell, taken, end = -1, 0, 0
    while end < len(order):
        best, end = order[end], end + 1
        while end < len(order) and keys[order[end]] == keys[best]:
            best = order[end] if ranks[segments[order[end]]] < ranks[segments[best]] else best
            end += 1
        if np.int64(keys[best] >> DRAW_BITS) != cell:
            cell, taken = np.int64(keys[best] >> DRAW_BITS), 0  # type: ignore[assignment]
        if taken == quotas[cell % len(quotas)]:
            continue
        phrase = phrases[best]
        if phrase >= 0:
            phrase_taken[phrase] = 1 + (phrase_taken[phrase] if phrase_cell[phrase] == cell else 0)
            phrase_cell[phrase] = cell
            if phrase_taken[phrase] > PER_PHRASE:
                continue
        kept[best] = True
        taken += 1
        if taken == quotas[cell % len(quotas)]:
            limits[cell] = keys[best]
    return kept
