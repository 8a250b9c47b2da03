"""One consistent view of the store, however long it is held and whatever is written meanwhile."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from sensestream.core.arrays import Ids, Ints
from sensestream.core.batching import batched
from . import layout
from .layout import NUMBER, TIME_BIAS, Head, id_key
from .versions import Version

if TYPE_CHECKING:
    from .batches import Batch
    from .counting import Table
    from .store import Store
    from .tally import Tally

_BATCH_BYTES = 1_000_000  # about 100,000 tokens
_SPACING = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


class Snapshot:
    """Modules with kernels load on first need, so that `status` starts quickly."""

    def __init__(self, txn: Any, store: "Store") -> None:
        # The store is held too: while its environment lives, nobody may open it again.
        self.txn, self._store, self._tables = txn, store, store.tables
        self.folder, self.totals = store.path, layout.read_totals(txn, self._tables)

    def state(self, key: str) -> bytes | None:
        value = self.txn.get(f"state/{key}".encode(), db=self._tables.state)
        return None if value is None else bytes(value)

    def notes(self, prefix: bytes) -> Iterator[tuple[bytes, bytes]]:
        """The keys, less the prefix, and the values of one kind of note."""
        for key, value in layout.starting_with(self.txn, self._tables.state, prefix):
            yield key[len(prefix) :], bytes(value)

    def head(self, id: str) -> Head | None:
        return self._head_at(id_key(id))

    def _head_at(self, key: bytes) -> Head | None:
        stored = self.txn.get(key, db=self._tables.heads)
        return layout.decode_head(stored) if stored else None

    def has_erased(self, id: str) -> bool:
        head = self.head(id)
        return bool(head and head.erased)

    def has_sentence(self, id: str, sentence: str) -> bool:
        """Whether a document holds this text, however the two are spaced."""
        head = self.head(id)
        version = self.document(head.number) if head else None
        return bool(version and _unspaced(sentence) in _unspaced(version.text))

    def holds(self, id: str) -> bool:
        head = self.head(id)
        return bool(head and head.number)

    def has_number(self, number: int) -> bool:
        return self.txn.get(NUMBER.pack(number), db=self._tables.documents) is not None

    def document(self, number: int) -> Version | None:
        stored = self.txn.get(NUMBER.pack(number), db=self._tables.documents)
        return layout.decode_version(stored) if stored else None

    def batches(self, numbers: Iterable[int] | None = None, after: int = 0) -> Iterator["Batch"]:
        """These documents, or all that are numbered past `after`, in the order of arrival."""
        from .batches import Batch

        documents = self.documents(numbers, after)
        for pairs in batched(documents, lambda pair: len(pair[1].compressed_parse), _BATCH_BYTES):
            yield Batch(dict(pairs), self.folder)

    def documents(
        self, numbers: Iterable[int] | None = None, after: int = 0
    ) -> Iterator[tuple[int, Version]]:
        if numbers is not None:
            yield from ((n, version) for n in numbers if (version := self.document(n)))
            return
        cursor = self.txn.cursor(self._tables.documents)
        if cursor.set_range(NUMBER.pack(after + 1)):
            yield from (
                (NUMBER.unpack(key)[0], layout.decode_version(value)) for key, value in cursor
            )

    def times(self) -> tuple[Ints, Ints]:
        """The dated documents' times in milliseconds, earliest first, and their numbers."""
        keys = bytearray()
        for key in self.txn.cursor(self._tables.times).iternext(values=False):
            keys += key
        biased, numbers = np.frombuffer(keys, ">u8").reshape(-1, 2).T
        return (biased - np.uint64(TIME_BIAS)).astype(np.int64), numbers.astype(np.int64)

    def tally(self, table: "Table") -> "Tally":
        from .tally import Tally

        return Tally(self.txn, getattr(self._tables, table))

    def postings(self, words: Ids) -> tuple[Ints, Ints]:
        """The numbers of the documents that use any of these words, and how often each does."""
        _, items, counts = self.tally("postings").of_keys(words)
        documents, places = np.unique(items.astype(np.int64), return_inverse=True)
        return documents, np.bincount(places, counts, len(documents)).astype(np.int64)


def _unspaced(text: str) -> str:
    return _SPACING.sub("", text)
