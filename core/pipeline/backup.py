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
from sensestream.core.model.repository import ModelRepository
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from .purge import Purge
from .remembering import remembered_settings
from .status import status_of

_NOTE, _DATA = "backup.json", "data"
_LEAST_GAP, _SECONDS_AN_ID = 100, 5


class Backup(msgspec.Struct):
    time: datetime
    documents: int
    models: list[int]


def back_up(home: Home, target: Path) -> Backup:
    """The store, the ledger and each method's newest model. The folder appears only when whole."""
    status_of(home)  # says so, if there is nothing to back up
    if target.exists() and any(target.iterdir()):
        raise StoreError(f"{target} is not empty. Give the backup a new folder.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        copy = Home(Path(scratch, "backup", _DATA))
        copy.dir.parent.mkdir(0o700)
        copy.dir.mkdir()
        time, models = datetime.now(UTC), []
        if ModelRepository(home).numbers() or (home.dir / ledgers.FILE).exists():
            with Ledger(home) as ledger:
                ledger.copy_to(copy.dir)
                models = _copy_models(ledger.repository, ModelRepository(copy))
        documents = 0
        if Store.exists(home.dir):  # afterwards, so that it holds all that the models know
            Store.open(home.dir).copy_to(copy.dir)
            documents = Store.open(copy.dir).totals().documents
        backup = Backup(time, documents, models)
        (copy.dir.parent / _NOTE).write_bytes(msgspec.json.encode(backup))
        copy.dir.parent.replace(target)
    return backup


def restore(source: Path, home: Home) -> Backup:
    """Numbers that may have been given out since the backup are skipped, so none comes twice.

    What a surviving ledger knows to have been erased since is erased again.
    """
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
        saved = Home(Path(scratch, _DATA))
        _copy_privately(source / _DATA, saved.dir)
        if not _ledger_survived(home, saved):
            age = abs(datetime.now(UTC) - backup.time).total_seconds()
            with Ledger(saved) as ledger:
                ledger.skip_ahead(_LEAST_GAP + int(age / _SECONDS_AN_ID))
            (saved.dir / ledgers.FILE).rename(home.dir / ledgers.FILE)
        with Ledger(home) as ledger:
            if not ledger.repository.numbers():
                _copy_models(ModelRepository(saved), ledger.repository)
            if Store.exists(saved.dir):
                with Store.open(saved.dir).write() as writer:
                    writer.totals.origin = secrets.token_hex(8)
                    writer.repeat_erasures(ledger.erasures())
                    backup.documents = writer.totals.documents
                del writer  # LMDB lets a process open a store only once, under whatever name
                (saved.dir / "store").replace(home.dir / "store")
            purge = Purge(home, ledger, remembered_settings(home).quote_meta)
            purge.ledger(ledger)
            purge.models(ledger)
    purge.store()
    return backup


def _ledger_survived(home: Home, saved: Home) -> bool:
    """Whether it is the backup's own ledger, grown since. That knows better than the backup."""
    if not (home.dir / ledgers.FILE).exists():
        return False
    with Ledger(home) as ours, Ledger(saved) as theirs:
        if not ours.notices():
            theirs.amend(erasures=ours.erasures())
            return False
        if not theirs.notices() <= ours.notices():
            raise StoreError(
                f"The ledger in {home.dir} lacks models of the backup, whose ids and lessons "
                f"would be lost. Move {ledgers.FILE} and the models away, or give another --dir."
            )
    return True


def _copy_privately(source: Path, target: Path) -> None:
    """For its owner alone to read and write, though the backup be read-only or open to all."""
    shutil.copytree(source, target)
    for path in (target, *target.rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)


def _copy_models(source: ModelRepository, target: ModelRepository) -> list[int]:
    newest = (source.newest_sound([method]) for method in source.methods())
    models = [files for files in newest if files]
    for files in models:
        arrays = {name: files[name] for name in files.parts()}  # copies: a link is no backup
        target.publish(files.manifest.notice, files.manifest.provenance, arrays)
    return sorted(files.manifest.notice.model for files in models)
