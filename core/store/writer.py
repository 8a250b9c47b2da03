"""One write transaction: documents, their counts and a worker's offsets change together."""

import secrets
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from sensestream.core.errors import StoreError
from sensestream.core.permissions import keep_from_others
from sensestream.core.text import features
from . import layout
from .batches import Batch
from .counting import TABLES, add_to_digest, count
from .layout import NUMBER, Head, Position, Totals, id_key
from .snapshot import Snapshot
from .versions import LOCAL, Stamp, Version

if TYPE_CHECKING:
    from .store import Store

_PART = struct.Struct(">QQQ")  # a stamp, biased so that bytes sort as stamps do


@dataclass
class Applied:
    """What became of some versions. `tokens` are those of the added and replacing ones."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    """Delivered again, or sent again with nothing new."""
    stale: int = 0
    """Older than the version or the erasure that stands."""
    erased: int = 0
    unmatched: list[Stamp] = field(default_factory=list)
    """The erasures that found no document."""
    tokens: int = 0


class Writer(Snapshot):
    def __init__(self, txn: Any, store: "Store", *, may_merge: bool) -> None:
        super().__init__(txn, store)
        self._may_merge = may_merge
        self._added: dict[int, Version] = {}
        self._removed: dict[int, Version] = {}
        if self.totals.erasures is None:  # new, or from before stores were private and kept notes
            keep_from_others(store.path)
            self._note_earlier_erasures()
        if self.totals.features != features.VERSION:
            self._recount()

    def apply(self, versions: Sequence[Version], *, pipeline: str | None = None) -> Applied:
        """Let each version stand if it is later than the one held for its id."""
        if pipeline and not all(version.erased for version in versions):
            check_pipeline(self.totals, pipeline)
            self.totals.pipeline = pipeline
        applied = Applied()
        for version in versions:
            (self._apply_erasure if version.erased else self._apply_document)(version, applied)
        return self._count_changes(applied)

    def erase(self, ids: Iterable[str]) -> Applied:
        """Erase these documents as of now, and whatever older versions are still on their way."""
        heads = ((id, self.head(id)) for id in ids)
        erasures = [Version(id, Stamp.now(head.stamp if head else None)) for id, head in heads]
        return self.apply(erasures)

    def repeat_erasures(self, erasures: Mapping[bytes, bytes]) -> Applied:
        """Apply the ERASURES notes of a later state of this store."""
        applied = Applied()
        for key, head in erasures.items():
            self._settle(key, _erasure_of(layout.decode_head(head)), applied)
        return self._count_changes(applied)

    def expire(self, numbers: Iterable[int]) -> Applied:
        """Drop these documents, but let any later version of them in, however long on its way."""
        applied = Applied()
        for version in filter(None, map(self.document, numbers)):
            head = self.head(version.id)
            assert head is not None
            self._remove(head.number)
            expired = Head(head.stamp, position=head.position, expired=True)
            self._put_head(id_key(version.id), expired)
            applied.erased += 1
        return self._count_changes(applied)

    def replace_parses(self, parsed: Mapping[int, Version]) -> Applied:
        """Give the documents with these numbers new parses, if they are still held."""
        applied = Applied()
        for number, new in parsed.items():
            if (held := self.document(number)) is None:
                continue
            version = replace(held, compressed_parse=new.compressed_parse, parser=new.parser)
            if held.compressed_parse == new.compressed_parse:
                self.txn.put(NUMBER.pack(number), layout.encode(version), db=self._tables.documents)
                applied.unchanged += 1
                continue
            head = self.head(held.id)
            assert head is not None
            self._remove(number)
            head.number = self._insert(version)
            self._put_head(id_key(held.id), head)
            applied.replaced += 1
        return self._count_changes(applied)

    def stage(
        self, id: str, stamp: Stamp, index: int, count: int, data: bytes, *, topic: int = 0
    ) -> bytes | None:
        """Keep part `index` of `count`. Returns the whole once it is all here."""
        head = self.head(id)
        if head and not head.yields_to(stamp, topic):
            return None
        prefix = id_key(id) + _PART.pack(*(value + layout.TIME_BIAS for value in stamp))
        parts = self._tables.parts
        self.txn.put(prefix + NUMBER.pack(index), data, db=parts)
        keys = [key for key, _ in layout.starting_with(self.txn, parts, prefix)]
        if len(keys) < count:
            return None
        return b"".join(self.txn.pop(key, db=parts) for key in keys)

    def delete_note(self, prefix: bytes, key: bytes) -> None:
        self.txn.delete(prefix + key, db=self._tables.state)

    def put_state(self, key: str, value: bytes) -> None:
        self.txn.put(f"state/{key}".encode(), value, db=self._tables.state)

    def _apply_document(self, version: Version, applied: Applied) -> None:
        key = id_key(version.id)
        if version.key not in (b"", key):
            self._note(layout.KEYED, version.key + key)
            tombstone = self._tombstone(version.key)
            if tombstone and not tombstone.yields_to(version.stamp, version.topic):
                self._settle(key, _erasure_of(tombstone), Applied())  # it overtook the document
                applied.stale += 1
                return
        self._settle(key, version, applied)

    def _apply_erasure(self, version: Version, applied: Applied) -> None:
        keys = [id_key(version.id)] if version.id else []
        own, repeated = Applied(), False
        if version.key:
            keys += [key for key, _ in self.notes(layout.KEYED + version.key)]
            tombstone = self._tombstone(version.key)
            repeated = bool(tombstone and not tombstone.yields_to(version.stamp, version.topic))
            if not repeated:
                self._note(
                    layout.TOMBSTONES, version.key, layout.encode(_head_of(version, tombstone))
                )
        for key in keys:
            self._settle(key, version, own)
        applied.erased += own.erased
        if own.erased:
            return
        if own.stale:
            applied.stale += 1
        elif repeated or own.unchanged:
            applied.unchanged += 1
        else:
            applied.unmatched.append(version.stamp)

    def _settle(self, key: bytes, version: Version, applied: Applied) -> None:
        """Let the later stand, of a version and what is held for its id."""
        held = self._head_at(key)
        if held and not held.yields_to(version.stamp, version.topic):  # 1. a repeat, or old news
            applied.unchanged += held.stamp == version.stamp
            applied.stale += held.stamp != version.stamp
            return
        head, had = _head_of(version, held), bool(held and held.number)
        if held and had and held.fingerprint == version.fingerprint:  # 2. only the stamp moves
            head.number, head.source = held.number, held.source
            applied.unchanged += 1
        else:
            if held and had:  # 3. the old version goes
                self._remove(held.number)
            if version.erased:
                self._note_erasure(key, head)
                applied.erased += had
            else:  # 4. the new one comes
                head.number = self._insert(version)
                applied.replaced += had
                applied.added += not had
        self._put_head(key, head)
        self._drop_superseded_parts(key, head, version.topic)

    def _count_changes(self, applied: Applied) -> Applied:
        for sign, changed in ((1, self._added), (-1, self._removed)):
            if changed:
                tokens = self._count(Batch(changed), sign)
                applied.tokens += tokens if sign > 0 else 0
                self.totals.revision += 1
                changed.clear()
        self._save_totals()
        return applied

    def _put_head(self, key: bytes, head: Head) -> None:
        self.txn.put(key, layout.encode(head), db=self._tables.heads)

    def _note(self, prefix: bytes, key: bytes, value: bytes = b"") -> None:
        self.txn.put(prefix + key, value, db=self._tables.state)

    def _note_erasure(self, key: bytes, head: Head) -> None:
        self._note(layout.ERASURES, key, layout.encode(head))
        self.totals.erasures = (self.totals.erasures or 0) + 1

    def _note_earlier_erasures(self) -> None:
        self.totals.erasures = 0
        for key, stored in layout.starting_with(self.txn, self._tables.heads, b""):
            if (head := layout.decode_head(stored)).erased:
                self._note_erasure(key, head)
        self._save_totals()

    def _tombstone(self, key: bytes) -> Head | None:
        stored = self.txn.get(layout.TOMBSTONES + key, db=self._tables.state)
        return layout.decode_head(stored) if stored else None

    def _insert(self, version: Version) -> int:
        self.totals.numbered += 1
        number = self.totals.numbered
        self.txn.put(
            NUMBER.pack(number), layout.encode(version), db=self._tables.documents, append=True
        )
        if version.time_ms is not None:
            self.txn.put(layout.time_key(version.time_ms, number), b"", db=self._tables.times)
        self._added[number] = version
        return number

    def _remove(self, number: int) -> None:
        version = layout.decode_version(
            self.txn.pop(NUMBER.pack(number), db=self._tables.documents)
        )
        if version.time_ms is not None:
            self.txn.delete(layout.time_key(version.time_ms, number), db=self._tables.times)
        self._removed[number] = version

    def _count(self, batch: Batch, sign: int) -> int:
        for table, block in count(batch.passages, batch.numbers, sign).items():
            self.tally(table).add(block, may_merge=self._may_merge)
            self.totals.digest = add_to_digest(self.totals.digest, table, block)
        self.totals.documents += sign * len(batch.versions)
        self.totals.tokens += sign * len(batch.passages)
        return len(batch.passages)

    def _recount(self) -> None:
        for table in TABLES:
            self.txn.drop(getattr(self._tables, table), delete=False)
        totals, empty = self.totals, Totals()
        totals.documents, totals.tokens, totals.digest = empty.documents, empty.tokens, empty.digest
        totals.origin, totals.features = totals.origin or secrets.token_hex(8), features.VERSION
        totals.revision += 1
        for batch in self.batches():
            self._count(batch, 1)
        self._save_totals()

    def _save_totals(self) -> None:
        self.txn.put(b"totals", layout.encode(self.totals), db=self._tables.state)

    def _drop_superseded_parts(self, key: bytes, head: Head, topic: int) -> None:
        for part in [part for part, _ in layout.starting_with(self.txn, self._tables.parts, key)]:
            stamp = Stamp(
                *(value - layout.TIME_BIAS for value in _PART.unpack_from(part, len(key)))
            )
            if not head.yields_to(stamp, topic):
                self.txn.delete(part, db=self._tables.parts)


def check_pipeline(totals: Totals, pipeline: str) -> None:
    """Parses of two pipelines must not be counted together."""
    if totals.pipeline not in (None, pipeline):
        raise StoreError(
            f"The store was made with the pipeline {totals.pipeline}, not {pipeline}. "
            f"Use --pipeline {totals.pipeline}, or another --dir."
        )


def _head_of(version: Version, held: Head | None) -> Head:
    position = held.position if held else None
    if version.topic:
        position = Position(version.topic, *version.stamp[1:])
    return Head(version.stamp, 0, version.fingerprint, version.source, position)


def _erasure_of(head: Head) -> Version:
    topic = head.position.topic if head.position and head.stamp.partition != LOCAL else 0
    return Version("", head.stamp, topic=topic)
