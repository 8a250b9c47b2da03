"""PDF, Word and spreadsheet files, each through a library that is slow to import."""

import csv
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain
from typing import IO

from sensestream.core.errors import InputError
from .fields import FieldSettings
from .markup import html_paragraphs
from .plain import paragraphs, records
from .records import BadRow, Rows
from .settings import Unit
from .streams import Bytes, seekable
from .tables import read_csv


@contextmanager
def _opened(stream: Bytes, kind: str) -> Iterator[IO[bytes]]:
    with seekable(stream) as whole:
        whole.seek(0)
        try:
            yield whole
        except InputError:
            raise
        except Exception as error:  # each library has its own, and lets others through
            raise InputError(f"It cannot be read as {kind}: {error}") from None


def read_pdf(stream: Bytes, unit: Unit) -> Rows:
    """A record's line is its page."""
    import pypdfium2

    with _opened(stream, "PDF") as whole, closing(pypdfium2.PdfDocument(whole)) as pdf:
        texts = [page.get_textpage().get_text_bounded() for page in pdf]
    if texts and not any(map(str.strip, texts)):
        raise InputError("It has only pictures of its pages. Run OCR on it first.")
    hyphens = str.maketrans("\x02\ufffe", "--")  # PDFium's marks for one at a line's end
    pages = (
        paragraphs(((page, line) for line in text.translate(hyphens).splitlines()), wrapped=True)
        for page, text in enumerate(texts, 1)
    )
    yield from records(chain.from_iterable(pages), unit)


def read_docx(stream: Bytes, unit: Unit) -> Rows:
    import mammoth

    with _opened(stream, "a Word document") as whole:
        source = mammoth.convert_to_html(io.BytesIO(whole.read()), convert_image=lambda _: []).value
    yield from records(enumerate(html_paragraphs(source), 1), unit)


def read_sheets(stream: Bytes, fields: FieldSettings) -> Rows:
    """Each is read as the CSV that it would be saved as. One of figures alone is passed over."""
    from python_calamine import CalamineWorkbook

    with _opened(stream, "a spreadsheet") as whole:
        book = CalamineWorkbook.from_filelike(whole)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = [list(map(_as_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
            text = io.StringIO(newline="")
            csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
            row_at = [n for n, row in enumerate(rows, 1) for _ in "".join(row).split("\n")]
            text.seek(0)
            try:
                for found in read_csv(text, text.getvalue()[: 1 << 16], fields, delimiters=","):
                    yield found._replace(line=row_at[found.line - 1])
            except InputError as error:
                if any(len(cell.split()) > 3 for row in rows[1:] for cell in row):
                    yield BadRow(1, f'Sheet "{name}": {error}')


def _as_shown(cell: object) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if whole else str(cell).replace("\r\n", "\n").replace("\r", "\n")
