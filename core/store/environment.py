"""The store's LMDB environment: its memory map, its transactions, and the causes of its errors."""

import os
import resource
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import lmdb

from sensestream.core.errors import StoreError
from sensestream.core.locks import lock
from .layout import FORMAT, Tables, read_totals

DATA = "data.mdb"
_HEADROOM = 64 << 30
"""Address space past the file's end, for it to grow into while a transaction is open."""
_PATIENCE = 0.1
"""Seconds to wait for another thread's quick look."""

_ADDRESS_SPACE = "The process is short of address space: raise its limit (ulimit -v)."
_ADVICE = {
    lmdb.DiskError: "Make room on its disk and run again.",
    lmdb.MemoryError: _ADDRESS_SPACE,
    lmdb.MapFullError: _ADDRESS_SPACE,
    lmdb.MapResizedError: _ADDRESS_SPACE,
    lmdb.LockError: "If containers share the store, their process ids must differ.",
    lmdb.InvalidError: "It is damaged: restore a backup.",
    lmdb.CorruptedError: "It is damaged: restore a backup.",
}


class Environment:
    """The map follows the file's size. It can be replaced only while no transaction is open."""

    lmdb: Any = None
    tables: Tables

    def __init__(self, path: Path) -> None:
        self._path, self.file = path, path / DATA
        self.read_only = not os.access(self.file if self.file.exists() else path, os.W_OK)
        limit = resource.getrlimit(resource.RLIMIT_AS)[0]
        unlimited = limit == resource.RLIM_INFINITY
        self._headroom = _HEADROOM if unlimited else min(_HEADROOM, limit // 8)
        self._users, self._changed = 0, threading.Condition()
        self._mapped = 0
        self._written_at: object = None
        with self.reading():
            pass

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Enclose any use of `lmdb` that only reads."""
        # With no right to LMDB's table of readers, keep its pages from reuse by holding writers up.
        with lock(self.file, shared=True) if self.read_only else nullcontext(), self._in_use():
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Enclose write transactions. No other writer comes between them."""
        self.check_writable()
        with lock(self.file):
            self._drop_old_buffers()
            with self._in_use():
                self.lmdb.reader_check()  # a killed reader would pin its pages for ever
                yield

    def check_writable(self) -> None:
        if self.read_only:
            raise StoreError(f"The store in {self._path} is read-only, so it cannot be changed.")

    def begin(self, *, write: bool = False) -> Any:
        return self.lmdb.begin(write=write, buffers=True)

    def _drop_old_buffers(self) -> None:
        """LMDB reuses the buffers of the pages that it wrote without clearing them, and so would
        write bits of a removed document back into the file."""
        with self._in_use(), self.begin() as txn:
            totals = read_totals(txn, self.tables)
        state = totals.removed, totals.erasures
        with self._changed, self._explaining():
            if self._written_at not in (None, state):
                if not self._changed.wait_for(lambda: not self._users, _PATIENCE):
                    return
                self._open()
            self._written_at = state

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        with self._explaining():
            with self._changed:
                if not self._users and self._size() + self._headroom // 2 > self._mapped:
                    self._open()
                self._users += 1
            try:
                yield
            finally:
                with self._changed:
                    self._users -= 1
                    self._changed.notify_all()

    def _size(self) -> int:
        return self.file.stat().st_size if self.file.exists() else 0

    def _open(self) -> None:
        if self.lmdb is not None:
            self.lmdb.close()
        self._mapped, size = 0, self._size() + self._headroom
        self.lmdb = lmdb.open(
            str(self._path),
            map_size=size,
            max_dbs=16,
            max_readers=1024,
            mode=0o600,
            readonly=self.read_only,
            lock=not self.read_only,
            lib_version=None if self.file.exists() else 0,  # the layout that pages.py reads
        )
        self.tables, self._mapped = self._open_tables(), size

    def _open_tables(self) -> Tables:
        env, names = self.lmdb, [name.encode() for name in Tables._fields]
        with env.begin() as txn:
            fresh = txn.get(b"state") is None
        if fresh:
            with env.begin(write=True) as txn:
                tables = Tables(*(env.open_db(name, txn) for name in names))
                txn.put(b"format", b"%d" % FORMAT, db=tables.state, overwrite=False)
        with env.begin(env.open_db(b"state", create=False)) as txn:
            found = txn.get(b"format", b"unknown").decode()
        if found != str(FORMAT):
            raise StoreError(
                f"The store in {self._path} has format {found}, and this sensestream reads "
                f"format {FORMAT}. Upgrade sensestream."
            )
        return Tables(*(env.open_db(name, create=False) for name in names))

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except lmdb.Error as error:
            # A write that a full disk cuts short reaches LMDB as EIO.
            full = "Input/output" in str(error) or "File too large" in str(error)
            kind = lmdb.DiskError if full else type(error)
            advice = _ADVICE.get(kind, "What was committed is intact.")
            raise StoreError(
                f"The store in {self._path} cannot be used ({error}). {advice}"
            ) from error
