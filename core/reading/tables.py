"""Tables: CSV and TSV as spreadsheets save them, and Parquet."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import msgspec

from sensestream.core.errors import InputError
from .fields import TIME_FIELDS, FieldSettings, listed, plain_name
from .records import BadRow, Row, Rows
from .settings import ReadSettings
from .streams import MAX_RECORD, Content, fault, lines
from .times import is_time

_DELIMITERS = ",;\t|"
_SAMPLE_ROWS = 30
_FIGURE = re.compile(r"^[-+\d\s.,:/TZ]+$|^[\w, ]{0,20}\d\d:\d\d[\w :+-]{0,20}$")
_DEFUSED = re.compile(r"'\s*[-=+@]|'[\t\r]")
"""A cell that starts like a formula, with the apostrophe that keeps it text in a spreadsheet."""

Cells = tuple[int, list[str]]
Sample = dict[str, list[Any]]
"""The first values of each column, by its name."""


def read_csv(content: Content, settings: ReadSettings) -> Rows:
    """The delimiter is the one that gives the best header."""
    if not (preview := content.preview()).strip():
        return
    first_lines = list(islice(enumerate(io.StringIO(preview, newline=""), 1), 200))
    headers = {
        delimiter: _find_header(_split(first_lines, delimiter, spaced=True), settings)
        for delimiter in "\t" * (settings.format == "tsv") + _DELIMITERS
    }
    delimiter = max(headers, key=lambda own: headers[own][0])
    if not (top := headers[delimiter][1]):
        raise InputError("It has no header row.")
    above, width = top[0][0] - 1, len(top[0][1])
    # Unless the header has them too, spaces at a cell's start are text, and spans count them.
    spaced = first_lines[above][1].count(delimiter + " ") >= width - 1 > 0
    numbered = islice(enumerate(lines(content.text(newline="")), 1), above, None)
    yield from _read_table(top, _split(numbered, delimiter, spaced=spaced, width=width), settings)


def read_cells(table: list[list[str]], given: FieldSettings) -> Rows:
    """Rows of equal length, as a sheet has them."""
    rows = [(line, cells) for line, cells in enumerate(table, 1) if _width(cells)]
    if top := _find_header(rows, given)[1]:
        yield from _read_table(top, rows[rows.index(top[0]) :], given)


def _read_table(top: list[Cells], rows: Iterable[Cells | BadRow], given: FieldSettings) -> Rows:
    """`top` and `rows` both start at the header. With none, the columns are named 1, 2, 3…"""
    header, *below = (cells for _, cells in top)
    unnamed = not _names_text(header, given) and _is_data(header, below)
    names = [str(n + 1) for n in range(len(header))] if unnamed else _column_names(header)
    rows = islice(rows, not unnamed, None)
    # A pipe's rows are answered as they come, unless the first must show which column is which.
    clear = (given.text_field or "text" in names) and len({*names} & {*TIME_FIELDS}) < 2
    first = [] if clear and not unnamed else list(islice(rows, _SAMPLE_ROWS))
    seen = [row[1] for row in first if not isinstance(row, BadRow)]
    sample = {name: [_value(cells[n]) for cells in seen] for n, name in enumerate(names)}
    fields = _pick_columns(sample, given, unnamed=unnamed)
    is_text = [name in map(plain_name, fields.paths["text"]) for name in names]
    for row in chain(first, rows):
        if isinstance(row, BadRow):
            yield row
        elif unnamed or row[1] != header:  # files that were joined repeat their header
            yield Row(row[0], dict(zip(names, map(_value, row[1], is_text), strict=True)), fields)


def has_text_column(preview: str, fields: FieldSettings) -> bool:
    """Whether a file whose name tells nothing starts with a table's header."""
    first = re.split(r"[\r\n]", preview, maxsplit=1)[0]
    cells = [cell.strip('" ') for cell in re.split(f"[{_DELIMITERS}]", first)]
    short = all(len(cell.split()) <= 3 and not cell.endswith(".") for cell in cells)
    return len(cells) > 1 and short and _names_text(cells, fields)


def _names_text(cells: list[str], fields: FieldSettings) -> bool:
    wanted = {plain_name(name) for name in fields.paths["text"]}
    by_number = all(map(str.isdigit, wanted)) and any(len(cell.split()) > 2 for cell in cells)
    return not by_number and any(plain_name(cell) in wanted for cell in cells)


def _is_data(first: list[str], below: list[list[str]]) -> bool:
    """Whether a first row is like the others: it has a sentence, or figures where they do."""
    if any(plain_name(cell) in (*TIME_FIELDS, "id") for cell in first):
        return False
    if any(len(cell.split()) > 5 and cell.rstrip()[-1] in ".!" for cell in first):
        return True
    columns = zip(first, *(row for row in below if len(row) == len(first)), strict=True)
    figures = [top for top, *rest in columns if rest and all(map(_FIGURE.search, rest))]
    if not all(map(_FIGURE.search, figures)):
        return False
    # A header may number its columns, but is seldom a lone number among names, and never a date.
    lone = len(figures) == 1 and figures[0].isdigit() and not all(map(str.isdigit, first))
    if lone or any(map(_is_date, figures)):
        return True
    least = 2 if figures else 4
    return any(len(cell.split()) >= least and cell.strip()[-1] not in "?:" for cell in first)


