"""What the store's tables hold. See docs/store.md."""

import struct
from typing import Any, NamedTuple

import msgspec
import xxhash

from sensestream.core.store.versions import Stamp, Version

FORMAT = 1

NUMBER = struct.Struct(">Q")
TIME_KEY = struct.Struct(">QQ")  # biased milliseconds, document number
TIME_BIAS = 2**63


class Tables(NamedTuple):
    state: Any
    """`format`, `totals`, and under `state/` whatever a worker must commit with the counts."""
    heads: Any
    """An id's hash -> Head."""
    documents: Any
    """A document's number -> Version."""
    times: Any
    """TIME_KEY -> nothing, for dated documents."""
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


class Head(msgspec.Struct, array_like=True):
    """The latest word on an id. Of an erased document, only the stamp remains."""

    stamp: Stamp
    number: int = 0
    fingerprint: bytes = b""
    source: str = ""


encode = msgspec.msgpack.Encoder().encode
decode_head = msgspec.msgpack.Decoder(Head).decode
decode_version = msgspec.msgpack.Decoder(Version).decode
decode_totals = msgspec.msgpack.Decoder(Totals).decode


def id_key(id: str) -> bytes:
    """Ids may be of any length, and LMDB's keys may not."""
    return xxhash.xxh3_128_digest(id.encode(errors="surrogatepass"))
