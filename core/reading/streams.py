"""From a file's bytes to its text: decompressed, taken out of archives, and decoded."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any, TextIO, TypeAlias

from charset_normalizer.utils import identify_sig_or_bom

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT
from .sources import File, Source, find_files, is_hidden

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_RECORD = 8 * MAX_TEXT
"""Characters in a record with its markup and escapes. It bounds the memory that reading takes."""
TOO_LONG = f"The record is too long: a text may have {MAX_TEXT:,} characters."

DAMAGE = (
    OSError,
    EOFError,
    UnicodeError,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    zstd.ZstdError,
)
"""What reading a broken file raises."""

_HEAD = 1 << 20
_LONG_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}  # as in big dumps
_UNDECODED = re.compile("[\udc80-\udcff]")
_ENCODING_FIX = (
    "If the file is not UTF-8, name its encoding: --encoding cp1252 for Western European Windows."
)

Bytes: TypeAlias = "io.BufferedReader[Any]"


class _Tap(io.RawIOBase):
    """Any binary stream as a raw one, which reports what is read and leaves its source open."""

    def __init__(self, source: Any, on_bytes: Callable[[int], None] | None) -> None:
        self._source = source
        self._on_bytes = on_bytes
        # A pipe's lines are answered as they come, so never wait for a full buffer of them.
        self._read = source.read1 if isinstance(source, io.BufferedReader) else source.read

    def readinto(self, buffer: Any) -> int:
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        if self._on_bytes:
            self._on_bytes(len(data))
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return isinstance(self._source, io.FileIO | io.BufferedReader) and _seeks(self._source)

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._source.seek(offset, whence))


def _seeks(source: IO[bytes] | io.FileIO) -> bool:
    try:
        return source.seekable()
    except AttributeError:  # a member of a streamed tar file
        return False


_COMPRESSIONS: dict[bytes, Callable[[Bytes], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": partial(zstd.open, options=_LONG_WINDOW),
}


@contextmanager
def open_bytes(file: File, on_bytes: Callable[[int], None] | None = None) -> Iterator[Bytes]:
    """The decompressed content. Its first bytes tell the compression, whatever the name says."""
    with file.open() as raw, ExitStack() as stack:
        stream = io.BufferedReader(_Tap(raw, on_bytes), _HEAD)
        head = stream.peek()
        for magic, decompress in _COMPRESSIONS.items():
            if re.match(magic, head):
                unpacked = stack.enter_context(decompress(stream))
                stream = io.BufferedReader(_Tap(unpacked, None), _HEAD)
        yield stream


@contextmanager
def seekable(stream: Bytes) -> Iterator[IO[bytes]]:
    """For formats that are read from their end: a pipe or a download is copied to disk first."""
    if stream.seekable():
        yield stream
    else:
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


def is_archive(stream: Bytes) -> bool:
    head = stream.peek()
    return head[:4] in (b"PK\x03\x04", b"PK\x05\x06") or head[257:263] in (b"ustar\0", b"ustar ")


def members(archive: File, stream: Bytes) -> Iterator[File]:
    """The files in a zip or tar archive. Read each before asking for the next."""

    def member(name: str, open: Callable[[], Any]) -> File:
        path = PurePosixPath(name.encode(errors="backslashreplace").decode())
        return File(f"{archive.name}/{path}", open, None, path.name, chosen=False)

    if stream.peek()[:4] in (b"PK\x03\x04", b"PK\x05\x06"):
        with seekable(stream) as whole, zipfile.ZipFile(whole) as zipped:
            for info in zipped.infolist():
                if not info.is_dir() and not is_hidden(info.filename):
                    yield member(info.filename, partial(_unzip, zipped, info))
    else:
        with tarfile.open(fileobj=stream, mode="r|") as tar:
            for entry in tar:
                if entry.isfile() and not is_hidden(entry.name):
                    yield member(entry.name, partial(tar.extractfile, entry))


def _unzip(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(info.filename)
    except RuntimeError as error:  # a password, or a compression that Python lacks
        raise InputError(f"It cannot be unpacked: {error}.") from None


def _encoding(stream: Bytes, named: str | None) -> str:
    """A guess could garble the text in silence."""
    return named or identify_sig_or_bom(stream.peek())[0] or "utf-8"


def preview_text(stream: Bytes, encoding: str | None) -> str:
    """How the text starts. It reads nothing from the stream."""
    return stream.peek()[: 1 << 16].decode(_encoding(stream, encoding), "replace").lstrip("\ufeff")


def decode_text(stream: Bytes, encoding: str | None, errors: str, newline: str | None) -> TextIO:
    encoding = _encoding(stream, encoding)
    marked = stream.peek()[:8].decode(encoding, "replace").startswith("\ufeff")
    text = io.TextIOWrapper(stream, encoding, errors, newline)
    text.read(marked)
    return text


def lines(text: TextIO) -> Iterator[str]:
    """Each line with its end. Of one longer than MAX_RECORD, only enough to show that it is."""
    while line := text.readline(MAX_RECORD + 1):
        yield line
        while len(line) > MAX_RECORD and line[-1] not in "\r\n":
            line = text.readline(MAX_RECORD + 1)


def fault(record: str) -> str | None:
    """Why a part of a file cannot be a record, whatever its format."""
    if len(record) > MAX_RECORD:
        return TOO_LONG
    if not record.isascii() and (found := _UNDECODED.search(record)):
        byte = ord(found[0]) - 0xDC00
        return f"The byte 0x{byte:X} does not fit the encoding. {_ENCODING_FIX}"
    return None


def explain_damage(error: Exception) -> str:
    """One of `DAMAGE`, or an InputError, as a reason for the user."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, UnicodeError):
        return f"Some of it does not fit the encoding. {_ENCODING_FIX}"
    if isinstance(error, OSError) and error.strerror:
        return f"It cannot be read: {error.strerror}."
    return f"It is damaged or cut short: {error}."


@contextmanager
def open_text(path: Source, encoding: str | None = None) -> Iterator[TextIO]:
    """Open one file, URL or `-` as text: decompressed, decoded, and with `\\n` for line ends.

    A missing or damaged file raises InputError, also while it is being read.
    """
    found = list(islice(find_files([path]), 2))
    if len(found) != 1 or not isinstance(file := found[0], File):
        raise InputError(f'"{path}" is not one readable file.')
    try:
        with open_bytes(file) as stream:
            yield decode_text(stream, encoding, "strict", newline=None)
    except DAMAGE as error:
        raise InputError(f"{file.name}: {explain_damage(error)}") from None
