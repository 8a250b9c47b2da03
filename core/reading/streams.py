"""From a file's bytes to its text: decompressed, taken out of archives, and decoded."""

import io
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import IO, Any, TextIO

from charset_normalizer.utils import identify_sig_or_bom
from xopen import xopen

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT
from .records import BadRow
from .sources import File, Source, UnreadableError, explained, find_files, is_hidden

OnBytes = Callable[[int], None]

MAX_RECORD = 8 * MAX_TEXT
"""Characters in a record with its markup and escapes. It bounds the memory that reading takes."""
TOO_LONG = f"The record is too long: a text may have {MAX_TEXT:,} characters."
_MISFIT = (
    "does not fit the encoding. "
    "If the file is not UTF-8, name its encoding: --encoding cp1252 for Western European Windows."
)
_UNDECODED = re.compile("[\udc80-\udcff]")
_DAMAGED = "It is damaged or cut short"


class _Tap(io.RawIOBase):
    """Any binary stream as a raw one, which reports what is read and leaves its source open."""

    def __init__(self, source: Any, on_bytes: OnBytes | None) -> None:
        self._source, self._on_bytes = source, on_bytes
        # A pipe's lines are answered as they come, so never wait for a full buffer of them.
        self._read = source.read1 if isinstance(source, io.BufferedReader) else source.read

    def readinto(self, buffer: Any) -> int:
        with explained(_DAMAGED):
            data = self._read(len(buffer))
        buffer[: len(data)] = data
        if self._on_bytes:
            self._on_bytes(len(data))
        return len(data)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return isinstance(self._source, io.FileIO) and self._source.seekable()

    def seek(self, offset: int, whence: int = 0) -> int:
        return int(self._source.seek(offset, whence))


class Content(io.BufferedReader):
    """A file's bytes, and the ways to read them. A guessed encoding could garble the text."""

    def __init__(self, source: Any, encoding: str | None, on_bytes: OnBytes | None = None) -> None:
        super().__init__(_Tap(source, on_bytes), 1 << 20)
        self.encoding = encoding or identify_sig_or_bom(self.peek())[0] or "utf-8"

    def preview(self) -> str:
        """How the text starts. It reads nothing from the stream."""
        return self.peek()[: 1 << 16].decode(self.encoding, "replace").lstrip("\ufeff")

    def text(self, errors: str = "surrogateescape", newline: str | None = None) -> TextIO:
        """By default, bytes that do not fit the encoding are left for `fault` to find."""
        marked = self.peek()[:8].decode(self.encoding, "replace").startswith("\ufeff")
        text = io.TextIOWrapper(self, self.encoding, errors, newline)
        text.read(marked)
        return text

    @contextmanager
    def whole(self, kind: str) -> Iterator[IO[bytes]]:
        """For a library that reads from the end: a pipe or a download is copied to disk first."""
        with explained(f"It cannot be read as {kind}"), ExitStack() as stack:
            file: IO[bytes] = self
            if not self.seekable():
                shutil.copyfileobj(self, file := stack.enter_context(tempfile.TemporaryFile()))
            file.seek(0)
            yield file


@contextmanager
def open_bytes(
    file: File, encoding: str | None = None, on_bytes: OnBytes | None = None
) -> Iterator[Content]:
    """The decompressed content. Its first bytes tell the compression, whatever the name says."""
    with explained("It cannot be read"):
        opened = file.open()
    with opened as raw:
        packed = Content(raw, encoding, on_bytes)
        pzstd = packed.peek()[1:4] == b"\x2a\x4d\x18"  # it starts with a frame that xopen misses
        with xopen(packed, "rb", threads=0, format="zst" if pzstd else None) as unpacked:
            try:
                yield packed if unpacked is packed else Content(unpacked, encoding)
            except UnicodeError:
                raise UnreadableError(f"Some of it {_MISFIT}") from None


def members(archive: File, content: Content) -> Iterator[File]:
    """The files in a zip or tar archive. Read each before asking for the next."""
    for name, open in _entries(content):
        if not is_hidden(name):
            path = PurePosixPath(name.encode(errors="backslashreplace").decode())
            yield File(f"{archive.name}/{path}", open, None, path.name, chosen=False)


def _entries(content: Content) -> Iterator[tuple[str, Callable[[], Any]]]:
    if content.peek().startswith((b"PK\x03\x04", b"PK\x05\x06")):
        with content.whole("a zip archive") as whole, zipfile.ZipFile(whole) as zipped:
            names = [info.filename for info in zipped.infolist() if not info.is_dir()]
            yield from ((name, partial(zipped.open, name)) for name in names)
    else:
        with explained(_DAMAGED), tarfile.open(fileobj=content, mode="r|") as tar:
            yield from ((own.name, partial(tar.extractfile, own)) for own in tar if own.isfile())


def lines(text: TextIO) -> Iterator[str]:
    """Each line with its end. Of one longer than MAX_RECORD, only enough to show that it is."""
    while line := text.readline(MAX_RECORD + 1):
        yield line
        while len(line) > MAX_RECORD and line[-1] not in "\r\n":
            line = text.readline(MAX_RECORD + 1)


def blocks(text: TextIO, parted: Callable[[str, str], bool]) -> Iterator[tuple[int, str]]:
    """The text, cut between any two lines that are `parted`: each piece's first line, and as much
    of it as `lines` gives of a line. Blank pieces are left out."""
    start, before, kept = 1, "", io.StringIO()
    for number, line in enumerate(chain(lines(text), [""]), 1):
        if not line or parted(before, line):
            if (block := kept.getvalue()).strip():
                yield start, block
            start, kept = number, io.StringIO()
        if kept.tell() <= MAX_RECORD:
            kept.write(line)
        before = line


def fault(line: int, record: str) -> BadRow | None:
    """Why the part of a file that starts at this line cannot be a record, whatever its format."""
    if len(record) > MAX_RECORD:
        return BadRow(line, TOO_LONG)
    if not record.isascii() and (found := _UNDECODED.search(record)):
        reason = f"The byte 0x{ord(found[0]) - 0xDC00:X} {_MISFIT}"
        return BadRow(line + record.count("\n", 0, found.start()), reason)
    return None


@contextmanager
def open_text(path: Source, encoding: str | None = None) -> Iterator[TextIO]:
    """Open one file, URL or `-` as text: decompressed, decoded, and with `\\n` for line ends.

    A missing or damaged file raises InputError, also while it is being read.
    """
    found = list(islice(find_files([path]), 2))
    if len(found) != 1 or not isinstance(file := found[0], File):
        raise InputError(f'"{path}" is not one readable file.')
    try:
        with open_bytes(file, encoding) as content:
            yield content.text("strict")
    except UnreadableError as error:
        raise InputError(f"{file.name}: {error}") from None
