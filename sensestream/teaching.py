"""Teaching senses of your own, from Python. Each call publishes a model, or raises and does not."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from sensestream.core.errors import UsageError
from sensestream.core.messages import Context
from sensestream.core.pipeline.teach import FirstModel, Outcome, revise
from sensestream.core.progress import SILENT, Progress
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import DEFAULT_DIR, Home, Location
from sensestream.core.teaching import revisions
from sensestream.core.teaching.material import Material
from sensestream.core.teaching.settings import TeachSettings

LessonSource = Location | Mapping[str, Any] | tuple[Context, str]
"""A file; seeds in the shape of the TOML file; or an example with its sense."""


def teach(
    sources: Location | Mapping[str, Any] | Iterable[LessonSource],
    *,
    dir: Location | Home = DEFAULT_DIR,
    settings: TeachSettings | None = None,
    add: bool = False,
    reading: ReadSettings | None = None,
    key: Location | None = None,
    pipeline: str | None = None,
    encoder: str | None = None,
    progress: Progress = SILENT,
) -> list[Outcome]:
    """Teach each word in the sources its senses, in place of its earlier lesson unless `add`.

    `key` holds the senses of a SENSEVAL file. `pipeline` and `encoder` are for a `dir` with no
    model; the encoder "none" does without one.
    """
    material = Material()
    listed: Any = [sources] if isinstance(sources, str | os.PathLike | Mapping) else sources
    for number, source in enumerate(listed, 1):
        if isinstance(source, Mapping):
            material.add_table(source, "The seeds")
        elif isinstance(source, tuple):
            material.add_example(source[0], [str(source[1])], f"Example {number}")
        else:
            material.read(Path(source), reading or ReadSettings(), Path(key) if key else None)
    revision = partial(
        revisions.from_material, material, settings or TeachSettings(), add=add, progress=progress
    )
    return revise(Home.of(dir), revision, first=FirstModel(pipeline, encoder), progress=progress)


def teach_auto(
    word: str,
    *,
    senses: int = 2,
    dir: Location | Home = DEFAULT_DIR,
    settings: TeachSettings | None = None,
    progress: Progress = SILENT,
) -> list[Outcome]:
    """Teach a word from collocates that the store's statistics suggest, one of which names each."""
    chosen = settings or TeachSettings()
    return revise(
        Home.of(dir),
        lambda teacher, _: revisions.from_statistics(word, senses, chosen, teacher),
        progress=progress,
    )


def name_senses(names: Mapping[str, str], *, dir: Location | Home = DEFAULT_DIR) -> list[Outcome]:
    """Name senses by id, as in `{"bass#2": "fish"}`. Those that get one name are merged."""
    groups = [([id], name) for id, name in names.items()]
    return revise(Home.of(dir), partial(revisions.rename, groups))


def merge_senses(ids: Iterable[str], *, dir: Location | Home = DEFAULT_DIR) -> list[Outcome]:
    """Make these senses of a word one, under the first id."""
    listed = list(dict.fromkeys(ids))
    if len(listed) < 2:
        raise UsageError("Merging takes two sense ids or more, such as bass#1 and bass#3.")
    return revise(Home.of(dir), partial(revisions.rename, [(listed, None)]))


def unteach(words: str | Iterable[str], *, dir: Location | Home = DEFAULT_DIR) -> list[Outcome]:
    """Withdraw what was taught or named. The words get their induced senses back."""
    listed = [words] if isinstance(words, str) else list(words)
    return revise(Home.of(dir), lambda _, held: revisions.withdraw(listed, held))
