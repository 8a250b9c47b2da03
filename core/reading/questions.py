"""Contexts for a caller that answers every record, and so needs the rejected ones' fields too."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sensestream.core.messages import Context
from sensestream.core.reading.documents import _has_id, _Reader
from sensestream.core.reading.fields import FieldSettings, Record, to_context
from sensestream.core.reading.records import BadRow, Read, Rejected, Row, Skipped
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.sources import File, Source, find_files


@dataclass(frozen=True, slots=True)
class RejectedRecord(Rejected):
    """A record that was read whole, and is no context."""

    record: Record
    fields: FieldSettings
    id_prefix: str


class _Questions(_Reader[Context]):
    def _record(self, file: File, row: Row | BadRow) -> Read[Context] | Rejected:
        item = super()._record(file, row)
        if isinstance(item, Read) or isinstance(row, BadRow) or not isinstance(row.record, dict):
            return item
        prefix = self.settings.id_prefix if _has_id(row) else ""
        return RejectedRecord(item.source, item.line, item.reason, row.record, row.fields, prefix)


def read_questions(
    sources: Iterable[Source], settings: ReadSettings
) -> Iterator[Read[Context] | Rejected | Skipped]:
    """Like `read_contexts`, with a RejectedRecord wherever there was a record."""
    return _Questions(to_context, settings, None).read(find_files(sources, ()))
