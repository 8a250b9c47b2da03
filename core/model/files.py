"""A model on disk: NumPy arrays, mapped into memory, and a manifest of their checksums."""

import mmap
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np
import xxhash

from sensestream.core.arrays import Array, bounds_of
from sensestream.core.errors import DamagedModelError, ModelError
from sensestream.core.messages import ModelNotice

FORMAT = 1
MANIFEST = "manifest.json"

Parts = Mapping[str, "Array | Folder"]
"""A model's arrays by name. A Folder stands for its own array of that name, unchanged."""


class Arrays(Protocol):
    """A model's arrays, or some of them."""

    def __contains__(self, name: str, /) -> bool: ...
    def __getitem__(self, name: str, /) -> Array: ...


def arrays_of(parts: Parts, prefixes: tuple[str, ...]) -> dict[str, Array]:
    chosen = ((name, part) for name, part in parts.items() if name.startswith(prefixes))
    return {name: part[name] if isinstance(part, Folder) else part for name, part in chosen}


class Basis(msgspec.Struct):
    """What a model was made from."""

    pipeline: str
    settings: dict[str, Any]
    origin: str = ""
    digest: str = ""
    revision: int = 0
    numbered: int = 0
    """It knows the store's documents up to this number."""
    documents: int = 0
    tokens: int = 0
    pipeline_folder: str | None = None
    """Where the pipeline is, if it is one that cannot be had by name."""


class Manifest(msgspec.Struct, omit_defaults=True):
    format: int
    notice: ModelNotice
    basis: Basis
    checksums: dict[str, str]
    files: dict[str, str] = {}
    """The arrays that were rewritten, each to a file of a new name."""

    def file(self, array: str) -> str:
        return self.files.get(array, f"{array}.npy")

    def all_files(self) -> set[str]:
        return set(map(self.file, self.checksums))

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self))

    def read_array(self, name: str, data: "bytes | mmap.mmap", where: object) -> Array:
        """From the content of its file, with no copy."""
        if xxhash.xxh3_128_hexdigest(data) != self.checksums[name]:
            raise damaged(where, f"{self.file(name)} does not match its checksum")
        header = BytesIO(data[:4096])
        np.lib.format.read_magic(header)
        shape, _, dtype = np.lib.format.read_array_header_1_0(header)
        return np.frombuffer(data, dtype, offset=header.tell()).reshape(shape)


class _Versioned(msgspec.Struct):
    format: Any


def read_manifest(data: bytes, where: object) -> Manifest:
    try:
        found = msgspec.json.decode(data, type=_Versioned).format
        if found != FORMAT:
            raise ModelError(
                f"The model in {where} has format {found}, and this sensestream reads "
                f"format {FORMAT}. Upgrade sensestream."
            )
        manifest = msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise damaged(where, f"{MANIFEST}: {error}") from None
    if any(Path(name).name != name for name in manifest.all_files()):
        raise damaged(where, f"{MANIFEST} names a file outside the model")
    return manifest


def damaged(where: object, cause: str) -> ModelError:
    return DamagedModelError(
        f'The model in {where} is damaged ({cause}). Run "sensestream rebuild" for a new one.'
    )


class Folder:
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

    def parts(self, prefix: str = "") -> dict[str, "Folder"]:
        """The arrays whose names start so, for a new model to take over."""
        return {name: self for name in self._maps if name.startswith(prefix)}


def write_folder(path: Path, notice: ModelNotice, basis: Basis, parts: Parts) -> None:
    """Everything reaches the disk before the manifest appears, which makes it a model."""
    path.mkdir(0o750, parents=True)  # it quotes the text
    checksums = {}
    for name, part in parts.items():
        target = path / f"{name}.npy"
        if isinstance(part, Folder) and _linked(part, name, target):
            checksums[name] = part.manifest.checksums[name]
            continue
        with target.open("wb") as file:
            array = part[name] if isinstance(part, Folder) else part
            np.save(file, np.ascontiguousarray(array), allow_pickle=False)
            file.flush()
            os.fsync(file.fileno())
        checksums[name] = xxhash.xxh3_128_hexdigest(_map(target))
    write_file(path / MANIFEST, Manifest(FORMAT, notice, basis, checksums).encode())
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


def _linked(folder: Folder, name: str, target: Path) -> bool:
    """Share a file with an older model, once it has been checked."""
    folder[name]
    try:
        os.link(folder.file(name), target)
    except OSError:
        return False
    return True


def _map(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class Blobs(Sequence[bytes]):
    """A list of byte strings, kept as two arrays of a model."""

    def __init__(self, folder: Arrays, name: str) -> None:
        self._data, self._bounds = folder[name].data, folder[f"{name}.bounds"]

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, index: Any) -> Any:
        return bytes(self._data[self._bounds[index] : self._bounds[index + 1]])

    def __iter__(self) -> Iterator[bytes]:
        return (bytes(self._data[start:end]) for start, end in pairwise(self._bounds.tolist()))

    @staticmethod
    def pack(name: str, blobs: Iterable[bytes]) -> dict[str, Array]:
        listed = list(blobs)
        return {
            name: np.frombuffer(b"".join(listed), np.uint8),
            f"{name}.bounds": bounds_of([len(blob) for blob in listed]),
        }
