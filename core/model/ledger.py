"""What must outlast any model: model numbers, sense ids, what users taught, events, erasures.

Publishing is three steps: note the intent, write the model, settle. Whoever next opens the
ledger settles an intent that a crash left, so a model's ids and events count exactly when the
model itself exists.
"""

import os
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

import msgspec

from sensestream.core.errors import StoreError
from sensestream.core.locks import lock
from sensestream.core.messages import EventKind, ModelNotice, SenseEvent
from sensestream.core.nesting import decode_stored
from sensestream.core.permissions import keep_from_others
from sensestream.core.settings import Home
from .files import Parts
from .format import Provenance
from .repository import ModelRepository

FORMAT = 1
FILE = "ledger.sqlite"
_DISK_FULL = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR
_SCHEMA = f"""
    BEGIN;
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE last_senses (word TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE taught (word TEXT PRIMARY KEY, lesson BLOB NOT NULL);
    CREATE TABLE intents (model INTEGER PRIMARY KEY, intent BLOB NOT NULL);
    CREATE TABLE messages (
        number INTEGER PRIMARY KEY AUTOINCREMENT, topic TEXT NOT NULL, key TEXT NOT NULL,
        kind TEXT NOT NULL, payload BLOB NOT NULL, sent INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX unsent ON messages (number) WHERE NOT sent;
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""


class Outgoing(NamedTuple):
    number: int
    topic: Literal["models", "sense-events"]
    key: str
    kind: str
    payload: bytes


class _Intent(msgspec.Struct):
    notice: ModelNotice
    events: list[SenseEvent]
    last_senses: dict[str, int]
    lessons: dict[str, bytes | None]
    revised: dict[int, SenseEvent] = {}


class Ledger:
    """A context manager that holds the publishers' lock. Keep it open briefly."""

    def __init__(self, home: Home) -> None:
        self._home, self.repository = home, ModelRepository(home)

    def __enter__(self) -> Self:
        self._home.dir.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            stack.enter_context(lock(self._home.dir / "ledger.lock"))
            self._db = stack.enter_context(connect(self._home.dir))
            if os.access(self._home.dir / FILE, os.W_OK):
                self._upgrade()
                self._settle()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def next_model(self) -> int:
        return max([self.counter("model"), *self.repository.numbers()]) + 1

    def last_senses(self) -> tuple[dict[str, int], int]:
        """The highest sense number given to each word, and a floor for all words."""
        return dict(self._db.execute("SELECT * FROM last_senses")), self.counter("floor")

    def skip_ahead(self, gap: int) -> None:
        """Leave out `gap` model and sense numbers, which a lost ledger may have given away."""
        last, floor = self.last_senses()
        with self._db:
            self._set_counter("model", self.next_model() + gap)
            self._set_counter("floor", max([floor, *last.values()]) + gap)

    def lessons(self) -> dict[str, bytes]:
        """What users taught, by word."""
        return dict(self._db.execute("SELECT * FROM taught ORDER BY word"))

    def publish(
        self,
        notice: ModelNotice,
        provenance: Provenance,
        parts: Parts,
        *,
        events: Sequence[SenseEvent] = (),
        last_senses: Mapping[str, int] | None = None,
        lessons: Mapping[str, bytes | None] | None = None,
        revised: Mapping[int, SenseEvent] | None = None,
    ) -> None:
        """`lessons` are the changed ones, None for one that is withdrawn. The `revised` events
        replace earlier ones, by their number, and are not sent again."""
        intent = _Intent(
            notice, list(events), dict(last_senses or {}), dict(lessons or {}), dict(revised or {})
        )
        with self._db:
            row = notice.model, msgspec.json.encode(intent)
            self._db.execute("INSERT INTO intents VALUES (?, ?)", row)
        self.repository.publish(notice, provenance, parts)
        self._settle()

    def notices(self) -> set[bytes]:
        """Of every model that was ever published."""
        query = "SELECT payload FROM messages WHERE kind = 'model'"
        return {payload for (payload,) in self._db.execute(query)}

    def unsent(self) -> list[Outgoing]:
        query = "SELECT number, topic, key, kind, payload FROM messages WHERE NOT sent ORDER BY 1"
        return [Outgoing(*row) for row in self._db.execute(query)]

    def mark_sent(self, number: int) -> None:
        with self._db:
            self._db.execute("UPDATE messages SET sent = 1 WHERE number = ?", (number,))

    def events(self, *kinds: EventKind, word: str | None = None) -> dict[int, SenseEvent]:
        """The sense events so far, of these kinds or of any, oldest first, by their number."""
        wanted = kinds or get_args(EventKind)
        query = f"""SELECT number, payload FROM messages
            WHERE kind IN ({",".join("?" * len(wanted))}) AND key = coalesce(?, key)
            ORDER BY number"""
        rows = self._db.execute(query, (*wanted, word))
        return {number: decode_stored(payload, SenseEvent) for number, payload in rows}

    def erasures(self) -> dict[bytes, bytes]:
        """The store's notes of every erasure, which a restored store must be told again."""
        return dict(self._db.execute("SELECT * FROM erasures"))

    def amend(
        self,
        *,
        erasures: Mapping[bytes, bytes],
        lessons: Mapping[str, bytes | None] | None = None,
        events: Mapping[int, SenseEvent] | None = None,
    ) -> None:
        """Record erasures, with the lessons and events that they change."""
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO erasures VALUES (?, ?)", erasures.items())
            self._replace_events(events or {})
            self._change_lessons(lessons or {})

    def copy_to(self, dir: Path) -> None:
        self._db.execute("VACUUM INTO ?", (str(dir / FILE),))
        (dir / FILE).chmod(0o600)

    def _upgrade(self) -> None:
        """For a ledger that is new, or from before ledgers were private and kept erasures."""
        if not self._db.execute("SELECT 1 FROM sqlite_master WHERE name = 'erasures'").fetchone():
            keep_from_others(self._home.dir / FILE)
            self._db.execute("CREATE TABLE erasures (id BLOB PRIMARY KEY, head BLOB NOT NULL)")

    def _settle(self) -> None:
        for model, data in self._db.execute("SELECT * FROM intents").fetchall():
            with self._db:
                self._db.execute("DELETE FROM intents WHERE model = ?", (model,))
                if model in self.repository.numbers():
                    self._record(msgspec.json.decode(data, type=_Intent))

    def _record(self, intent: _Intent) -> None:
        run, encode = self._db.executemany, msgspec.json.encode
        self._set_counter("model", intent.notice.model)
        run("INSERT OR REPLACE INTO last_senses VALUES (?, ?)", intent.last_senses.items())
        self._change_lessons(intent.lessons)
        messages = [("models", str(intent.notice.model), "model", encode(intent.notice))]
        messages += [("sense-events", e.word, e.event, encode(e)) for e in intent.events]
        run("INSERT INTO messages (topic, key, kind, payload) VALUES (?, ?, ?, ?)", messages)
        self._replace_events(intent.revised)

    def _replace_events(self, events: Mapping[int, SenseEvent]) -> None:
        rows = [(msgspec.json.encode(event), number) for number, event in events.items()]
        self._db.executemany("UPDATE messages SET payload = ? WHERE number = ?", rows)

    def _change_lessons(self, lessons: Mapping[str, bytes | None]) -> None:
        run = self._db.executemany
        run("DELETE FROM taught WHERE word = ?", [(word,) for word in lessons])
        run("INSERT INTO taught VALUES (?, ?)", [row for row in lessons.items() if row[1]])

    def set_counter(self, name: str, value: int) -> None:
        with self._db:
            self._set_counter(name, value)

    def counter(self, name: str) -> int:
        row = self._db.execute("SELECT value FROM counters WHERE name = ?", (name,)).fetchone()
        return int(row[0]) if row else 0

    def _set_counter(self, name: str, value: int) -> None:
        self._db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?)", (name, value))


@contextmanager
def connect(dir: Path) -> Iterator[sqlite3.Connection]:
    if not (dir / FILE).exists():
        (dir / FILE).touch(0o600)  # it quotes the text
    db = sqlite3.connect(dir / FILE)
    try:
        db.execute("PRAGMA secure_delete = ON")
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if not found:
            db.executescript(_SCHEMA)
        elif found != FORMAT:
            raise StoreError(
                f"The ledger in {dir} has format {found}, and this sensestream reads "
                f"format {FORMAT}. Upgrade sensestream."
            )
        yield db
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_READONLY:
            raise StoreError(
                f"The ledger in {dir} is read-only, so it cannot be changed."
            ) from None
        advice = " If the disk is full, make room and run again." * (code in _DISK_FULL)
        raise StoreError(f"The ledger in {dir} cannot be used ({error}).{advice}") from error
    finally:
        db.close()
