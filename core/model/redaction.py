"""What models and events may quote: sentences that the store still holds, and little of `meta`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sensestream.core.arrays import Array
from sensestream.core.messages import Example, Sense, SenseEvent
from sensestream.core.store.quoting import quoted_meta
from sensestream.core.store.snapshot import Snapshot
from .format import QUOTING, Provenance, pack_senses, unpack_senses
from .layout import Arrays


class Redactor:
    """Brings quotes in line with one view of the store. Time is linear in the distinct quotes."""

    def __init__(self, snapshot: Snapshot, fields: Sequence[str]) -> None:
        self._snapshot, self._fields = snapshot, fields
        self._source = lru_cache(200_000)(self._look_up)
        self._done: dict[bytes, bytes] = {}
        """Models share most of their entries."""

    def event(self, event: SenseEvent) -> bool:
        """Amend it in place, and say whether anything changed."""
        return self._amend(event, 0)

    def model(self, arrays: Arrays, provenance: Provenance) -> dict[str, Array]:
        """The arrays of a model that must change."""
        known = provenance.numbered if provenance.origin == self._snapshot.totals.origin else 0
        changed: dict[str, Array] = {}
        for field in QUOTING:
            if field.name in arrays:
                entries = list(field.read(arrays))
                redacted = [self._entry(entry, known) for entry in entries]
                changed |= {} if redacted == entries else field.pack(redacted)
        return changed

    def _entry(self, packed: bytes, known: int) -> bytes:
        if packed not in self._done:
            senses = unpack_senses(packed)
            amended = [self._amend(sense, known) for sense in senses]
            self._done[packed] = pack_senses(senses) if any(amended) else packed
        return self._done[packed]

    def _amend(self, holder: Sense | SenseEvent, known: int) -> bool:
        """The documents numbered up to `known` are just as they were when they were quoted."""
        kept, before = [], holder.examples
        for example in before:
            source = self._source(example.document)
            if source is None:  # a user's own example, or one that this store never held
                meta = quoted_meta(example.meta, self._fields)
            else:
                number, meta = source
                unchanged = 0 < number <= known
                if not (unchanged or self._snapshot.has_sentence(example.document, example.text)):
                    continue
            kept.append(Example(example.document, example.time, meta, example.text, example.span))
        holder.examples = kept
        return kept != before

    def _look_up(self, id: str) -> tuple[int, dict[str, Any]] | None:
        """A document's number, which is 0 if it has left, and what is quoted of its `meta`."""
        if (head := self._snapshot.head(id)) is None:
            return None
        version = self._snapshot.document(head.number)
        return head.number, quoted_meta(version.meta, self._fields) if version else {}
