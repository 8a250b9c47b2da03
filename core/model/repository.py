"""The published models, by number."""

import secrets
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import numpy as np
import xxhash

from sensestream.core.arrays import Array
from sensestream.core.errors import DamagedModelError, ModelError
from sensestream.core.messages import ModelNotice
from sensestream.core.settings import Home
from sensestream.core.store.store import Store
from .files import ModelFiles, Parts, write_model
from .format import MANIFEST, QUOTING, Manifest, Provenance, damaged, read_manifest
from .layout import Arrays
from .locations import LocalFolder, RemoteFolder, without_login

LEASE_SECONDS = 600
_PINNED, _LEASE = "pinned", "lease-"


class ModelRepository:
    """A numbered folder is a model from the moment that it has a manifest.

    Only the holder of the ledger's lock may publish, redact or remove one.
    """

    def __init__(self, home: Home) -> None:
        url = home.models_url
        self._home, self._url = home, without_login(url)
        self._place = RemoteFolder(url) if "://" in url else LocalFolder(Path(url))

    def numbers(self) -> list[int]:
        return sorted(int(name) for name, files in self._place.list().items() if MANIFEST in files)

    def manifest(self, number: int) -> Manifest:
        return read_manifest(self._read_manifest(number), f"{self._url}/{_name(number)}")

    def open(self, number: int, *, verify: bool = True) -> ModelFiles:
        """Without `verify`, each array is checked when it is first used."""
        return self._place.open(_name(number), self._read_manifest(number), verify)

    def choose(self, number: int | None = None, *, verify: bool = False) -> ModelFiles:
        """That model, or the newest."""
        if number is None:
            numbers, dir = self.numbers(), self._home.dir
            if not numbers:
                learnt = Store.exists(dir) and Store.open(dir).totals().documents
                command = f"{'rebuild' if learnt else 'learn FILES'} --dir {dir}"
                command += f" --models {self._url}" * bool(self._home.models)
                raise ModelError(
                    f"No model in {self._url if self._home.models else dir}. "
                    f'Run "sensestream {command}" first.'
                )
            number = numbers[-1]
        return self.open(number, verify=verify)

    def newest_sound(self, methods: Collection[str] | None = None) -> ModelFiles | None:
        """The newest undamaged model, of these methods or of any, for the next to start from."""
        for number in reversed(self.numbers()):
            with suppress(DamagedModelError):
                if methods is None or self.manifest(number).notice.method in methods:
                    return self.open(number)
        return None

    def methods(self) -> dict[str, int]:
        """The newest model of each method. It holds that method's ids."""
        newest = {}
        for number in self.numbers():
            with suppress(DamagedModelError):
                newest[self.manifest(number).notice.method] = number
        return newest

    def publish(self, notice: ModelNotice, provenance: Provenance, parts: Parts) -> None:
        self.remove(notice.model)  # what a publisher that died left of it
        with self._place.staging(_name(notice.model)) as path:
            write_model(path, notice, provenance, parts)

    def redact(
        self, number: int, revise: Callable[[Arrays, Provenance], Mapping[str, Array]]
    ) -> None:
        """Show `revise` the arrays that quote the text, and put in those that it returns.

        They get new files, so the manifest switches to them all at once.
        """
        name, manifest, arrays = _name(number), self.manifest(number), {}
        for array in manifest.checksums:
            if array.startswith(tuple(field.name for field in QUOTING)):
                try:
                    data = self._place.read(f"{name}/{manifest.file(array)}", large=True)
                except FileNotFoundError:
                    raise damaged(name, f"{manifest.file(array)} is missing") from None
                arrays[array] = manifest.read_array(array, data, name)
        revised = revise(arrays, manifest.provenance)
        for array, content in revised.items():
            np.save(saved := BytesIO(), content, allow_pickle=False)
            checksum = manifest.checksums[array] = xxhash.xxh3_128_hexdigest(saved.getvalue())
            manifest.files[array] = f"{array}-{checksum[:12]}.npy"
            self._place.write(f"{name}/{manifest.file(array)}", saved.getvalue())
        if revised:
            self._place.write(f"{name}/{MANIFEST}", manifest.encode())
        files = self._place.list()[name]
        self._place.delete(name, {file for file in files if ".npy" in file} - manifest.all_files())

    def pin(self, number: int) -> None:
        """Spare a model from pruning, until someone deletes its file `pinned`."""
        self._place.write(f"{_name(number)}/{_PINNED}", b"")

    def lease(self, number: int) -> Callable[[], None]:
        """Spare a model from pruning for LEASE_SECONDS, or until the result is called."""
        file = f"{_LEASE}{int(time.time()) + LEASE_SECONDS}-{secrets.token_hex(4)}"
        self._place.write(f"{_name(number)}/{file}", b"")
        return lambda: self._place.delete(_name(number), [file])

    def prune(self, keep: int, family_of: Callable[[str], set[str]] = lambda own: {own}) -> None:
        """Keep the newest `keep`, the pinned, the leased, and each family's newest."""
        listing, newest = self._place.list(), self.methods()
        holders = {max(newest.get(kin, 0) for kin in family_of(method)) for method in newest}
        for number in set(self.numbers()[:-keep]) - holders:
            if not any(map(_spares, listing.get(_name(number), ()))):
                self.remove(number)
        self.remove_leftovers()

    def remove(self, number: int) -> None:
        files = self._place.list().get(_name(number), set())
        self._place.delete(_name(number), sorted(files, key=lambda file: file != MANIFEST))

    def remove_leftovers(self) -> None:
        """What a crash left of a model that was being written or removed."""
        listing = self._place.list()
        whole = {int(name) for name, files in listing.items() if MANIFEST in files}
        for name, files in listing.items():
            if int(name) not in whole and int(name) < max(whole, default=0):
                self._place.delete(name, files)

    def _read_manifest(self, number: int) -> bytes:
        try:
            return self._place.read(f"{_name(number)}/{MANIFEST}")
        except FileNotFoundError:
            there = ", ".join(map(str, self.numbers())) or "none"
            raise ModelError(f"No model {number} in {self._url}, which has: {there}.") from None


def _name(number: int) -> str:
    return f"{number:06d}"


def _spares(file: str) -> bool:
    expiry = file.removeprefix(_LEASE).partition("-")[0]
    return file == _PINNED or (expiry.isdecimal() and int(expiry) > time.time())
