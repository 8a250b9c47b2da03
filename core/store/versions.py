"""One version of a document, as the parse stage hands it to the store."""

import time
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import msgspec
import xxhash
import zstandard

from sensestream.core.messages import Document
from sensestream.core.nesting import within_depth

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
EARLIEST_MS, LATEST_MS = -62_135_596_800_000, 253_402_300_799_999
LOCAL = -1
"""The partition in the stamp of what did not come through Kafka."""
PARSER, GIVEN = 1, -1
"""Raise PARSER when the same text gets another parse: `reparse` then does it again."""


class Stamp(NamedTuple):
    """Where a version came from. `Head.yields_to` says which of two stands."""

    time_ms: int
    partition: int
    offset: int

    @classmethod
    def now(cls, after: "Stamp | None" = None) -> "Stamp":
        """The clock; but later than `after` even if that came from a clock that runs ahead."""
        stamp = cls(time.time_ns() // 1_000_000, LOCAL, time.time_ns())
        return cls(after.time_ms + 1, LOCAL, stamp.offset) if after and after >= stamp else stamp

    def bounded(self) -> "Stamp":
        """With a time that can be stored, and that leaves room for later ones."""
        return self._replace(time_ms=min(max(self.time_ms, EARLIEST_MS), LATEST_MS))


class Version(msgspec.Struct, array_like=True):
    """A document with its parse, compressed; or its erasure, which has no fingerprint."""

    id: str
    stamp: Stamp
    fingerprint: bytes = b""
    time_ms: int | None = None
    source: str = ""
    meta_json: bytes = b"{}"
    compressed_text: bytes = b""
    compressed_parse: bytes = b""
    topic: int = 0
    """A hash of its topic's id, if known: offsets compare only within one topic."""
    key: bytes = b""
    """A hash of its message's key, if it had one. An erasure erases all that came under it."""
    parser: int = 0
    """The PARSER that made its parse, GIVEN if that came with the text, or 0 for the first."""

    @property
    def erased(self) -> bool:
        return not self.fingerprint

    @property
    def text(self) -> str:
        return zstandard.decompress(self.compressed_text).decode()

    @property
    def time(self) -> datetime | None:
        return None if self.time_ms is None else from_ms(self.time_ms)

    @property
    def meta(self) -> dict[str, Any]:
        return msgspec.json.decode(within_depth(self.meta_json), type=dict[str, Any])


def to_ms(moment: datetime) -> int:
    """Milliseconds since 1970. A time with no zone is UTC."""
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) // _MILLISECOND


def from_ms(ms: int) -> datetime:
    """A time outside the years 1 to 9999, as from a wrong clock, becomes the nearest within."""
    return _EPOCH + min(max(int(ms), EARLIEST_MS), LATEST_MS) * _MILLISECOND


def fingerprint(document: Document) -> bytes:
    """Equal for two documents when nothing in them differs."""
    moment = document.time and to_ms(document.time)
    content = msgspec.json.encode((document.text, moment, document.meta), order="sorted")
    return xxhash.xxh3_128_digest(content)


def make_versions(
    documents: Sequence[Document], stamps: Sequence[Stamp], parses: Sequence[bytes]
) -> list[Version]:
    """An undated document takes its Kafka record's time, if it has one."""
    compress = zstandard.ZstdCompressor(level=1).compress
    return [
        Version(
            id=document.id,
            stamp=stamp,
            fingerprint=fingerprint(document),
            time_ms=_time_of(document, stamp),
            meta_json=msgspec.json.encode(document.meta),
            compressed_text=compress(document.text.encode()),
            compressed_parse=compress(parse),
            parser=PARSER,
        )
        for document, stamp, parse in zip(documents, stamps, parses, strict=True)
    ]


def _time_of(document: Document, stamp: Stamp) -> int | None:
    if document.time:
        return to_ms(document.time)
    return stamp.bounded().time_ms if stamp.partition != LOCAL and stamp.time_ms > 0 else None


def parses_of(versions: Sequence[Version]) -> list[bytes]:
    """The packed parses, for `Passages`."""
    decompress = zstandard.ZstdDecompressor().decompress
    return [decompress(version.compressed_parse) for version in versions]
