"""What the readers of each format hand over, and what callers get in the end."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Document
from .fields import FieldSettings, Record, document_id

T = TypeVar("T", covariant=True)


class Token(NamedTuple):
    """A word that came already parsed. The words of a contraction (`zum`) may share one span."""

    start: int
    end: int
    lemma: str
    upos: str
    xpos: str
    head: int
    """An index into the document's tokens. A sentence's root is its own head."""
    label: str


class Row(NamedTuple):
    """A record as its format gives it, and which of its fields are which."""

    line: int
    record: Record
    fields: FieldSettings = FieldSettings()
    part: str | None = None
    """Set when the record is known by its file's name, with this after it."""
    parse: list[Token] | None = None
    recut: Sequence[str] | None = None
    """In a file that `unit` cuts: texts that another unit would make of this part of it."""


@dataclass
class BadRow(Exception):
    line: int
    reason: str


Rows = Iterator[Row | BadRow]


@dataclass(frozen=True, slots=True)
class Read(Generic[T]):
    """A document or context, and where it came from."""

    value: T
    source: str
    """The file's absolute name, the same however it was typed."""
    line: int
    """Where the record starts, from 1. In Parquet, its row."""
    record: Record
    """All the record's fields. A CSV file's are named in lower case, and None where empty."""
    parse: list[Token] | None = None
    recut: Sequence[str] | None = None
    """See `Row.recut`. None where no other `unit` could have given it another id."""

    def other_ids(self) -> Iterator[str]:
        """The ids that this part of the file would have been learnt under with another `unit`."""
        for text in self.recut or ():
            with suppress(InputError):
                yield document_id(text)
        if self.recut is not None:
            yield self.source


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record that cannot be used or, with no `line`, a file or the rest of one."""

    source: str
    line: int | None
    reason: str
    row: Row | None = field(default=None, repr=False, compare=False)
    """The record if it was read whole, for a caller that answers every record."""
    id_prefix: str = field(default="", repr=False)

    def __str__(self) -> str:
        place = f"{self.source}, line {self.line}" if self.line else self.source
        return f"{place}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Skipped:
    """A file that holds nothing for us. It is no failure."""

    source: str
    reason: str

    def __str__(self) -> str:
        return f"Skipped {self.source}: {self.reason}."


Item: TypeAlias = Read[T] | Rejected | Skipped
"""What a reader yields."""


@dataclass
class Summary:
    """A tally of what a reader has yielded."""

    read: int = 0
    undated: int = 0
    rejected: int = 0
    skipped: int = 0
    earliest: datetime | None = None
    latest: datetime | None = None

    def add(self, item: Item[Document | Context]) -> None:
        if isinstance(item, Rejected):
            self.rejected += 1
        elif isinstance(item, Skipped):
            self.skipped += 1
        else:
            self.read += 1
            if isinstance(item.value, Document) and (time := item.value.time):
                self.earliest = min(self.earliest or time, time)
                self.latest = max(self.latest or time, time)
            else:
                self.undated += isinstance(item.value, Document)

    def __str__(self) -> str:
        parts = [f"{self.read:,} read"]
        if self.earliest and self.latest:
            days = dict.fromkeys(str(time.date()) for time in (self.earliest, self.latest))
            parts.append(f"dated {' to '.join(days)}")
        counts = {"undated": self.undated, "rejected": self.rejected, "skipped": self.skipped}
        return ", ".join(parts + [f"{count:,} {name}" for name, count in counts.items() if count])
