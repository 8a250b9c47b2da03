"""One write transaction: documents, their counts and a worker's offsets change together."""

import secrets
import struct
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sensestream.core.errors import StoreError
from sensestream.core.store.counting import TABLES, add_to_digest, count
from sensestream.core.store.layout import (
    NUMBER,
    TIME_BIAS,
    TIME_KEY,
    Head,
    Totals,
    decode_version,
    encode,
    id_key,
)
from sensestream.core.store.snapshot import Batch, Snapshot, make_batch
from sensestream.core.store.versions import Stamp, Version, erasure
from sensestream.core.text import features

if TYPE_CHECKING:
    from sensestream.core.store.store import Store

_PART = struct.Struct(">QQQ")  # a stamp, biased so that bytes sort as stamps do


@dataclass
class Applied:
    """What became of some versions. `tokens` are those of the added and replacing ones."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    stale: int = 0
    erased: int = 0
    tokens: int = 0


class Writer(Snapshot):
    def __init__(self, txn: Any, store: "Store", *, may_merge: bool) -> None:
        super().__init__(txn, store)
        self._may_merge = may_merge
        if self.totals.features != features.VERSION:
            self._recount()

    def apply(self, versions: Sequence[Version], *, pipeline: str | None = None) -> Applied:
        """Let each version stand if its stamp is later than the one held for its id."""
        if pipeline and not all(version.erased for version in versions):
            check_pipeline(self.totals, pipeline)
            self.totals.pipeline = pipeline
        applied = Applied()
        added: dict[int, Version] = {}
        removed: dict[int, Version] = {}
        for version in versions:
            head = self.head(version.id)
            if head and head.stamp >= version.stamp:  # 1. old news, or a second delivery
                applied.stale += 1
                continue
            if head and head.fingerprint == version.fingerprint:  # 2. only the stamp moves
                head.stamp = version.stamp
                applied.unchanged += 1
            else:
                if head and head.number:  # 3. the old version goes
                    removed[head.number] = self._remove(head.number)
                    applied.erased += version.erased
                    applied.replaced += not version.erased
                else:
                    applied.added += not version.erased
                head = Head(version.stamp, 0, version.fingerprint, version.source)
                if not version.erased:  # 4. the new one comes
                    head.number = self._insert(version)
                    added[head.number] = version
            self._txn.put(id_key(version.id), encode(head), db=self._tables.heads)
        self._drop_superseded_parts(versions)
        for sign, changed in ((1, added), (-1, removed)):  # 5. the counts follow
            if changed:
                tokens = self._count(make_batch(list(changed), list(changed.values())), sign)
                applied.tokens += tokens if sign > 0 else 0
                self.totals.revision += 1
        self._save_totals()
        return applied

    def erase(self, ids: Iterable[str]) -> Applied:
        """Erase these documents as of now, and whatever older versions are still on their way."""
        heads = ((id, self.head(id)) for id in ids)
        return self.apply(
            [erasure(id, Stamp.now(head.stamp if head else None)) for id, head in heads]
        )

    def expire(self, numbers: Iterable[int]) -> Applied:
        """Drop these documents, but let any later version of them in, however long on its way."""
        erasures = []
        for version in filter(None, map(self.document, numbers)):
            head = self.head(version.id)
            assert head is not None
            erasures.append(erasure(version.id, head.stamp))
            head.stamp = head.stamp._replace(offset=head.stamp.offset - 1)
            self._txn.put(id_key(version.id), encode(head), db=self._tables.heads)
        return self.apply(erasures)

    def stage(self, id: str, stamp: Stamp, index: int, count: int, data: bytes) -> bytes | None:
        """Keep part `index` of `count`. Returns the whole once it is all here."""
        head = self.head(id)
        if head and head.stamp >= stamp:
            return None
        prefix, parts = _part_prefix(id, stamp), self._tables.parts
        self._txn.put(prefix + NUMBER.pack(index), data, db=parts)
        keys = list(self._part_keys(prefix))
        if len(keys) < count:
            return None
        return b"".join(self._txn.pop(key, db=parts) for key in keys)

    def put_state(self, key: str, value: bytes) -> None:
        self._txn.put(f"state/{key}".encode(), value, db=self._tables.state)

    def _insert(self, version: Version) -> int:
        self.totals.numbered += 1
        number = self.totals.numbered
        self._txn.put(NUMBER.pack(number), encode(version), db=self._tables.documents, append=True)
        if version.time_ms is not None:
            key = TIME_KEY.pack(version.time_ms + TIME_BIAS, number)
            self._txn.put(key, b"", db=self._tables.times)
        return number

    def _remove(self, number: int) -> Version:
        version = decode_version(self._txn.pop(NUMBER.pack(number), db=self._tables.documents))
        if version.time_ms is not None:
            key = TIME_KEY.pack(version.time_ms + TIME_BIAS, number)
            self._txn.delete(key, db=self._tables.times)
        return version

    def _count(self, batch: Batch, sign: int) -> int:
        for table, block in count(batch.passages, batch.numbers, sign).items():
            self.tally(table).add(block, may_merge=self._may_merge)
            self.totals.digest = add_to_digest(self.totals.digest, table, block)
        self.totals.documents += sign * len(batch.versions)
        self.totals.tokens += sign * len(batch.passages)
        return len(batch.passages)

    def _recount(self) -> None:
        for table in TABLES:
            self._txn.drop(getattr(self._tables, table), delete=False)
        held = self.totals
        self.totals = Totals(
            origin=held.origin or secrets.token_hex(8),
            revision=held.revision + 1,
            numbered=held.numbered,
            pipeline=held.pipeline,
            pipeline_folder=held.pipeline_folder,
            features=features.VERSION,
        )
        for batch in self.batches():
            self._count(batch, 1)
        self._save_totals()

    def _save_totals(self) -> None:
        self._txn.put(b"totals", encode(self.totals), db=self._tables.state)

    def _part_keys(self, prefix: bytes) -> Iterator[bytes]:
        cursor = self._txn.cursor(self._tables.parts)
        if cursor.set_range(prefix):
            for key in map(bytes, cursor.iternext(values=False)):
                if not key.startswith(prefix):
                    break
                yield key

    def _drop_superseded_parts(self, versions: Sequence[Version]) -> None:
        if not self._txn.stat(self._tables.parts)["entries"]:
            return
        for version in versions:
            newest = _part_prefix(version.id, version.stamp)
            for key in list(self._part_keys(id_key(version.id))):
                if key[: len(newest)] <= newest:
                    self._txn.delete(key, db=self._tables.parts)


def check_pipeline(totals: Totals, pipeline: str) -> None:
    """Parses of two pipelines must not be counted together."""
    if totals.pipeline not in (None, pipeline):
        raise StoreError(
            f"The store was made with the pipeline {totals.pipeline}, not {pipeline}. "
            f"Use --pipeline {totals.pipeline}, or another --dir."
        )


def _part_prefix(id: str, stamp: Stamp) -> bytes:
    return id_key(id) + _PART.pack(*(value + TIME_BIAS for value in stamp))
