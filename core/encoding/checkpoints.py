"""Finds an encoder by its name on the model hub or its folder, and keeps a converted copy."""

import json
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import xxhash

from sensestream.core.errors import EncoderError
from sensestream.core.locks import lock
from sensestream.core.settings import cache_dir
from .files import CONFIG, PUBLISHED, SHAPE, WEIGHTS, Shape

_ENGLISH = "distilbert/distilbert-base-uncased@12040accade4e8a0f71eabdb258fecc2e7e948be"
_OTHER = "distilbert/distilbert-base-multilingual-cased@45c032ab32cc946ad88a166f7cb282f58c753c2e"


class Checkpoint(msgspec.Struct, frozen=True):
    """One exact state of an encoder's weights."""

    name: str
    """On the hub, or the full path of a folder."""
    revision: str
    """The hub's commit, or a hash of the folder's files."""

    def __str__(self) -> str:
        return f"{self.name}@{self.revision}"

    @property
    def is_folder(self) -> bool:
        return Path(self.name).is_absolute()

    def converted(self) -> Path:
        """Where the copy that we run is. It is made on first need."""
        folder = _cached(self.name) / xxhash.xxh3_64_hexdigest(self.revision.encode())
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with lock(folder.parent / "lock"):
                if not folder.exists():
                    _convert(self, folder)
        return folder

    def shape(self) -> Shape:
        return Shape.read(self.converted() / SHAPE)


def default_encoder(language: str) -> str:
    return _ENGLISH if language == "en" else _OTHER


def find_checkpoint(encoder: str, pinned: Checkpoint | None = None) -> Checkpoint:
    """A folder, a hub name, or name@revision, fetched if need be.

    A bare name keeps the revision of `pinned` if it is that one's name, or else the revision that
    it first had on this machine.
    """
    name, _, revision = encoder.partition("@")
    if Path(encoder).is_dir():
        folder = Path(encoder).resolve()
        checkpoint = Checkpoint(str(folder), _hash_of(folder))
    elif pinned and pinned.name == name and not revision:
        checkpoint = pinned
    elif Path(encoder).is_absolute():
        raise EncoderError(f"There is no folder {encoder} to read the encoder from.")
    else:
        checkpoint = Checkpoint(name, _commit_of(name, revision))
    checkpoint.converted()
    return checkpoint


def _cached(name: str) -> Path:
    slug = xxhash.xxh3_64_hexdigest(name.encode())
    return cache_dir() / "encoders" / f"{Path(name).name}-{slug}"


def _commit_of(name: str, revision: str) -> str:
    if len(revision) == 40:
        return revision
    noted = _cached(name) / f"commit-{xxhash.xxh3_64_hexdigest(revision.encode())}"
    if not noted.exists():
        import huggingface_hub as hub  # slow to import

        with _fetching(name):
            url = hub.hf_hub_url(name, CONFIG, revision=revision or None)
            commit = hub.get_hf_file_metadata(url).commit_hash
        noted.parent.mkdir(parents=True, exist_ok=True)
        noted.write_text(str(commit), encoding="ascii")
    return noted.read_text(encoding="ascii")


def _hash_of(folder: Path) -> str:
    digest = xxhash.xxh3_128()
    for name in PUBLISHED:
        if not (folder / name).is_file():
            raise EncoderError(
                f"The encoder in {folder} lacks {name}. It needs {', '.join(PUBLISHED)}; weights "
                "in another format are never loaded, since they can run code."
            )
        with (folder / name).open("rb") as file:
            while chunk := file.read(1 << 22):
                digest.update(chunk)
    return digest.hexdigest()


def _convert(checkpoint: Checkpoint, folder: Path) -> None:
    from .conversion import convert  # CTranslate2 is slow to import

    for leftover in folder.parent.glob("tmp*"):  # of a process that was killed
        shutil.rmtree(leftover)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        source, target = Path(checkpoint.name), Path(scratch, "converted")
        if not checkpoint.is_folder:
            source = _download(checkpoint, Path(scratch, "published"), folder.parent.parent)
        elif _hash_of(source) != checkpoint.revision:
            raise EncoderError(
                f"The encoder in {source} has changed since the model was made. Put the old one "
                'back, or run "sensestream rebuild".'
            )
        target.mkdir()
        convert(source, target, checkpoint.name)
        target.rename(folder)


def _download(checkpoint: Checkpoint, scratch: Path, home: Path) -> Path:
    import huggingface_hub as hub

    from .conversion import check_config

    name, revision = checkpoint.name, checkpoint.revision

    def fetch(file: str) -> Path:
        """What other programs have put in the hub's own cache is not fetched again."""
        held = hub.try_to_load_from_cache(name, file, revision=revision)
        if isinstance(held, str):
            return Path(held)
        # With no network this fails at once, where the download would try for half a minute.
        size = hub.get_hf_file_metadata(hub.hf_hub_url(name, file, revision=revision)).size
        if file == WEIGHTS:
            said = f"Fetching the encoder {name} ({(size or 0) / 1e6:,.0f} MB) into {home}, once."
            print(said, file=sys.stderr)
        return Path(hub.hf_hub_download(name, file, revision=revision, local_dir=scratch / "new"))

    scratch.mkdir()
    with _fetching(name):
        for file in PUBLISHED:
            (scratch / file).symlink_to(fetch(file))
            if file == CONFIG:
                check_config(json.loads((scratch / file).read_bytes()), name)
    return scratch


@contextmanager
def _fetching(name: str) -> Iterator[None]:
    from huggingface_hub.utils.logging import get_logger

    logger = get_logger()
    verbosity = logger.level
    logger.setLevel(logging.ERROR)  # it would tell of each retry
    try:
        yield
    except EncoderError:
        raise
    except Exception as error:  # the hub's, the HTTP client's and the disk's share no root
        cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise EncoderError(f"The encoder {name} cannot be fetched ({cause}).") from error
    finally:
        logger.setLevel(verbosity)
