"""Backs up a running installation, and brings a backup back."""

import secrets
import shutil
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from sensestream.core.errors import StoreError
from sensestream.core.model import ledger as ledgers
from sensestream.core.model.ledger import Ledger
from sensestream.core.model.shelf import Shelf
from sensestream.core.settings import Home
from sensestream.core.store.store import Store

_NOTE, _DATA = "backup.json", "data"
_LEAST_GAP, _SECONDS_AN_ID = 100, 5


class Backup(msgspec.Struct):
    time: datetime
    documents: int
    models: list[int]


def back_up(home: Home, target: Path) -> Backup:
    """The store, the ledger and each method's newest model. The folder appears only when whole."""
    store = Store.open(home.dir)
    if target.exists() and any(target.iterdir()):
        raise StoreError(f"{target} is not empty. Give the backup a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        copy = Home(Path(scratch, "backup", _DATA))
        copy.dir.mkdir(parents=True)
        with Ledger(home) as ledger:
            time = datetime.now(UTC)
            ledger.copy_to(copy.dir)
            models = _copy_models(ledger.shelf, Shelf(copy))
        store.copy_to(copy.dir)  # afterwards, so that it holds all that the models know
        backup = Backup(time, Store.open(copy.dir).totals().documents, models)
        (copy.dir.parent / _NOTE).write_bytes(msgspec.json.encode(backup))
        copy.dir.parent.replace(target)
    return backup


def restore(source: Path, home: Home) -> Backup:
    """Numbers that may have been given out since the backup are skipped, so none comes twice."""
    if not (source / _NOTE).is_file():
        raise StoreError(f'{source} is not a backup. Make one with "sensestream backup FOLDER".')
    if Store.exists(home.dir):
        raise StoreError(
            f"{home.dir} has a store, which a restore would lose. "
            f"Move {home.dir / 'store'} away, or give another --dir."
        )
    backup = msgspec.json.decode((source / _NOTE).read_bytes(), type=Backup)
    home.dir.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.dir) as scratch:
        saved = Home(Path(shutil.copytree(source / _DATA, Path(scratch, _DATA))))
        with Store.open(saved.dir).write() as writer:
            writer.totals.origin = secrets.token_hex(8)
            writer.apply([])
        if not (home.dir / ledgers.FILE).exists():  # one that survived knows better
            age = abs(datetime.now(UTC) - backup.time).total_seconds()
            with Ledger(saved) as ledger:
                ledger.skip_ahead(_LEAST_GAP + int(age / _SECONDS_AN_ID))
            (saved.dir / ledgers.FILE).rename(home.dir / ledgers.FILE)
        with Ledger(home) as ledger:
            if not ledger.shelf.numbers():
                _copy_models(Shelf(saved), ledger.shelf)
        (saved.dir / "store").replace(home.dir / "store")
    return backup


def _copy_models(source: Shelf, target: Shelf) -> list[int]:
    newest = (source.newest_sound(method) for method in ("grounded", "paper"))
    folders = [folder for folder in newest if folder]
    for folder in folders:
        arrays = {name: folder[name] for name in folder.parts()}  # copies: a link is no backup
        target.publish(folder.manifest.notice, folder.manifest.basis, arrays)
    return sorted(folder.manifest.notice.model for folder in folders)
