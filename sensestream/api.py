"""Learning, rebuilding and erasing, from Python."""

import os
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any

from sensestream.core.messages import Document, ModelNotice
from sensestream.core.pipeline import forget as forgetting
from sensestream.core.pipeline.learn import Learnt, add_documents
from sensestream.core.pipeline.remembering import remembered_settings
from sensestream.core.pipeline.settings import LearnSettings, RebuildSettings
from sensestream.core.progress import SILENT, Progress
from sensestream.core.reading.documents import Read, read_documents
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.sources import total_bytes
from sensestream.core.settings import DEFAULT_DIR, Home, Location
from sensestream.core.store.store import Store


def learn(
    sources: Location | Iterable[Location] | Iterable[Document],
    *,
    dir: Location | Home = DEFAULT_DIR,
    rebuild: bool | RebuildSettings = True,
    reading: ReadSettings | None = None,
    settings: LearnSettings | None = None,
    progress: Progress = SILENT,
) -> Learnt:
    """Add files, folders or documents to the store in `dir`, then publish a model if it changed.

    What the store already holds is not parsed again. A bad record is skipped: the result counts
    it in `rejected`, and lists the first hundred in `problems`.
    """
    home = Home.of(dir)
    if isinstance(rebuild, RebuildSettings):
        remembered_settings(home, rebuild)  # refuses a wrong one before the parsing
    rest: Any = iter([sources] if isinstance(sources, str | os.PathLike) else sources)
    first = list(islice(rest, 1))
    paths = None if first and isinstance(first[0], Document) else [*first, *rest]
    with progress.stage(
        "Parsing and counting", total_bytes(paths, [home.dir]) if paths else None
    ) as advance:
        if paths is None:
            items: Any = (Read(d, "", line, {}) for line, d in enumerate(chain(first, rest), 1))
        else:
            reading = reading or ReadSettings()
            items = read_documents(paths, reading, on_bytes=advance, ignore=[home.dir])
        store = Store.open(home.dir, create=True)
        learnt = add_documents(store, items, settings or LearnSettings(), progress)
    if rebuild and learnt.read:
        chosen = RebuildSettings() if rebuild is True else rebuild
        learnt.model = _rebuild(home, chosen, progress, only_if_changed=True)
    return learnt


def rebuild(
    dir: Location | Home = DEFAULT_DIR,
    settings: RebuildSettings | None = None,
    *,
    progress: Progress = SILENT,
) -> ModelNotice:
    """Publish a new model from the store in `dir`, which remembers the settings."""
    notice = _rebuild(Home.of(dir), settings or RebuildSettings(), progress, only_if_changed=False)
    assert notice is not None
    return notice


def forget(
    ids: Iterable[str], *, dir: Location | Home = DEFAULT_DIR, progress: Progress = SILENT
) -> list[str]:
    """Erase documents; the next publish removes their last traces. Returns the unknown ids."""
    return forgetting.forget(Home.of(dir), [ids] if isinstance(ids, str) else list(ids), progress)


def _rebuild(
    home: Home, settings: RebuildSettings, progress: Progress, *, only_if_changed: bool
) -> ModelNotice | None:
    from sensestream.core.pipeline.rebuild import rebuild  # SciPy takes a while to import

    return rebuild(home, settings, progress, only_if_changed=only_if_changed)
