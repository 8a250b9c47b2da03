"""The one reader of input: files in any format to documents or contexts, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from sensestream.core.errors import InputError
from sensestream.core.messages import MAX_TEXT, Context, Document
from .fields import FieldSettings, Record, document_id, locate, to_context, to_document
from .formats import NotText, check_name, is_zipped_document, read_rows
from .records import BadRow, Item, Rejected, RejectedRecord, Row, Skipped
from .records import Read as Read
from .settings import ReadSettings
from .sources import File, Files, Source, find_files
from .streams import DAMAGE, explain_damage, fault, is_archive, members, open_bytes

T = TypeVar("T", Document, Context)
OnBytes = Callable[[int], None]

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
    return _FileReader(to_document, settings, on_bytes).read(find_files(sources, ignore))


def read_contexts(
    sources: Iterable[Source],
    settings: ReadSettings = _DEFAULTS,
    *,
    on_bytes: OnBytes | None = None,
    ignore: Iterable[Source] = (),
) -> Iterator[Item[Context]]:
    """Like `read_documents`, but plain text is a context a line unless `unit` says otherwise."""
    return _FileReader(to_context, settings, on_bytes).read(find_files(sources, ignore))


class _Meter:
    """Reports exactly a file's size, though parts of it be read twice or never."""

    def __init__(self, size: int | None, report: OnBytes | None) -> None:
        self._left = size
        self._report = report

    def __call__(self, count: int) -> None:
        if self._left is not None:
            count = min(count, self._left)
            self._left -= count
        if count and self._report:
            self._report(count)

    def finish(self) -> None:
        self(self._left or 0)


@dataclass
class _FileReader(Generic[T]):
    convert: Callable[[Record, FieldSettings], T]
    settings: ReadSettings
    on_bytes: OnBytes | None

    def read(self, files: Files) -> Iterator[Item[T]]:
        for file in files:
            if isinstance(file, File):
                meter = _Meter(file.size, self.on_bytes)
                yield from self._file(file, meter, depth=0)
                meter.finish()
            else:
                yield file

    def _file(self, file: File, meter: OnBytes | None, depth: int) -> Iterator[Item[T]]:
        line = 0
        try:
            check_name(file, self.settings)
            with open_bytes(file, meter) as stream:
                if is_archive(stream) and not is_zipped_document(file, stream, self.settings):
                    if depth == _DEEPEST_ARCHIVE:
                        raise InputError("It is an archive within too many others. Unpack it.")
                    for member in members(file, stream):
                        yield from self._file(member, None, depth + 1)
                    return
                contexts = self.convert is to_context
                for row in read_rows(file, stream, self.settings, contexts=contexts):
                    line = row.line
                    yield self._record(file, row)
            if not line:
                yield Skipped(file.name, "it has no text")
        except (InputError, *DAMAGE) as error:
            if isinstance(error, NotText) and not file.chosen:
                yield Skipped(file.name, error.kind)
            else:
                progress = f" The last record that was read is at line {line}." if line else ""
                yield Rejected(file.name, None, explain_damage(error) + progress)

    def _record(self, file: File, row: Row | BadRow) -> Read[T] | Rejected:
        if isinstance(row, BadRow):
            return Rejected(file.name, row.line, row.reason)
        try:
            value = self.convert(row.record, row.fields)
        except InputError as error:
            if not isinstance(row.record, dict):
                return Rejected(file.name, row.line, str(error))
            prefix = self.settings.id_prefix if _has_id(row) else ""
            return RejectedRecord(file.name, row.line, str(error), row.record, row.fields, prefix)
        if row.part is not None:
            if file.base:  # what comes through a pipe is known by its text
                value.id = file.name + row.part
        elif self.settings.id_prefix and _has_id(row):
            value.id = f"{self.settings.id_prefix}{value.id}"
        others = _other_ids(file, row) if self.convert is to_document else []
        return Read(value, file.name, row.line, row.record, row.parse, others)


def _has_id(row: Row) -> bool:
    path = row.fields.id_field
    keys = () if path == "" else locate(row.record, path or "id")
    return bool(keys) and row.record[keys[0]] not in (None, "")


def _other_ids(file: File, row: Row) -> list[str]:
    if row.recut is None or not file.base:
        return []
    texts = (text for text in row.recut if text.strip() and len(text) <= MAX_TEXT)
    return [file.name, *(document_id(text) for text in texts if not fault(text))]
