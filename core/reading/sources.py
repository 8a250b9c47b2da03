"""From what the user typed (files, folders, globs, URLs, `-`) to the files that it means."""

import glob
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO

import xxhash

from sensestream.core.errors import InputError
from sensestream.core.settings import DEFAULT_DIR
from .records import Rejected, Skipped

Source = str | os.PathLike[str]

STANDARD_INPUT = "<stdin>"
_URL = re.compile(r"[a-zA-Z][\w+.-]+(://|::)")
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class File:
    name: str
    """Absolute and stable, with no password in it."""
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    size: int | None
    base: str = ""
    """The name whose suffixes tell the format. A pipe has none."""
    chosen: bool = True
    """Named by the user, and not just met in a folder or an archive."""


Files = Iterator[File | Skipped | Rejected]


class UnreadableError(InputError):
    """A file cannot be opened or read to its end."""


@contextmanager
def explained(failure: str) -> Iterator[None]:
    """Around a library's call. Each has its own errors, and lets others through."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = error.__cause__ or error
        reason = getattr(cause, "strerror", None) or str(cause)
        reason = "there is no such file" if isinstance(cause, FileNotFoundError) else reason
        reason = re.sub(r"\w+://[^\s'\"]+", lambda found: _public(found[0]), reason)
        raise UnreadableError(f"{failure}: {reason.rstrip('.') or type(cause).__name__}.") from None


def find_files(sources: Iterable[Source], ignore: Iterable[Source] = ()) -> Files:
    """Each file once, in a fixed order. Raises InputError at once if a source does not exist."""
    if isinstance(sources, str | os.PathLike):
        sources = [sources]
    left_out = {Path(folder).resolve() for folder in ignore}
    return _once(chain.from_iterable([_find(os.fspath(source), left_out) for source in sources]))


def total_bytes(sources: Iterable[Source], ignore: Iterable[Source] = ()) -> int | None:
    """What a reader's `on_bytes` calls will add up to, or None if a size is unknown."""
    sizes = [file.size for file in find_files(sources, ignore) if isinstance(file, File)]
    return None if None in sizes else sum(filter(None, sizes))


def is_hidden(path: str) -> bool:
    """Whether a relative path goes through what a file manager would not show."""
    parts = PurePosixPath(path).parts
    return any(part.startswith((".", "__MACOSX")) and part != ".." for part in parts)


def _once(files: Files) -> Files:
    seen = set()
    for file in files:
        name = file.name if isinstance(file, File) else file.source
        if name not in seen:
            seen.add(name)
            yield file


def _find(source: str, left_out: set[Path]) -> Files:
    if source == "-":
        return iter([File(STANDARD_INPUT, lambda: nullcontext(sys.stdin.buffer), None)])
    source = source.removeprefix("file://")
    pattern = os.path.expanduser(source)  # noqa: PTH111 (Path would make "" the current folder)
    if os.path.exists(pattern):  # noqa: PTH110
        return _local(Path(pattern), left_out, chosen=True)
    if _URL.match(source):
        return iter(_remote(source))
    matches = sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207 (it may be absolute)
    if not matches:
        problem = "Nothing matches" if _WILDCARD.search(source) else "There is no file or folder"
        raise InputError(f'{problem} "{source}".')
    return chain.from_iterable(_local(Path(match), left_out, chosen=False) for match in matches)


def _local(path: Path, left_out: set[Path], *, chosen: bool) -> Files:
    """`left_out` grows by each folder that is entered, so that links cannot lead in a circle."""
    real = Path(os.path.realpath(path))
    name = os.fsencode(real).decode(errors="backslashreplace")
    open = partial(io.FileIO, path)
    try:
        if path.is_file():
            yield File(name, open, path.stat().st_size, path.name, chosen)
        elif not path.is_dir():
            yield File(str(path), open, None) if chosen else Skipped(name, "not a regular file")
        elif chosen or not (real in left_out or real.name == DEFAULT_DIR.name):
            left_out.add(real)
            for child in sorted(path.iterdir()):
                if not is_hidden(child.name):
                    yield from _local(child, left_out, chosen=False)
    except OSError as error:
        yield Rejected(name, None, f"It cannot be read: {error.strerror}.")


def _remote(url: str) -> list[File]:
    import fsspec

    with explained(f'"{_public(url)}" cannot be read'):
        system, path = fsspec.core.url_to_fs(url)
        if url.startswith(("http://", "https://")):  # links are no folder, and "?" is no wildcard
            size, base = system.info(path).get("size"), PurePosixPath(path.split("?")[0]).name
            stream = partial(system.open, path, block_size=0)
            return [File(_public(url), stream, size, base or "index")]
        wildcard = _WILDCARD.search(path)
        entries = system.glob(path, detail=True) if wildcard else system.find(path, detail=True)
    root = path[: wildcard.start()].rpartition("/")[0] if wildcard else path
    # A listing's paths lack the host (of SFTP, say) and the outer file of a chained URL.
    scheme, _, place = url.partition("://")
    host = "" if place.lstrip("/").startswith(root.lstrip("/")) else place.partition("/")[0]
    outer = "".join(url.partition("::")[1:])
    files = [
        File(
            _public(f"{scheme}://{host}{name}{outer}"),
            partial(system.open, name),
            entry.get("size"),
            PurePosixPath(name).name,
            chosen=name == path,
        )
        for name, entry in sorted(entries.items())
        if entry["type"] == "file" and not is_hidden(name.removeprefix(root))
    ]
    if not files:
        raise InputError(f'There is no file at "{_public(url)}".')
    return files


def _public(url: str) -> str:
    """A URL that is fit to store and print: a password goes, and a query (a token?) is hashed."""
    address, _, query = re.sub(r"(?<=://)[^/]*@", "", url).partition("?")
    return f"{address}?{xxhash.xxh3_64_hexdigest(query.encode())}" if query else address
