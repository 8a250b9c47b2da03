"""The store: one LMDB file that any number of processes read, and write in turn."""

import os
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sensestream.core.errors import StoreError
from sensestream.core.locks import lock
from .environment import DATA, Environment
from .layout import Tables, Totals
from .snapshot import Snapshot

if TYPE_CHECKING:
    from .writer import Writer

_opened: "weakref.WeakValueDictionary[tuple[Path, int], Store]" = weakref.WeakValueDictionary()
_opening = threading.Lock()
_PRIVATE = 0o700


class Store:
    """Documents, their parses and their counts. Use `Store.open`."""

    def __init__(self, path: Path) -> None:
        self.path, self.environment = path, Environment(path)

    @property
    def tables(self) -> Tables:
        """They last for as long as a transaction is open."""
        return self.environment.tables

    @classmethod
    def open(cls, dir: str | os.PathLike[str], *, create: bool = False) -> "Store":
        """The store under `dir`. LMDB allows one opening a process, so callers share it."""
        path = (Path(dir) / "store").resolve()
        if create:
            path.mkdir(_PRIVATE, parents=True, exist_ok=True)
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
        return (Path(dir) / "store" / DATA).exists()

    @contextmanager
    def write(self) -> Iterator["Writer"]:
        """All or nothing, and on disk when the block ends."""
        from .writer import Writer

        # Pages that a snapshot sees cannot be reused, so merging would only add more.
        may_merge = not self.has_snapshot()
        with self.environment.writing(), self.environment.begin(write=True) as txn:
            yield Writer(txn, self, may_merge=may_merge)

    def has_snapshot(self) -> bool:
        with lock(self.path / "snapshot.lock", wait=False) as unread:
            return not unread

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        """A view for a quick look."""
        with self.environment.reading(), self.environment.begin() as txn:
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
        return self.environment.file.stat().st_size

    def copy_to(self, dir: Path) -> None:
        """Write a consistent copy, without the free pages."""
        (dir / "store").mkdir(_PRIVATE, parents=True)
        from .encodings import copy_encodings

        copy_encodings(self.path, dir / "store")  # first, so that it is of no later document
        with lock(self.path / "snapshot.lock", shared=True), self.environment.reading():
            self.environment.lmdb.copy(str(dir / "store"), compact=True)
        (dir / "store" / DATA).chmod(0o600)


def _identity(path: Path) -> tuple[Path, int]:
    return path, (path / DATA).stat().st_ino
