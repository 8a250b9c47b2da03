"""The files of published models: in a folder, or anywhere else that fsspec reaches."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash

from sensestream.core.errors import ModelError
from sensestream.core.locks import lock
from sensestream.core.settings import cache_dir
from .files import ModelFiles, write_file
from .format import MANIFEST, damaged, read_manifest

Listing = dict[str, set[str]]
"""The files of each model's folder."""

_CACHED_MODELS = 3
_PATIENCE = 20.0
"""Seconds for a listing or a manifest. A client's own retries can last for minutes."""


def without_login(url: str) -> str:
    return re.sub(r"://[^/]*@", "://", url)


def _listing(paths: Iterable[str]) -> Listing:
    listing: Listing = {}
    for folder, _, file in (path.partition("/") for path in paths):
        if folder.isdecimal() and file and "/" not in file:
            listing.setdefault(folder, set()).add(file)
    return listing


class LocalFolder:
    """Apart from `RemoteFolder` because importing fsspec would double a look-up's time."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def list(self) -> Listing:
        listing: Listing = {}
        for folder in self._root.glob("[0-9]*"):
            # A glob would pass over a folder that we may not read, and show an older model.
            with suppress(FileNotFoundError, NotADirectoryError):
                if folder.name.isdecimal():
                    listing[folder.name] = set(os.listdir(folder))  # noqa: PTH208
        return listing

    def read(self, name: str, *, large: bool = False) -> bytes:
        return (self._root / name).read_bytes()

    def write(self, name: str, data: bytes) -> None:
        write_file(self._root / name, data)

    def delete(self, folder: str, files: Iterable[str]) -> None:
        for file in files:
            (self._root / folder / file).unlink(missing_ok=True)
        with suppress(OSError):
            (self._root / folder).rmdir()

    def open(self, name: str, manifest: bytes, verify: bool) -> ModelFiles:
        folder = ModelFiles(self._root / name)
        if verify:
            folder.verify()
        return folder

    @contextmanager
    def staging(self, name: str) -> Iterator[Path]:
        try:
            yield self._root / name
        except OSError:
            shutil.rmtree(self._root / name, ignore_errors=True)  # a full disk gets its room back
            raise


class RemoteFolder:
    """Models are copied into the user's cache, to be mapped from there."""

    def __init__(self, url: str) -> None:
        import fsspec

        self._url = without_login(url)
        self._cache = cache_dir() / "models" / xxhash.xxh3_64_hexdigest(url.encode())
        try:
            self._files, root = fsspec.url_to_fs(url, use_listings_cache=False)
        except Exception as error:
            lacks_extra = isinstance(error, ImportError) and url.startswith("s3")
            raise self._unreachable("install sensestream[s3]" if lacks_extra else error) from None
        self._root = root.rstrip("/")
        self._briefly = {"timeout": _PATIENCE} if self._files.async_impl else {}

    def _unreachable(self, cause: object) -> ModelError:
        cause = without_login(str(cause)).rstrip(".")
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

    def list(self) -> Listing:
        """One request, where a glob would make one a model and pass over a missing bucket."""
        try:
            paths = self._call("find", self._root, **self._briefly)
        except FileNotFoundError as error:
            raise self._unreachable(error) from error
        except ModelError as error:
            if not (isinstance(error.__cause__, PermissionError) and self._url.startswith("s3")):
                raise
            # Finding nothing, s3fs asks for the bare prefix, which a key scoped to prefix/* may
            # not. It does not when it is given the names' start.
            paths = self._call("find", self._root, prefix="0", **self._briefly)
        listing = _listing(path.removeprefix(f"{self._root}/") for path in paths)
        self._drop_outdated_copies(listing)
        return listing

    def _drop_outdated_copies(self, listing: Listing) -> None:
        """A copy of a model that was pruned or rewritten may quote what has been erased."""
        if not self._cache.exists():
            return
        with lock(self._cache / "lock", wait=False) as held:
            for copy in self._cache.glob("*-*") if held else ():
                published = listing.get(copy.name.partition("-")[0], set())
                if not {file.name for file in copy.iterdir()} <= published:
                    shutil.rmtree(copy)

    def read(self, name: str, *, large: bool = False) -> bytes:
        options = {} if large else self._briefly
        return bytes(self._call("cat_file", f"{self._root}/{name}", **options))

    def write(self, name: str, data: bytes) -> None:
        self._call("pipe_file", f"{self._root}/{name}", data)

    def delete(self, folder: str, files: Iterable[str]) -> None:
        """One at a time, since s3fs passes over the refusals within a bulk delete."""
        for file in files:
            try:
                self._call("rm_file", f"{self._root}/{folder}/{file}")
            except FileNotFoundError:
                pass
            except ModelError as error:
                raise ModelError(f"{error} It did not let us delete {folder}/{file}.") from error
        if not self._files.async_impl:  # object stores have no folders
            with suppress(OSError):
                self._files.rmdir(f"{self._root}/{folder}")

    def open(self, name: str, manifest: bytes, verify: bool) -> ModelFiles:
        """A new copy is always checked, so that a bad one never stays in the cache."""
        source = f"{self._url}/{name}"
        files = read_manifest(manifest, source).all_files()
        path = self._cache / f"{name}-{xxhash.xxh3_64_hexdigest(manifest)}"
        self._cache.mkdir(0o700, parents=True, exist_ok=True)
        with lock(self._cache / "lock"):
            fresh = not (path / MANIFEST).exists()
            try:
                if fresh:
                    self._download(name, files, path)
                    (path / MANIFEST).write_bytes(manifest)
                folder = ModelFiles(path)
                if fresh or verify:
                    folder.verify()
            except ModelError as error:
                shutil.rmtree(path, ignore_errors=True)
                raise type(error)(str(error).replace(str(path), source)) from error
            path.touch()
            by_use = sorted(self._cache.glob("*-*"), key=lambda copy: copy.stat().st_mtime)
            superseded = [copy for copy in by_use[:-1] if copy.name.startswith(f"{name}-")]
            for old in by_use[:-_CACHED_MODELS] + superseded:
                shutil.rmtree(old, ignore_errors=True)
        return folder

    def _download(self, name: str, files: Iterable[str], path: Path) -> None:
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
