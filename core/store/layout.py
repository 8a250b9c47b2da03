"""What the store's tables hold. See docs/store.md."""

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec
import xxhash

from .versions import LOCAL, Stamp, Version

FORMAT = 1

NUMBER = struct.Struct(">Q")
TIME_BIAS = 2**63

# Kinds of note in the state table, each a prefix of its keys.
ERASURES = b"erasure/"
"""An id's hash -> Head, until the ledger has it and the file is scrubbed."""
KEYED = b"keyed/"
"""The hash of a message's key, then of an id that came under it and is not that key."""
TOMBSTONES = b"tombstone/"
"""The hash of a message's key -> the Head of its latest tombstone."""


class Tables(NamedTuple):
    state: Any
    """`format`, `totals`, notes, and under `state/` whatever else is committed with the counts."""
    heads: Any
    """An id's hash -> Head."""
    documents: Any
    """A document's number -> Version."""
    times: Any
    """`time_key` -> nothing, for dated documents."""
    parts: Any
    """The parts of long documents that are not yet whole."""
    dependencies: Any
    trigrams: Any
    postings: Any


class Totals(msgspec.Struct):
    origin: str = ""
    """Random, and new after a restore: document numbers compare only within one origin."""
    documents: int = 0
    tokens: int = 0
    digest: str = "0" * 32
    revision: int = 0
    """Grows with every change to the documents."""
    numbered: int = 0
    """The last document number given out."""
    pipeline: str | None = None
    features: int = 0
    """The version of the features that were counted."""
    pipeline_folder: str | None = None
    """Where the pipeline is, if it was given as a folder."""
    erasures: int | None = None
    """How many have been noted. None in a store that has yet to note its earlier ones."""

    @property
    def removed(self) -> int:
        """The documents that were erased, replaced or aged out."""
        return self.numbered - self.documents


class Position(NamedTuple):
    topic: int
    partition: int
    offset: int


class Head(msgspec.Struct, array_like=True):
    """The latest word on an id. Of an erased document, only the stamp remains."""

    stamp: Stamp
    number: int = 0
    fingerprint: bytes = b""
    source: str = ""
    position: Position | None = None
    """Of the last version that came from a partition, even if a local one has followed."""
    expired: bool = False
    """It aged out, which unlike an erasure does not bar learning it again."""

    @property
    def erased(self) -> bool:
        return not (self.fingerprint or self.expired)

    def yields_to(self, stamp: Stamp, topic: int) -> bool:
        """In one partition the later offset wins, whatever the clocks say. Else the later time."""
        held = self.position
        if topic and held and held[:2] == (topic, stamp.partition) and stamp.offset <= held.offset:
            return False
        same_topic = topic and (held is None or held.topic == topic)
        if same_topic and LOCAL != stamp.partition == self.stamp.partition:
            # With no position held, a lower offset may be of a topic that was made again.
            return held is not None or stamp.offset > self.stamp.offset or stamp > self.stamp
        return stamp > self.stamp


encode = msgspec.msgpack.Encoder().encode
decode_head = msgspec.msgpack.Decoder(Head).decode
decode_version = msgspec.msgpack.Decoder(Version).decode
_decode_totals = msgspec.msgpack.Decoder(Totals).decode


def read_totals(txn: Any, tables: Tables) -> Totals:
    stored = txn.get(b"totals", db=tables.state)
    return _decode_totals(stored) if stored else Totals()


def time_key(time_ms: int, number: int) -> bytes:
    return struct.pack(">QQ", time_ms + TIME_BIAS, number)


def id_key(id: str | bytes) -> bytes:
    """Ids may be of any length, and LMDB's keys may not."""
    return xxhash.xxh3_128_digest(id.encode(errors="surrogatepass") if isinstance(id, str) else id)


def starting_with(txn: Any, table: Any, prefix: bytes) -> Iterator[tuple[bytes, memoryview]]:
    cursor = txn.cursor(table)
    for key, value in cursor if cursor.set_range(prefix) else ():
        if key[: len(prefix)] != prefix:
            break
        yield bytes(key), value
