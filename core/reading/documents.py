"""The one reader of input: files in any format to documents or contexts, in bounded memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Document
from .fields import FieldSettings, Record, has_id, to_context, to_document
from .formats import NotText, check_name, find_format, read_rows
from .records import BadRow, Item, Rejected, Row, Skipped
from .records import Read as Read
from .settings import ReadSettings
from .sources import File, Files, Source, find_files
from .streams import OnBytes, members, open_bytes

T = TypeVar("T", Document, Context)

_DEFAULTS = ReadSettings()
_DEEPEST_ARCHIVE = 3


def read_documents(
    sources: Iterable[Source],
    settings: ReadSettings = _DEFAULTS,
    *,
    on_bytes: OnBytes | None = None,
    ignore: Iterable[Source] = (),
) -> Iterator[Item[Document]]:
    """Read files, folders, globs, URLs and `-`. Only a missing source raises, and at once.

    `on_bytes` is told of each piece that is read, `total_bytes(sources)` in all. Folders in
    `ignore`, such as the store's own, are not entered.
    """
    return _FileReader(to_document, settings).read(find_files(sources, ignore), on_bytes)


def read_contexts(
    sources: Iterable[Source],
    settings: ReadSettings = _DEFAULTS,
    *,
    on_bytes: OnBytes | None = None,
    ignore: Iterable[Source] = (),
) -> Iterator[Item[Context]]:
    """Like `read_documents`, but plain text is a context a line unless `unit` says otherwise."""
    return _FileReader(to_context, settings).read(find_files(sources, ignore), on_bytes)


@dataclass
class _Meter:
    """Reports no more than a file's size, though parts of it be read twice."""

    left: float
    report: OnBytes | None

    def __call__(self, count: int) -> None:
        count = int(min(count, self.left))
        self.left -= count
        if count and self.report:
            self.report(count)


@dataclass
class _FileReader(Generic[T]):
    convert: Callable[[Record, FieldSettings], T]
    settings: ReadSettings

    def read(self, files: Files, on_bytes: OnBytes | None, depth: int = 0) -> Iterator[Item[T]]:
        for file in files:
            if isinstance(file, File):
                meter = _Meter(math.inf if file.size is None else file.size, on_bytes)
                yield from self._file(file, meter, depth)
                meter(file.size or 0)  # what was never read
            else:
                yield file

    def _file(self, file: File, meter: OnBytes, depth: int) -> Iterator[Item[T]]:
        line, settings = 0, self.settings
        try:
            check_name(file, settings)
            with open_bytes(file, settings.encoding, meter) as content:
                if (format := find_format(file, content, settings)) == "archive":
                    if depth == _DEEPEST_ARCHIVE:
                        raise InputError("It is an archive within too many others. Unpack it.")
                    yield from self.read(members(file, content), None, depth + 1)
                    return
                contexts = self.convert is to_context
                for row in read_rows(file, content, format, settings, contexts=contexts):
                    line = row.line
                    yield self._record(file, row)
            if not line:
                yield Skipped(file.name, "it has no text")
        except InputError as error:
            if isinstance(error, NotText) and not file.chosen:
                yield Skipped(file.name, error.kind)
            else:
                progress = f" The last record that was read is at line {line}." if line else ""
                yield Rejected(file.name, None, f"{error}{progress}")

    def _record(self, file: File, row: Row | BadRow) -> Read[T] | Rejected:
        if isinstance(row, BadRow):
            return Rejected(file.name, row.line, row.reason)
        whole = row if isinstance(row.record, dict) else None  # JSON may hold anything
        prefixed = self.settings.id_prefix and whole and has_id(row.record, row.fields)
        prefix = self.settings.id_prefix if prefixed else ""
        try:
            value = self.convert(row.record, row.fields)
        except InputError as error:
            return Rejected(file.name, row.line, str(error), whole, prefix)
        if row.part is not None:
            if file.base:  # what comes through a pipe is known by its text
                value.id = file.name + row.part
        elif prefix:
            value.id = f"{prefix}{value.id}"
        recut = row.recut if file.base else None
        return Read(value, file.name, row.line, row.record, row.parse, recut)
