"""Tables: CSV and TSV as spreadsheets save them, and Parquet."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TextIO

import msgspec

from sensestream.core.errors import InputError
from .fields import TIME_FIELDS, FieldSettings, Record, listed, plain_name
from .records import BadRow, Row, Rows
from .streams import MAX_RECORD, Bytes, fault, lines, seekable
from .times import is_time

DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 30
_FIGURE = re.compile(r"^[-+\d\s.,:/TZ]+$|^[\w, ]{0,20}\d\d:\d\d[\w :+-]{0,20}$")
_DEFUSED = re.compile(r"'\s*[-=+@]|'[\t\r]")
"""A cell that starts like a formula, with the apostrophe that keeps it text in a spreadsheet."""

Cells = tuple[int, list[str]]


@dataclass(frozen=True, kw_only=True)
class _Columns(FieldSettings):
    """The settings that were `given`, with the columns that we picked filled in."""

    given: FieldSettings

    @property
    def picks_target(self) -> bool:
        return self.given.picks_target

    @property
    def picks_time(self) -> bool:
        return self.given.picks_time


def read_csv(text: TextIO, preview: str, fields: FieldSettings, *, delimiters: str) -> Rows:
    """The columns of a table with no header are named 1, 2, 3 and so on."""
    if not preview.strip():
        return
    delimiter, ((header_line, header), *below) = _find_header(preview, fields, delimiters)
    unnamed = not _names_text(header, fields) and _is_data(header, [cells for _, cells in below])
    header = [str(number + 1) for number in range(len(header))] if unnamed else header
    names = _column_names(header)
    numbered = islice(enumerate(lines(text), 1), header_line - 1, None)
    top = next(numbered)
    # Unless the header has them too, spaces at a cell's start are text, and spans count them.
    spaced = top[1].count(delimiter + " ") >= len(header) - 1 > 0
    rows = _split(chain([top], numbered), delimiter, spaced=spaced, width=len(header))
    records = _records(islice(rows, not unnamed, None), header, names, delimiter)
    for row in _with_fields(names, records, fields, unnamed=unnamed):
        yield _trimmed(row) if isinstance(row, Row) else row


def _trimmed(row: Row) -> Row:
    """Without the spaces that are typed around values by accident. The text keeps its own."""
    texts = [plain_name(name) for name in row.fields.text_field]
    cells = row.record.items()
    return row._replace(
        record={name: cell.strip() if cell and name not in texts else cell for name, cell in cells}
    )


def has_text_column(preview: str, fields: FieldSettings) -> bool:
    """Whether a file whose name tells nothing starts with a table's header."""
    first = re.split(r"[\r\n]", preview, maxsplit=1)[0]
    cells = [cell.strip('" ') for cell in re.split(f"[{DELIMITERS}]", first)]
    short = all(len(cell.split()) <= 3 and not cell.endswith(".") for cell in cells)
    return len(cells) > 1 and short and _names_text(cells, fields)


def _names_text(cells: list[str], fields: FieldSettings) -> bool:
    wanted = {plain_name(name) for name in fields.text_field or ("text",)}
    by_number = all(map(str.isdigit, wanted)) and any(len(cell.split()) > 2 for cell in cells)
    return not by_number and any(plain_name(cell) in wanted for cell in cells)


def _is_data(first: list[str], below: list[list[str]]) -> bool:
    """Whether a first row is like the others: it has a sentence, and figures where they do."""
    if any(plain_name(cell) in (*TIME_FIELDS, "id") for cell in first):
        return False
    if any(len(cell.split()) > 5 and cell.rstrip()[-1] in ".!" for cell in first):
        return True
    columns = zip(first, *(row for row in below if len(row) == len(first)), strict=True)
    figures = [top for top, *rest in columns if rest and all(map(_FIGURE.search, rest))]
    if not all(map(_FIGURE.search, figures)):
        return False
    least = 2 if figures else 4
    return any(len(cell.split()) >= least and cell.strip()[-1] not in "?:" for cell in first)


