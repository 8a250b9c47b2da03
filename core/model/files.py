"""A model's arrays: on disk and mapped into memory, or in a draft that is yet to be written."""

import mmap
import os
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import xxhash

from sensestream.core.arrays import Array, frozen
from sensestream.core.messages import ModelNotice
from .format import FORMAT, MANIFEST, Manifest, Provenance, damaged, read_manifest
from .method import ONLY_TAUGHT

Parts = Mapping[str, "Array | ModelFiles"]
"""A model's arrays by name. ModelFiles stand for their own array of that name, unchanged."""


class ModelFiles:
    """Every file is mapped at once, so the model outlives its pruning; each is checked on use."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.manifest = read_manifest((path / MANIFEST).read_bytes(), path)
            self._maps = {name: _map(self.file(name)) for name in self.manifest.checksums}
        except (OSError, ValueError) as error:
            raise damaged(path, str(error)) from None
        self._arrays: dict[str, Array] = {}

    def file(self, name: str) -> Path:
        return self.path / self.manifest.file(name)

    def __contains__(self, name: str) -> bool:
        return name in self._maps

    def __getitem__(self, name: str) -> Array:
        if name not in self._arrays:
            self._arrays[name] = self.manifest.read_array(name, self._maps[name], self.path)
        return self._arrays[name]

    def verify(self) -> None:
        for name in self._maps:
            self[name]

    def parts(self, prefix: str = "") -> Parts:
        """The arrays whose names start so, for a new model to take over."""
        return {name: self for name in self._maps if name.startswith(prefix)}


class Draft:
    """A model that is not published, and can be read as if it were."""

    def __init__(self, notice: ModelNotice, provenance: Provenance, parts: Parts) -> None:
        self.manifest, self._parts = Manifest(FORMAT, notice, provenance, {}), parts

    @classmethod
    def unnumbered(cls, provenance: Provenance, parts: Parts) -> "Draft":
        return cls(ModelNotice(0, datetime.now(UTC), ONLY_TAUGHT, 0, 0), provenance, parts)

    def __contains__(self, name: str) -> bool:
        return name in self._parts

    def __getitem__(self, name: str) -> Array:
        part = self._parts[name]
        return part[name] if isinstance(part, ModelFiles) else frozen(part)

    def parts(self, prefix: str = "") -> Parts:
        return {name: part for name, part in self._parts.items() if name.startswith(prefix)}


ModelArrays = ModelFiles | Draft


def write_model(path: Path, notice: ModelNotice, provenance: Provenance, parts: Parts) -> None:
    """Everything reaches the disk before the manifest appears, which makes it a model."""
    path.mkdir(0o750, parents=True)  # it quotes the text
    checksums = {}
    for name, part in parts.items():
        target = path / f"{name}.npy"
        if isinstance(part, ModelFiles) and _linked(part, name, target):
            checksums[name] = part.manifest.checksums[name]
            continue
        with target.open("wb") as file:
            array = part[name] if isinstance(part, ModelFiles) else part
            np.save(file, np.ascontiguousarray(array), allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        checksums[name] = xxhash.xxh3_128_hexdigest(_map(target))
    write_file(path / MANIFEST, Manifest(FORMAT, notice, provenance, checksums).encode())
    _sync(path.parent)


def write_file(path: Path, data: bytes) -> None:
    """It appears whole or not at all, and is on disk."""
    draft = path.with_name(f"{path.name}.new")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.rename(path)
    _sync(path.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def _linked(model: ModelFiles, name: str, target: Path) -> bool:
    """Share a file with an older model, once it has been checked."""
    model[name]
    try:
        os.link(model.file(name), target)
    except OSError:
        return False
    return True


def _map(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
