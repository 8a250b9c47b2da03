"""Labelled uses from any file that holds them, joined with their key."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from sensestream.core.errors import InputError
from sensestream.core.reading.records import Rejected
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.streams import open_text
from .instances import Labelled
from .keys import TOKEN_ID, align, read_key
from .pairs import rated_pair
from .records import is_context_eval, read_context_eval, read_records
from .senseval import read_senseval

FileKind = Literal["records", "context-eval", "senseval", "key", "similarity"]

_DEFAULTS = ReadSettings()
_SENSEVAL = re.compile(r"\s*<.*?\b(lexelt|instance|sentence)\b", re.S)
_SENSE_COLUMN = re.compile(r"\b(gold|sense|text)\b", re.I)
_KEY_LINE = re.compile(rf"(?:[\w'-]+\.[nvajr] +\S+|{TOKEN_ID.pattern}) +\S")


def kind_of(path: Path, settings: ReadSettings = _DEFAULTS) -> FileKind:
    """What a file holds, by its first lines."""
    if settings.format or not path.is_file() or path.suffix in (".parquet", ".pq", ".zip"):
        return "records"
    with open_text(path, settings.encoding) as text:
        start = text.read(1 << 14)
    lines = [line.strip() for line in start.split("\n") if line.strip()][:10]
    if _SENSEVAL.match(start):
        return "senseval"
    if any(map(is_context_eval, lines)):
        return "context-eval"
    if ".key" in path.suffixes or (lines and all(map(_KEY_LINE.match, lines))):
        return "key"
    pairs = sum(bool(rated_pair(line)) for line in lines)
    labelled = any(_SENSE_COLUMN.search(line) for line in lines if not rated_pair(line))
    return "similarity" if 2 * pairs > len(lines) and not labelled else "records"


def read_labelled(
    path: Path,
    settings: ReadSettings = _DEFAULTS,
    *,
    key: Path | None = None,
    answers_field: str | None = None,
    need_senses: bool = True,
) -> Labelled:
    """The uses in a file, each with its senses: the file's own, or else the key's.

    A SENSEVAL file's key is found beside it. A use that the key lacks is left out, and one with no
    sense is rejected. Without `need_senses`, a file with no senses at all is read as it is.
    """
    match kind_of(path, settings):
        case "senseval":
            labelled = read_senseval(path, settings.encoding)
            if not any(instance.senses for instance in labelled.instances):
                key = key or _key_beside(path)
        case "context-eval":
            labelled = read_context_eval(path, settings.encoding, answers_field)
        case "key":
            labelled = Labelled(read_key(path, settings.encoding))
        case _:
            labelled = read_records(path, settings, answers_field)
    if not labelled.instances:
        raise InputError(str(labelled.rejected[0]) if labelled.rejected else f"{path} has no uses.")
    if key:
        _join(labelled, path, key, settings.encoding)
    if not any(instance.senses for instance in labelled.instances):
        if not need_senses:
            return labelled
        raise no_senses(path)
    labelled.rejected += [
        Rejected(str(key or path), instance.line, "The use has no gold sense.")
        for instance in labelled.instances
        if not instance.senses
    ]
    labelled.instances = [instance for instance in labelled.instances if instance.senses]
    return labelled


def no_senses(path: Path) -> InputError:
    return InputError(f'{path} names no senses. Add a "gold" field, or give its key with --key.')


def beside(path: Path, *names: str) -> Path | None:
    """The first of these files that exists in the same folder, compressed like `path` or not."""
    compression = path.name.removeprefix(bare_name(path))
    candidates = (path.with_name(name + suffix) for name in names for suffix in ("", compression))
    return next((file for file in candidates if file != path and file.is_file()), None)


def bare_name(path: Path) -> str:
    return re.sub(r"\.(gz|bz2|xz|zst)$", "", path.name)


def _key_beside(path: Path) -> Path | None:
    name = bare_name(path)
    stem = name.removesuffix(".xml")
    return beside(path, f"{name}.key", f"{stem}.key", stem.removesuffix(".data") + ".gold.key.txt")


def _join(labelled: Labelled, path: Path, key: Path, encoding: str | None) -> None:
    entries = align(labelled.instances, read_key(key, encoding))
    joined = [
        replace(instance, senses=entry.senses)
        for instance, entry in zip(labelled.instances, entries, strict=True)
        if entry and entry.senses
    ]
    if not joined:
        raise InputError(
            f'{key} has none of the ids in {path}, such as "{labelled.instances[0].id}".'
        )
    labelled.instances, labelled.key = joined, key
    labelled.unlabelled = len(entries) - len(joined)
