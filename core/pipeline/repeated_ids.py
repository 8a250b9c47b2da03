"""Rows of one file that share an id. What is remembered of them spills to a temporary file."""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import datetime

from sensestream.core.messages import Document
from sensestream.core.reading.records import Item, Read, Rejected
from sensestream.core.store.layout import id_key
from sensestream.core.store.versions import fingerprint, to_ms

_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+$", re.I)


def is_known_by_text(document: Document) -> bool:
    return document.id == Document(document.text).id


class RepeatedIds:
    def __init__(self) -> None:
        self._db = sqlite3.connect("")  # deleted when it is closed, or its process dies
        self._db.executescript("""
            CREATE TABLE seen (id BLOB PRIMARY KEY, source, line, fingerprint, time) WITHOUT ROWID;
            CREATE TABLE recut (id BLOB PRIMARY KEY, name, source) WITHOUT ROWID;
            CREATE TABLE postponed (id BLOB UNIQUE, item);
        """)

    def close(self) -> None:
        self._db.close()

    def first_line(
        self, item: Read[Document], mark: bytes, *, by_text: bool, time: datetime | None = None
    ) -> int | None:
        """Where its file first had this id, if that was for something else.

        A text with no id of its own is the same document in any file. Of its copies that are
        given a `time`, the earliest counts as the first.
        """
        key, ms = id_key(item.value.id), time and to_ms(time)
        row = key, item.source, item.line, mark, ms
        if self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?, ?, ?)", row).rowcount:
            return None
        query = "SELECT source, line, fingerprint, time FROM seen WHERE id = ?"
        source, line, first, first_ms = self._db.execute(query, (key,)).fetchone()
        is_earlier = ms is not None and (first_ms is None or ms < first_ms)
        if (by_text or source == item.source) and not is_earlier:
            return None if first == mark and time is None else int(line)
        self._db.execute("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?, ?)", row)
        return None

    def note_other_ids(self, item: Read[Document]) -> None:
        rows = ((id_key(id), id, item.source) for id in item.other_ids())
        self._db.executemany("INSERT OR IGNORE INTO recut VALUES (?, ?, ?)", rows)

    def recut(self) -> Iterator[tuple[str, str]]:
        """The ids, with their files, that only another unit would have given."""
        return self._db.execute(
            "SELECT name, source FROM recut WHERE id NOT IN (SELECT id FROM seen)"
        )

    def postpone(self, item: Read[Document]) -> None:
        """Keep it until all is read, unless a later row takes its id."""
        row = id_key(item.value.id), pickle.dumps(replace(item, record={}, recut=None))
        self._db.execute("INSERT INTO postponed VALUES (?, ?)", row)

    def withdraw(self, id: str) -> bool:
        """Drop the postponed row with this id, and say whether there was one."""
        return bool(self._db.execute("DELETE FROM postponed WHERE id = ?", (id_key(id),)).rowcount)

    def postponed(self) -> Iterator[Read[Document]]:
        for (item,) in self._db.execute("SELECT item FROM postponed ORDER BY rowid"):
            yield pickle.loads(item)


def repeated_id(item: Read[Document], first_line: int) -> Rejected:
    rounded = ", which a spreadsheet seems to have rounded," * bool(_ROUNDED.search(item.value.id))
    return Rejected(
        item.source,
        item.line,
        f'The id "{item.value.id}"{rounded} is that of line {first_line} too. Keep every row with '
        '--id-field "", or let the last one stand with --replace.',
    )


def rejecting_repeats(items: Iterable[Item[Document]]) -> Iterator[Item[Document]]:
    """The items, with a rejection for each row that would replace an earlier one of its file."""
    with closing(RepeatedIds()) as ids:
        for item in items:
            if isinstance(item, Read) and not is_known_by_text(item.value):
                line = ids.first_line(item, fingerprint(item.value), by_text=False)
                yield repeated_id(item, line) if line else item
            else:
                yield item