def _find_header(preview: str, fields: FieldSettings, delimiters: str) -> tuple[str, list[Cells]]:
    """The delimiter, and the first rows from the header on, which may have a title above it.

    The header is the first row as wide as most, or better, one that names the text's column.
    """
    first_lines = list(enumerate(re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", preview)[:200], 1))
    candidates = []
    for delimiter in delimiters:
        split = _split(first_lines, delimiter, spaced=True)
        rows = [row for row in split if not isinstance(row, BadRow)]
        rows = [row for row in rows[:_SAMPLE_ROWS] if not row[1][0].startswith(("sep=", "```"))]
        widths = Counter(_width(cells) for _, cells in rows)
        usual = max(widths, key=lambda width: (widths[width], width), default=0)
        for place, (_, cells) in enumerate(rows):
            width = _width(cells)
            named = _names_text(cells, fields) and (width > 1 or usual == 1 or place == 0)
            if named and place and _follows_header(rows[: place + 1]):
                break
            if named or width >= usual:
                even = sum(len(other) == len(cells) for _, other in rows) / len(rows)
                rank = named, width > 1 and even > 0.5, -place
                candidates.append((rank, delimiter, rows[place:]))
    if not candidates:
        raise InputError("It has no header row.")
    return max(candidates, key=lambda candidate: candidate[0])[1:]


def _follows_header(rows: list[Cells]) -> bool:
    """Whether the last row is data after all, and "text" just one of its values."""
    last_line, last = rows[-1]
    return any(
        last_line - line == distance
        and _width(cells) >= _width(last) > 1
        and all(cell.strip() for cell in cells[1 : _width(last)])
        and not any(re.search(r"^\d|:$", cell.strip()) for cell in cells)
        for distance, (line, cells) in enumerate(reversed(rows[:-1]), 1)
    )


def _width(cells: list[str]) -> int:
    """The number of cells, without the empty ones at the end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def _column_names(header: list[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = plain_name(cell) or "column"
        names[f"{name}_{number}" if name in names or not cell.strip() else name] = None
    return list(names)


def _split(
    numbered: Iterable[tuple[int, str]], delimiter: str, *, spaced: bool, width: int | None = None
) -> Iterator[Cells | BadRow]:
    """The cells of each row that has any. A stray quote costs its own line and no more."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    source = iter(numbered)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        # A limit on second readings keeps a file full of stray quotes from taking square time.
        size, most = 0, 1000 if again else MAX_RECORD
        while size <= MAX_RECORD and len(taken) < most:
            if (item := again.popleft() if again else next(source, None)) is None:
                return
            taken.append(item)
            size += len(item[1])
            yield item[1]

    while True:
        taken.clear()
        try:
            reader = csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced)
            cells = next(reader, None)
        except csv.Error:
            cells = None
        if not taken:
            return
        line, first = taken[0]
        raw = "".join(text for _, text in taken)
        if delimiter == "\t" and cells and len(taken) > 1 and first.count("\t") + 1 == width:
            # Many programs write TSV with no quoting, so that a quote is only a quote.
            cells = None if all(text.count("\t") + 1 == width > 1 for _, text in taken) else cells
        if cells is None:
            again.extendleft(reversed(taken[1:]))
            raw = first
            if delimiter == "\t":
                cells = first.rstrip("\r\n").split("\t")
        if reason := fault(raw):
            yield BadRow(line, reason)
        elif cells is None:
            yield BadRow(line, 'A quote is open or out of place. Within quotes, write one as "".')
        elif _width(cells):
            yield line, cells


def _records(
    rows: Iterable[Cells | BadRow], header: list[str], names: list[str], delimiter: str
) -> Rows:
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        line, cells = row
        if len(names) == 1:
            cells = [delimiter.join(cells)]
        if _width(cells) > len(names):
            yield BadRow(
                line,
                f"The row has {len(cells)} cells and the header {len(names)}. "
                f"Put quotes around a cell that holds {delimiter!r}.",
            )
        elif cells != header and cells != ["```"]:  # files that were joined repeat their header
            values = (_value(cell) for cell in chain(cells, [""] * (len(names) - len(cells))))
            yield Row(line, dict(zip(names, values, strict=False)))


def _value(cell: str) -> str | None:
    if not cell.strip():
        return None
    return cell[1:] if _DEFUSED.match(cell) else cell


def read_parquet(stream: Bytes, fields: FieldSettings) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def rows(table: Any) -> Iterator[dict[str, Any]]:
        # Python's times stop at microseconds.
        schema = pa.schema(
            column.with_type(pa.timestamp("us", column.type.tz))
            if pa.types.is_timestamp(column.type)
            else column
            for column in table.schema_arrow
        )
        for batch in table.iter_batches(batch_size=256, use_threads=False):
            yield from msgspec.to_builtins(
                batch.cast(schema, safe=False).to_pylist(), str_keys=True
            )

    try:
        with seekable(stream) as whole:
            table = pq.ParquetFile(whole, buffer_size=1 << 20, pre_buffer=False)
            numbered = (Row(number, row) for number, row in enumerate(rows(table), 1))
            yield from _with_fields(table.schema_arrow.names, numbered, fields)
    except (pa.ArrowException, ValueError, TypeError, OverflowError) as error:
        raise InputError(f"It cannot be read as Parquet: {error}") from None


def _with_fields(
    names: list[str], rows: Rows, given: FieldSettings, *, unnamed: bool = False
) -> Rows:
    """Settle which columns hold the text and the time, looking at the first rows if need be."""
    columns = {plain_name(name): name for name in names}
    for flag, path in given.named:
        if not {plain_name(path), plain_name(path).split(".")[0]} & columns.keys():
            raise InputError(f'There is no column "{path}" for {flag}, only {listed(names)}.')
    times = [columns[name] for name in TIME_FIELDS if name in columns]
    clear = (given.text_field or "text" in columns) and len(times) < 2 and not unnamed
    first = [] if clear else list(islice(rows, _SAMPLE_ROWS))
    sample = [row.record for row in first if isinstance(row, Row)]
    times = [name for name in times if _may_hold_times(name, sample, given.time_format)] or times
    if unnamed:
        times = [name for name in names if all(_is_date(row[name]) for row in sample)]
    text = given.text_field or (columns.get("text") or _text_column(names, sample, times, unnamed),)
    time = next(iter(times), None) if given.time_field is None else given.time_field
    own = {name: getattr(given, name) for name in FieldSettings.__dataclass_fields__}
    fields = replace(_Columns(**own, given=given), text_field=text, time_field=time)
    for row in chain(first, rows):
        yield row._replace(fields=fields) if isinstance(row, Row) else row


def _may_hold_times(name: str, sample: list[Record], format: str | None) -> bool:
    """False for a column that has values and no date among them, such as one of clock times."""
    cells = [row[name] for row in sample if row[name] is not None]
    return not cells or any(is_time(cell, format) for cell in cells)


def _is_date(cell: str | None) -> bool:
    """A bare number may be a time too, but only its column's name could say so."""
    return bool(cell and re.search(r"\d[-./: ]\w+[-./:, ]+\d", cell) and is_time(cell))


def _text_column(names: list[str], sample: list[Record], times: list[str], unnamed: bool) -> str:
    """The one column that holds sentences; or the longest, where no name could choose one."""

    def words(name: str, most: int) -> float:
        cells = [row[name] for row in sample if isinstance(row[name], str)]
        return sum(len(cell.split(None, most)) for cell in cells) / max(len(cells), 1)

    prose = [name for name in names if name not in times and words(name, 9) >= 3]
    if unnamed and prose:
        return max(prose, key=lambda name: words(name, -1))
    if len(prose) != 1:
        raise InputError(
            f"It is unclear which column holds the text: {listed(names)}. "
            "Name it with --text-field."
        )
    return prose[0]
