"""The store: one LMDB file that any number of processes read, and write in turn."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import lmdb

from sensestream.core.errors import StoreError
from sensestream.core.locks import lock
from sensestream.core.store.layout import FORMAT, Tables, Totals
from sensestream.core.store.snapshot import Snapshot

if TYPE_CHECKING:
    from sensestream.core.store.writer import Writer

_MAP_SIZE = 2**42  # address space only: the file grows as it fills
_opened: "weakref.WeakValueDictionary[tuple[Path, int], Store]" = weakref.WeakValueDictionary()
_opening = threading.Lock()


class Store:
    """Documents, their parses and their counts. Use `Store.open`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explaining():
            self._env = lmdb.open(
                str(path), map_size=_MAP_SIZE, max_dbs=16, max_readers=1024, mode=0o666
            )
            self.tables = self._open_tables()

    @classmethod
    def open(cls, dir: str | os.PathLike[str], *, create: bool = False) -> "Store":
        """The store under `dir`. LMDB allows one opening a process, so callers share it."""
        path = (Path(dir) / "store").resolve()
        if create:
            path.mkdir(parents=True, exist_ok=True)
        elif not cls.exists(dir):
            raise StoreError(f'No store in {dir}. Run "sensestream learn FILES --dir {dir}" first.')
        with _opening:
            store = _opened.get(_identity(path)) if cls.exists(dir) else None
            if store is None:
                store = cls(path)
                _opened[_identity(path)] = store
            return store

    @staticmethod
    def exists(dir: str | os.PathLike[str]) -> bool:
        return (Path(dir) / "store" / "data.mdb").exists()

    def _open_tables(self) -> Tables:
        names = [name.encode() for name in Tables._fields]
        with self._env.begin() as txn:
            fresh = txn.get(b"state") is None
        if fresh:
            with self._env.begin(write=True) as txn:
                tables = Tables(*(self._env.open_db(name, txn) for name in names))
                txn.put(b"format", b"%d" % FORMAT, db=tables.state, overwrite=False)
        with self._env.begin(self._env.open_db(b"state", create=False)) as txn:
            found = txn.get(b"format", b"unknown").decode()
        if found != str(FORMAT):
            raise StoreError(
                f"The store in {self.path} has format {found}, and this sensestream reads "
                f"format {FORMAT}. Upgrade sensestream."
            )
        return Tables(*(self._env.open_db(name, create=False) for name in names))

    @contextmanager
    def write(self) -> Iterator["Writer"]:
        """All or nothing, and on disk when the block ends."""
        from sensestream.core.store.writer import Writer

        with lock(self.path / "snapshot.lock", wait=False) as unread:
            pass  # pages that a snapshot sees cannot be reused, so merging would only add more
        with self._explaining():
            self._env.reader_check()  # a killed reader would pin its pages for ever
            with self._env.begin(write=True, buffers=True) as txn:
                yield Writer(txn, self, may_merge=unread)

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        """A view for a quick look."""
        with self._explaining(), self._env.begin(buffers=True) as txn:
            yield Snapshot(txn, self)

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """A view to hold for long. Writers put off their merges until it ends."""
        with lock(self.path / "snapshot.lock", shared=True), self.read() as snapshot:
            yield snapshot

    def totals(self) -> Totals:
        with self.read() as snapshot:
            return snapshot.totals

    def state(self, key: str) -> bytes | None:
        with self.read() as snapshot:
            return snapshot.state(key)

    def size(self) -> int:
        """Bytes on disk."""
        return (self.path / "data.mdb").stat().st_size

    def copy_to(self, dir: Path) -> None:
        """Write a consistent copy, without the free pages where erased text may linger."""
        (dir / "store").mkdir(parents=True)
        with lock(self.path / "snapshot.lock", shared=True), self._explaining():
            self._env.copy(str(dir / "store"), compact=True)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except lmdb.Error as error:
            raise StoreError(
                f"The store in {self.path} cannot be used ({error}). What was committed is "
                "intact. If the disk is full, make room and run again. If containers share the "
                "store, their process ids must differ."
            ) from error


def _identity(path: Path) -> tuple[Path, int]:
    return path, (path / "data.mdb").stat().st_ino
