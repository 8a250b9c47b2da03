"""The vectors that an encoder has made of stored text, so that none is made twice.

They are a cache: without the file, the next rebuild encodes again. It is SQLite and not a table of
the store, because a rebuild writes to it for minutes while it holds a snapshot.
"""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from sensestream.core.arrays import Ids, Ints
from sensestream.core.errors import StoreError
from sensestream.core.locks import lock
from .snapshot import Snapshot

FILE, _LOCK = "encodings.sqlite", "encodings.lock"
_PATIENCE = 600
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS state (encoder TEXT NOT NULL, removed INTEGER NOT NULL);
    CREATE TABLE IF NOT EXISTS windows (id INTEGER PRIMARY KEY, vectors BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS places (
        document INTEGER, position INTEGER, window INTEGER NOT NULL, after INTEGER NOT NULL,
        PRIMARY KEY (document, position)
    ) WITHOUT ROWID;
"""


class Encodings:
    """Windows are kept by their content. A place says where one stands in a document, and after
    which model it was first needed."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @classmethod
    @contextmanager
    def writing(cls, store: Path, encoder: str) -> Iterator["Encodings"]:
        """Another encoder's vectors are dropped. Only a rebuild may write."""
        (store / FILE).touch(0o600)  # text can be guessed from its vectors
        with lock(store / _LOCK), _connect(store) as db:
            db.executescript(_SCHEMA)
            if _encoder(db) != encoder:
                with db:
                    for table in ("state", "windows", "places"):
                        db.execute(f"DELETE FROM {table}")
                    db.execute("INSERT INTO state VALUES (?, 0)", (encoder,))
            yield cls(db)

    @classmethod
    def read(cls, store: Path | None, encoder: str, ids: Ids) -> dict[int, bytes]:
        """Those of these windows that a store has from this encoder."""
        if store is None or not (store / FILE).exists():
            return {}
        with _connect(store) as db:
            db.execute("BEGIN")
            return cls(db).get(ids) if _encoder(db) == encoder else {}

    def get(self, ids: Ids) -> dict[int, bytes]:
        query = "SELECT id, vectors FROM windows WHERE id IN (SELECT value FROM json_each(?))"
        rows = self._db.execute(query, (str(ids.view(np.int64).tolist()),))
        return {id % 2**64: vectors for id, vectors in rows}

    def put(self, windows: Iterable[tuple[int, bytes]]) -> None:
        """On disk when it returns."""
        rows = [(id - (id >> 63 << 64), vectors) for id, vectors in windows]
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO windows VALUES (?, ?)", rows)

    def note_places(self, documents: Ints, positions: Ints, ids: Ids, *, after: int) -> None:
        """Before the windows are put, so that an erasure finds every one."""
        columns = documents.tolist(), positions.tolist(), ids.view(np.int64).tolist()
        with self._db:
            self._db.executemany(
                f"INSERT OR IGNORE INTO places VALUES (?, ?, ?, {after:d})",
                zip(*columns, strict=True),
            )

    def places_before(self, model: int) -> tuple[Ints, Ints]:
        """The documents and positions that were encoded for this model or an earlier one."""
        rows = self._db.execute("SELECT document, position FROM places WHERE after < ?", (model,))
        documents, positions = np.fromiter(rows, np.dtype((np.int64, 2))).T
        return documents, positions


def drop_removed(snapshot: Snapshot) -> None:
    """Overwrite the vectors of sentences that no stored document has any more."""
    if not (snapshot.folder / FILE).exists():
        return
    with lock(snapshot.folder / _LOCK, wait=False) as unused, _connect(snapshot.folder) as db, db:
        if not unused:  # a rebuild needs them, and comes here itself when it ends
            return
        removed, known = snapshot.totals.removed, snapshot.totals.numbered
        if not _encoder(db) or db.execute("SELECT removed FROM state").fetchone() == (removed,):
            return
        numbers = db.execute("SELECT DISTINCT document FROM places WHERE document <= ?", (known,))
        gone = [row for row in numbers if not snapshot.has_number(*row)]
        db.executemany("DELETE FROM places WHERE document = ?", gone)
        db.execute("DELETE FROM windows WHERE id NOT IN (SELECT window FROM places)")
        db.execute("UPDATE state SET removed = ?", (removed,))


def copy_encodings(store: Path, target: Path) -> None:
    if (store / FILE).exists():
        with _connect(store) as db:
            db.execute("VACUUM INTO ?", (str(target / FILE),))
        (target / FILE).chmod(0o600)


def _encoder(db: sqlite3.Connection) -> str | None:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'places'").fetchone():
        return None
    row = db.execute("SELECT encoder FROM state").fetchone()
    return str(row[0]) if row else None


@contextmanager
def _connect(store: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(store / FILE, timeout=_PATIENCE)) as db:
            db.execute("PRAGMA secure_delete = ON")
            yield db
    except sqlite3.Error as error:
        raise StoreError(
            f"{store / FILE} cannot be used ({error}). If the disk is full, make room. If the file "
            "is damaged, delete it: the next rebuild encodes the text again."
        ) from error
