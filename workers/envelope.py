"""Messages on the features topic: one version of a document, in parts that any broker takes.

b"SSF" | format (1 byte) | a Part, as MessagePack
"""

import msgspec
import xxhash

from sensestream.core.errors import SenseStreamError
from sensestream.core.store.layout import id_key
from sensestream.core.store.versions import Stamp, Version
from sensestream.workers.kafka.letters import Unusable
from sensestream.workers.kafka.records import Message

FORMAT = 1
PART_BYTES = 900_000
MAX_ID = 10_000
"""Characters. Every part carries the id."""

_MAGIC = b"SSF"


class ForeignFeaturesError(SenseStreamError):
    """Features of a format or a pipeline that cannot go into this store."""


class Part(msgspec.Struct, array_like=True):
    pipeline: str | None
    """None for an erasure, which suits any store."""
    id: str
    stamp: Stamp
    index: int
    count: int
    checksum: int
    """Of all the parts' data."""
    data: bytes
    topic: int = 0
    """As in its Version."""


_PARTS = msgspec.msgpack.Decoder(Part)
_VERSIONS = msgspec.msgpack.Decoder(Version)


def wrap(version: Version, pipeline: str) -> list[Message]:
    whole = msgspec.msgpack.encode(version)
    pieces = [whole[start : start + PART_BYTES] for start in range(0, len(whole), PART_BYTES)]
    origin = (None if version.erased else pipeline, version.id, version.stamp)
    checksum, head = xxhash.xxh3_64_intdigest(whole), _MAGIC + bytes([FORMAT])
    parts = (
        Part(*origin, i, len(pieces), checksum, piece, version.topic)
        for i, piece in enumerate(pieces)
    )
    key = version.key or id_key(version.id)  # a tombstone follows what came under its key
    return [Message("features", key, head + msgspec.msgpack.encode(part)) for part in parts]


def unwrap(value: bytes | None) -> Part:
    if not value or not value.startswith(_MAGIC) or value == _MAGIC:
        raise Unusable("invalid", "This did not come from a parse worker.")
    if (format := value[len(_MAGIC)]) != FORMAT:
        raise ForeignFeaturesError(f"have format {format}, and this release reads format {FORMAT}")
    try:
        part = _PARTS.decode(value[len(_MAGIC) + 1 :])
    except (msgspec.DecodeError, UnicodeError):
        raise Unusable("invalid", "These features are damaged.") from None
    part.stamp = part.stamp.bounded()
    return part


def join(part: Part, whole: bytes) -> Version:
    """The version that `part` is of, from the data of all its parts."""
    if xxhash.xxh3_64_intdigest(whole) != part.checksum:
        raise Unusable("invalid", "These features fail their checksum. Send the document again.")
    version = _VERSIONS.decode(whole)
    if version.time_ms == version.stamp.time_ms:  # its record's, which may be wild
        version.time_ms = part.stamp.time_ms
    version.stamp = part.stamp
    return version
