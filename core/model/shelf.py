"""Where models are published: a folder, or anything else that fsspec reaches."""

import re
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
_PATIENCE = 20.0
"""Seconds for a listing or a manifest. A client's own retries can last for minutes."""


class Shelf:
    """A numbered folder is a model from the moment that it has a manifest."""

    def __init__(self, home: Home) -> None:
        url = home.models_url
        self._home, self._url = home, _without_login(url)
        self._place = _Remote(url) if "://" in url else _Local(Path(url))

    def numbers(self) -> list[int]:
        return self._holding(MANIFEST)

    def manifest(self, number: int) -> Manifest:
        return read_manifest(self._read_manifest(number), f"{self._url}/{_name(number)}")

    def open(self, number: int, *, verify: bool = True) -> Folder:
        """Without `verify`, each array is checked when it is first used."""
        return self._place.open(_name(number), self._read_manifest(number), verify)

    def choose(self, number: int | None = None, *, verify: bool = False) -> Folder:
        """That model, or the newest."""
        if number is None:
            numbers, dir = self.numbers(), self._home.dir
            if not numbers:
                raise ModelError(
                    f"No model in {self._url if self._home.models else dir}. "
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


def _without_login(url: str) -> str:
    return re.sub(r"://[^/]*@", "://", url)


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

    def open(self, name: str, manifest: bytes, verify: bool) -> Folder:
        folder = Folder(self._root / name)
        if verify:
            folder.verify()
        return folder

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

        self._url = _without_login(url)
        self._cache = cache_dir() / "models" / xxhash.xxh3_64_hexdigest(url.encode())
        try:
            self._files, root = fsspec.url_to_fs(url, use_listings_cache=False)
        except Exception as error:
            lacks_extra = isinstance(error, ImportError) and url.startswith("s3")
            raise self._unreachable("install sensestream[s3]" if lacks_extra else error) from None
        self._root = root.rstrip("/")
        self._briefly = {"timeout": _PATIENCE} if self._files.async_impl else {}

    def _unreachable(self, cause: object) -> ModelError:
        cause = _without_login(str(cause)).rstrip(".")
        return ModelError(f"Cannot use the models at {self._url}: {cause}.")

    def _call(self, method: str, *arguments: Any, **options: Any) -> Any:
        try:
            return getattr(self._files, method)(*arguments, **options)
        except FileNotFoundError:
            raise
        except TimeoutError as error:
            raise self._unreachable("the server does not answer") from error
        except Exception as error:  # each file system has errors of its own
            raise self._unreachable(error) from error

    def holding(self, file: str) -> list[str]:
        """One request, where a glob would make one a model and pass over a missing bucket."""
        try:
            paths = self._call("find", self._root, **self._briefly)
        except FileNotFoundError as error:
            raise self._unreachable(error) from error
        inside = (path.removeprefix(f"{self._root}/").partition("/") for path in paths)
        return [folder for folder, _, rest in inside if rest == file]

    def read(self, name: str) -> bytes:
        return bytes(self._call("cat_file", f"{self._root}/{name}", **self._briefly))

    def touch(self, name: str) -> None:
        self._call("pipe_file", f"{self._root}/{name}", b"")

    def remove(self, name: str) -> None:
        for path in (f"{name}/{MANIFEST}", name):
            with suppress(FileNotFoundError):
                self._call("rm", f"{self._root}/{path}", recursive=True)

    def open(self, name: str, manifest: bytes, verify: bool) -> Folder:
        """A new copy is always checked, so that a bad one never stays in the cache."""
        source = f"{self._url}/{name}"
        arrays = read_manifest(manifest, source).checksums
        path = self._cache / f"{name}-{xxhash.xxh3_64_hexdigest(manifest)}"
        self._cache.mkdir(parents=True, exist_ok=True)
        with lock(self._cache / "lock"):
            fresh = not (path / MANIFEST).exists()
            try:
                if fresh:
                    self._download(name, [f"{array}.npy" for array in arrays], path)
                    (path / MANIFEST).write_bytes(manifest)
                folder = Folder(path)
                if fresh or verify:
                    folder.verify()
            except ModelError as error:
                shutil.rmtree(path, ignore_errors=True)
                raise type(error)(str(error).replace(str(path), source)) from error
            path.touch()
            by_use = sorted(self._cache.glob("*-*"), key=lambda copy: copy.stat().st_mtime)
            for old in by_use[:-_CACHED_MODELS]:
                shutil.rmtree(old, ignore_errors=True)
        return folder

    def _download(self, name: str, files: list[str], path: Path) -> None:
        path.mkdir(exist_ok=True)
        for file in files:
            try:
                self._call("get_file", f"{self._root}/{name}/{file}", str(path / file))
            except FileNotFoundError:
                raise damaged(path, f"{file} is missing") from None

    @contextmanager
    def staging(self, name: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory() as scratch:
            yield Path(scratch, name)
            if not self._files.async_impl:  # object stores have no folders, and would make a bucket
                self._call("makedirs", f"{self._root}/{name}", exist_ok=True)
            for file in sorted(Path(scratch, name).iterdir(), key=lambda f: f.name == MANIFEST):
                self._call("put_file", str(file), f"{self._root}/{name}/{file.name}")
