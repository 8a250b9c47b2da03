"""Overwrites what removed documents leave in the store's file.

LMDB never changes a page that a reader might see. It writes a copy, and keeps the old page, with
its text, until it needs one. Bits of short records also stay in the unused middle of live pages.
"""

import os
import time
from typing import Any

import msgspec

from .layout import ERASURES
from .pages import Pages
from .store import Store

_STATE = "scrubbed"
_DAY = 86_400
_PATIENCE = 10.0
"""Seconds to wait for quick readers."""


class _LastScrub(msgspec.Struct):
    time: float = 0
    removed: int = 0


def is_due(store: Store) -> bool:
    """At once after an erasure. New text soon covers what aged out or was replaced, and a
    stream does that all the time, so then only daily."""
    with store.read() as snapshot:
        last = msgspec.json.decode(snapshot.state(_STATE) or b"{}", type=_LastScrub)
        overdue = snapshot.totals.removed > last.removed and abs(time.time() - last.time) > _DAY
        return overdue or any(snapshot.notes(ERASURES))


def scrub(store: Store, erasures: dict[bytes, bytes]) -> bool:
    """Then strike these erasures off. False if a reader still holds the old pages.

    Writers wait while it reads the free pages and the tables, less their long values.
    """
    if store.has_snapshot():
        return False
    environment, done = store.environment, _LastScrub(time.time(), store.totals().removed)
    with environment.writing(), environment.begin(write=True) as txn:
        if not _await_readers(environment.lmdb):
            return False
        tables = [bytes(table) for table in txn.cursor().iternext(keys=False)]
        with environment.file.open("r+b", buffering=0) as opened:
            file = opened.fileno()
            for offset, length in Pages(file, txn.stat(store.tables.state)["psize"]).unused(tables):
                if os.pread(file, length, offset) != (zeros := bytes(length)):
                    os.pwrite(file, zeros, offset)
            os.fsync(file)
    with store.write() as writer:
        for key, _ in erasures.items() & set(writer.notes(ERASURES)):
            writer.delete_note(ERASURES, key)
        writer.put_state(_STATE, msgspec.json.encode(done))
    return True


def _await_readers(lmdb: Any) -> bool:
    """Until all see the last transaction, as any new one will."""
    last, deadline = lmdb.info()["last_txnid"], time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        seen = (line.split()[-1] for line in lmdb.readers().splitlines())
        if all(int(own) >= last for own in seen if own.isdecimal()):
            return True
        time.sleep(0.05)
        lmdb.reader_check()
    return False
