"""PDF, Word and spreadsheet files, each through a library that is slow to import."""

import csv
import io
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

from sensestream.core.errors import InputError
from .fields import FieldSettings
from .markup import html_paragraphs
from .plain import paragraphs, records
from .records import Rows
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
    pages = enumerate((text.translate(hyphens).splitlines() for text in texts), 1)
    yield from records(paragraphs((page, line) for page, lines in pages for line in lines), unit)


def read_docx(stream: Bytes, unit: Unit) -> Rows:
    import mammoth

    with _opened(stream, "a Word document") as whole:
        source = mammoth.convert_to_html(io.BytesIO(whole.read()), convert_image=lambda _: []).value
    yield from records(enumerate(html_paragraphs(source), 1), unit)


def read_sheets(stream: Bytes, fields: FieldSettings) -> Rows:
    """Each sheet that holds a table of texts. It is read as the CSV that it would be saved as."""
    from python_calamine import CalamineWorkbook

    refusals = []
    with _opened(stream, "a spreadsheet") as whole:
        book = CalamineWorkbook.from_filelike(whole, load_merged_cells=False)
        for name in book.sheet_names:
            text, row_at = io.StringIO(newline=""), [0]
            for number, row in enumerate(book.get_sheet_by_name(name).to_python(False), 1):
                cells = [_as_shown(cell) for cell in row]
                csv.writer(text, quoting=csv.QUOTE_ALL).writerow(cells)
                row_at += [number] * (1 + sum(cell.count("\n") for cell in cells))
            text.seek(0)
            try:
                for found in read_csv(text, text.getvalue()[: 1 << 16], fields, delimiters=","):
                    yield found._replace(line=row_at[found.line])
            except InputError as error:
                refusals.append(f'Sheet "{name}": {error}')
            else:
                refusals += [""] * (len(row_at) > 1)
    if refusals and all(refusals):
        raise InputError(refusals[0])


def _as_shown(cell: object) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if whole else str(cell).replace("\r\n", "\n").replace("\r", "\n")
