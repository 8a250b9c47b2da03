"""Erases documents. The next publish removes their last traces."""

import os
from collections.abc import Sequence

from sensestream.core.model.ledger import Ledger
from sensestream.core.progress import SILENT, Progress
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from .purge import Purge
from .remembering import remembered_settings


def forget(home: Home, ids: Sequence[str], progress: Progress = SILENT) -> list[str]:
    """Returns the ids that the store did not hold. Their erasure is noted all the same."""
    with Store.open(home.dir).write() as writer:
        # A text file is known by its full path, however that was typed.
        meant = [id if writer.holds(id) or not writer.holds(_path(id)) else _path(id) for id in ids]
        unknown = [id for id in meant if not writer.holds(id)]
        writer.erase(meant)
    with Ledger(home) as ledger:
        Purge(home, ledger, remembered_settings(home).quote_meta, progress).ledger(ledger)
    return unknown


def _path(id: str) -> str:
    return id if "\0" in id else os.path.realpath(id)
