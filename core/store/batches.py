"""Stored documents as every pass over the text sees them: some at a time, with their parses."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from sensestream.core.arrays import Array, ordinals
from sensestream.core.text.passages import Passages
from .versions import Version, parses_of

NO_TIME = np.iinfo(np.int64).min
_BOOK, _LONGEST_PART = 30_000, 2000  # tokens
_LEAST_DOCUMENTS, _LEAST_SEGMENTS = 50, 200

DOCUMENT = np.dtype(
    [("number", "<i8"), ("time", "<i8"), ("rank", "<u8"), ("draw", "<f4"), ("source", "<u4")]
)
"""`rank` orders documents, earlier first; `draw` is uniform in [0, 1). Neither follows arrival.
`source` is a hash of `meta.source`."""


def source_id(version: Version) -> int:
    source = version.meta.get("source") if b'"source"' in version.meta_json else None
    return xxhash.xxh32_intdigest(repr(source).encode())


class Batch:
    def __init__(self, by_number: Mapping[int, Version], store: Path | None = None) -> None:
        self.numbers, self.versions = np.array([*by_number], np.uint64), [*by_number.values()]
        self.passages = Passages.unpack(parses_of(self.versions), store)

    @cached_property
    def documents(self) -> Array:
        """A DOCUMENT for each."""
        documents = np.empty(len(self.versions), DOCUMENT)
        hashes = np.array([xxhash.xxh3_64_intdigest(v.id.encode()) for v in self.versions], "u8")
        documents["number"] = self.numbers
        documents["time"] = [NO_TIME if v.time_ms is None else v.time_ms for v in self.versions]
        days = np.clip(documents["time"] // 86_400_000 + 2**19, 0, 2**20 - 1).astype(np.uint64)
        documents["rank"] = days << np.uint64(44) | hashes >> np.uint64(20)
        documents["draw"] = (hashes & np.uint64(2**20 - 1)) / 2**20
        documents["source"] = list(map(source_id, self.versions))
        return documents

    def in_segments(self, store_tokens: int) -> "Segments":
        """A book is cut, as is any large part of the store. An article among many is one segment,
        or its topic alone could make a sense."""
        longest_whole = min(store_tokens // _LEAST_DOCUMENTS, _BOOK)
        size = max(min(store_tokens // _LEAST_SEGMENTS, _LONGEST_PART), 1)
        passages, owners = self.passages.in_segments(size, longest_whole)
        records = self.documents[owners]
        records["rank"] += ordinals(owners).astype(np.uint64)
        return Segments(passages, records)


class Segments(NamedTuple):
    """Some documents, cut so that a long one counts as many pieces of evidence."""

    passages: Passages
    """Its documents are the segments."""
    records: Array
    """For each, its document's DOCUMENT, but with a rank of its own."""