def _find_header(
    table: Iterable[Cells | BadRow], fields: FieldSettings
) -> tuple[tuple[int, ...], list[Cells]]:
    """How good the header is, and the first rows from it on, since a title may be above it.

    The header is the first row as wide as most, or better, one that names the text's column.
    """
    rows = [row for row in table if not isinstance(row, BadRow)][:_SAMPLE_ROWS]
    rows = [row for row in rows if not row[1][0].startswith(("sep=", "```"))]
    widths = Counter(_width(cells) for _, cells in rows)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    candidates = []
    for place, (_, cells) in enumerate(rows):
        width = _width(cells)
        named = _names_text(cells, fields) and (width > 1 or usual == 1 or place == 0)
        if named and place and _follows_header(rows[: place + 1]):
            break
        if named or width >= usual:
            even = sum(len(other) == len(cells) for _, other in rows) / len(rows)
            candidates.append(((named, width > 1 and even > 0.5, -place), rows[place:]))
    return max(candidates, default=((), []))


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
        name = plain_name(cell) or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)


def _split(
    numbered: Iterable[tuple[int, str]], delimiter: str, *, spaced: bool, width: int = 0
) -> Iterator[Cells | BadRow]:
    """The cells of each row that has any: `width` of them, if that is known.

    A stray quote costs its own line and no more.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))
    source, again = iter(numbered), deque[tuple[int, str]]()

    def pull() -> tuple[int, str] | None:
        return again.popleft() if again else next(source, None)

    def feed(taken: list[str]) -> Iterator[str]:
        yield taken[0]
        # A limit on second readings keeps a file full of stray quotes from taking square time.
        size, most = len(taken[0]), 1000 if again else MAX_RECORD
        while size <= MAX_RECORD and len(taken) < most and (following := pull()):
            taken.append(following[1])
            size += len(following[1])
            yield following[1]

    for line, first in iter(pull, None):
        row = feed(taken := [first])
        try:
            cells = next(csv.reader(row, delimiter=delimiter, strict=True, skipinitialspace=spaced))
        except csv.Error:
            cells = None
        # Many programs write TSV with no quoting, so that a quote is only a quote.
        unquoted = len(taken) > 1 and all(text.count("\t") + 1 == width > 1 for text in taken)
        if cells is None or (delimiter == "\t" and unquoted):
            again.extendleft(reversed(list(enumerate(taken[1:], line + 1))))
            del taken[1:]
            cells = first.rstrip("\r\n").split("\t") if delimiter == "\t" else None
        if bad := fault(line, "".join(taken)):
            yield bad
        elif cells is None:
            yield BadRow(line, 'A quote is open or out of place. Within quotes, write one as "".')
        elif _width(cells) > width > 1:
            fix = f"Put quotes around a cell that holds {delimiter!r}."
            yield BadRow(line, f"The row has {len(cells)} cells and the header {width}. {fix}")
        elif _width(cells) and cells != ["```"]:
            cells = [delimiter.join(cells)] if width == 1 else cells
            yield line, (cells + [""] * width)[:width] if width else cells


def _value(cell: str, is_text: bool = False) -> str | None:
    """Only the text keeps the spaces around it, which elsewhere are typed by accident."""
    value = cell[1:] if _DEFUSED.match(cell) else cell
    return (value if is_text else value.strip()) if cell.strip() else None


def read_parquet(content: Content, given: FieldSettings) -> Rows:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with content.whole("Parquet") as whole:
        table = pq.ParquetFile(whole, buffer_size=1 << 20, pre_buffer=False)
        schema = pa.schema(  # Python's times stop at microseconds
            column.with_type(pa.timestamp("us", column.type.tz))
            if pa.types.is_timestamp(column.type)
            else column
            for column in table.schema_arrow
        )
        batches = table.iter_batches(batch_size=256, use_threads=False)
        rows = (row for batch in batches for row in batch.cast(schema, safe=False).to_pylist())
        records = (msgspec.to_builtins(row, str_keys=True) for row in rows)
        first = list(islice(records, _SAMPLE_ROWS))
        fields = _pick_columns({name: [row[name] for row in first] for name in schema.names}, given)
        yield from (Row(line, own, fields) for line, own in enumerate(chain(first, records), 1))


def _pick_columns(sample: Sample, given: FieldSettings, *, unnamed: bool = False) -> FieldSettings:
    """Settle which columns hold the text and the time."""
    columns = {plain_name(name): name for name in sample}
    for role, paths in given.named.items():
        for path in map(plain_name, filter(None, paths)):
            if path not in columns and path.split(".")[0] not in columns:
                raise InputError(
                    f'There is no column "{path}" for --{role}-field, only {listed(sample)}.'
                )
    times = [columns[name] for name in TIME_FIELDS if name in columns]
    times = [name for name in times if _may_hold_times(sample[name], given.time_format)] or times
    if unnamed:
        times = [name for name, cells in sample.items() if all(map(_is_date, cells))]
    text = "" if given.text_field else columns.get("text") or _text_column(sample, times, unnamed)
    return given.with_columns(text=text, time=next(iter(times), ""))


def _may_hold_times(cells: list[Any], format: str | None) -> bool:
    """False for a column that has values and no date among them, such as one of clock times."""
    return not any(cells) or any(is_time(cell, format) for cell in cells if cell)


def _is_date(cell: str | None) -> bool:
    """A bare number may be a time too, but only its column's name could say so."""
    return bool(cell and re.search(r"\d[-./: ]\w+[-./:, ]+\d", cell) and is_time(cell))


def _text_column(sample: Sample, times: list[str], unnamed: bool) -> str:
    """The one column that holds sentences; or the longest, where no name could choose one."""

    def words(name: str, most: int) -> float:
        cells = [cell for cell in sample[name] if isinstance(cell, str)]
        return sum(len(cell.split(None, most)) for cell in cells) / max(len(cells), 1)

    prose = [name for name in sample if name not in times and words(name, 9) >= 3]
    if len(prose) == 1 or (unnamed and prose):
        return max(prose, key=lambda name: words(name, -1))
    raise InputError(
        f"It is unclear which column holds the text: {listed(sample)}. Name it with --text-field."
    )
