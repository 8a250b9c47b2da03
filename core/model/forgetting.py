"""Erases documents, and what the ledger quotes of them."""

import os
from collections.abc import Sequence

from sensestream.core.messages import Example
from sensestream.core.model.ledger import Ledger
from sensestream.core.settings import Home
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.store import Store


def forget(home: Home, ids: Sequence[str]) -> list[str]:
    """Returns the ids that the store did not hold. Their erasure is noted all the same."""
    store = Store.open(home.dir)
    with store.write() as writer:
        # A text file is known by its full path, however that was typed.
        meant = [id if writer.holds(id) or not writer.holds(_path(id)) else _path(id) for id in ids]
        unknown = [id for id in meant if not writer.holds(id)]
        writer.erase(meant)
    with Ledger(home) as ledger:
        drop_erased_examples(ledger, store)
    return unknown


def _path(id: str) -> str:
    return id if "\0" in id else os.path.realpath(id)


def drop_erased_examples(ledger: Ledger, store: Store) -> None:
    """Does nothing unless a document has left the store since the last call."""
    with store.read() as snapshot:
        gone = snapshot.totals.numbered - snapshot.totals.documents
        if gone == ledger.counter("erased"):
            return
        amended = {}
        for number, event in ledger.events().items():
            kept = [example for example in event.examples if _stands(example, snapshot)]
            if len(kept) < len(event.examples):
                event.examples, amended[number] = kept, event
        ledger.amend_events(amended, erased=gone)


def _stands(example: Example, snapshot: Snapshot) -> bool:
    head = snapshot.head(example.document)
    version = snapshot.document(head.number) if head else None
    return bool(version and example.text in version.text and example.meta == version.meta)
