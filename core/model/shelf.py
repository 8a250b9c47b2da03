"""Where models are published: a folder, or anything else that fsspec reaches."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash

from sensestream.core.errors import DamagedModelError, ModelError
from sensestream.core.locks import lock
from sensestream.core.messages import ModelNotice
from sensestream.core.model.folder import (
    MANIFEST,
    Basis,
    Folder,
    Manifest,
    Parts,
    damaged,
    read_manifest,
    write_folder,
)
from sensestream.core.settings import Home, cache_dir

_PINNED = "pinned"
_CACHED_MODELS = 3


class Shelf:
    """A numbered folder is a model from the moment that it has a manifest."""

    def __init__(self, home: Home) -> None:
        self._home, self._url = home, home.models_url
        self._place = _Remote(self._url) if "://" in self._url else _Local(Path(self._url))

    def numbers(self) -> list[int]:
        return self._holding(MANIFEST)

    def manifest(self, number: int) -> Manifest:
        return read_manifest(self._read_manifest(number), f"{self._url}/{_name(number)}")

    def open(self, number: int, *, verify: bool = True) -> Folder:
        """Without `verify`, each array is checked when it is first used."""
        folder = Folder(self._place.fetch(_name(number), self._read_manifest(number)))
        if verify:
            try:
                folder.verify()
            except ModelError:
                self._place.forget(folder.path)
                raise
        return folder

    def choose(self, number: int | None = None, *, verify: bool = False) -> Folder:
        """That model, or the newest."""
        if number is None:
            numbers, dir = self.numbers(), self._home.dir
            if not numbers:
                raise ModelError(
                    f"No model in {self._home.models or dir}. "
                    f'Run "sensestream learn FILES --dir {dir}" first.'
                )
            number = numbers[-1]
        return self.open(number, verify=verify)

    def newest_sound(self, method: str | None = None) -> Folder | None:
        """The newest undamaged model, for the next to start from."""
        for number in reversed(self.numbers()):
            with suppress(DamagedModelError):
                if method in (None, self.manifest(number).notice.method):
                    return self.open(number)
        return None

    def publish(self, notice: ModelNotice, basis: Basis, parts: Parts) -> None:
        """Only the holder of the ledger's lock may call this."""
        name = _name(notice.model)
        self._place.remove(name)  # what a publisher that died left of it
        with self._place.staging(name) as path:
            write_folder(path, notice, basis, parts)

    def pin(self, number: int) -> None:
        """Spare a model from pruning, until someone deletes its file `pinned`."""
        self._place.touch(f"{_name(number)}/{_PINNED}")

    def prune(self, keep: int) -> None:
        """Keep the newest `keep`, the pinned, and the newest of each method: it holds the ids."""
        numbers, methods = self.numbers(), {}
        for number in numbers:
            with suppress(DamagedModelError):
                methods[self.manifest(number).notice.method] = number
        for number in set(numbers[:-keep]) - {*methods.values(), *self._holding(_PINNED)}:
            self._place.remove(_name(number))

    def _holding(self, file: str) -> list[int]:
        return sorted(int(name) for name in self._place.holding(file) if name.isdecimal())

    def _read_manifest(self, number: int) -> bytes:
        try:
            return self._place.read(f"{_name(number)}/{MANIFEST}")
        except FileNotFoundError:
            there = ", ".join(map(str, self.numbers())) or "none"
            raise ModelError(f"No model {number} in {self._url}, which has: {there}.") from None


def _name(number: int) -> str:
    return f"{number:06d}"


class _Local:
    """Apart from `_Remote` because importing fsspec would double a look-up's time."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def holding(self, file: str) -> list[str]:
        return [path.parent.name for path in self._root.glob(f"*/{file}")]

    def read(self, name: str) -> bytes:
        return (self._root / name).read_bytes()

    def touch(self, name: str) -> None:
        (self._root / name).touch()

    def remove(self, name: str) -> None:
        (self._root / name / MANIFEST).unlink(missing_ok=True)
        shutil.rmtree(self._root / name, ignore_errors=True)

    def fetch(self, name: str, manifest: bytes) -> Path:
        return self._root / name

    def forget(self, fetched: Path) -> None:
        """Nothing was copied."""

    @contextmanager
    def staging(self, name: str) -> Iterator[Path]:
        try:
            yield self._root / name
        except OSError:
            self.remove(name)  # on a full disk, give the room back
            raise


class _Remote:
    """Models are copied into the user's cache, to be mapped from there."""

    def __init__(self, url: str) -> None:
        import fsspec

        self._url = url
        self._cache = cache_dir() / "models" / xxhash.xxh3_64_hexdigest(url.encode())
        try:
            self._files, self._root = fsspec.url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise ModelError(
                f"Cannot reach models at {url}: {error}. For S3, install sensestream[s3]."
            ) from None

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        try:
            return getattr(self._files, method)(*arguments, **options)
        except FileNotFoundError:
            raise
        except Exception as error:  # each file system has errors of its own
            raise ModelError(f"Cannot reach models at {self._url}: {error}") from error

    def holding(self, file: str) -> list[str]:
        return [path.split("/")[-2] for path in self._call("glob", f"{self._root}/*/{file}")]

    def read(self, name: str) -> bytes:
        return bytes(self._call("cat_file", f"{self._root}/{name}"))

    def touch(self, name: str) -> None:
        self._call("pipe_file", f"{self._root}/{name}", b"")

    def remove(self, name: str) -> None:
        for path in (f"{name}/{MANIFEST}", name):
            with suppress(FileNotFoundError):
                self._call("rm", f"{self._root}/{path}", recursive=True)

    def fetch(self, name: str, manifest: bytes) -> Path:
        path = self._cache / f"{name}-{xxhash.xxh3_64_hexdigest(manifest)}"
        self._cache.mkdir(parents=True, exist_ok=True)
        with lock(self._cache / "lock"):
            if not (path / MANIFEST).exists():
                held = sorted(self._cache.glob("*-*"), key=lambda old: old.stat().st_mtime)
                for old in held[: 1 - _CACHED_MODELS]:
                    self.forget(old)
                path.mkdir(exist_ok=True)
                for array in read_manifest(manifest, f"{self._url}/{name}").checksums:
                    source = f"{self._root}/{name}/{array}.npy"
                    try:
                        self._call("get_file", source, str(path / f"{array}.npy"))
                    except FileNotFoundError:
                        raise damaged(f"{self._url}/{name}", f"{array}.npy is missing") from None
                (path / MANIFEST).write_bytes(manifest)
        return path

    def forget(self, fetched: Path) -> None:
        shutil.rmtree(fetched, ignore_errors=True)

    @contextmanager
    def staging(self, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch, name)
            self._call("makedirs", f"{self._root}/{name}", exist_ok=True)
            for file in sorted(Path(scratch, name).iterdir(), key=lambda f: f.name == MANIFEST):
                self._call("put_file", str(file), f"{self._root}/{name}/{file.name}")
