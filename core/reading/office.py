"""PDF, Word and spreadsheet files, each through a library that is slow to import."""

import io
from contextlib import closing

from sensestream.core.errors import InputError
from .fields import with_line_feeds
from .markup import html_paragraphs
from .plain import paragraphs, records
from .records import BadRow, Rows
from .settings import ReadSettings
from .streams import Content
from .tables import read_cells


def read_pdf(content: Content, settings: ReadSettings) -> Rows:
    """A record's line is its page."""
    import pypdfium2

    with content.whole("PDF") as whole, closing(pypdfium2.PdfDocument(whole)) as pdf:
        pages = [page.get_textpage().get_text_bounded() for page in pdf]
    if pages and not any(map(str.strip, pages)):
        raise InputError("It has only pictures of its pages. Run OCR on it first.")
    hyphens = str.maketrans("\x02\ufffe", "--")  # PDFium's marks for one at a line's end
    texts = (
        (number, text)
        for number, page in enumerate(pages, 1)
        for _, text, *_ in paragraphs(page.translate(hyphens).splitlines(), wrapped=True)
    )
    yield from records(texts, settings.unit)


def read_docx(content: Content, settings: ReadSettings) -> Rows:
    import mammoth

    with content.whole("a Word document") as whole:
        source = mammoth.convert_to_html(io.BytesIO(whole.read()), convert_image=lambda _: []).value
    yield from records(enumerate(html_paragraphs(source), 1), settings.unit)


def read_sheets(content: Content, settings: ReadSettings) -> Rows:
    """Each sheet is a table. One of figures alone is passed over."""
    from python_calamine import CalamineWorkbook

    with content.whole("a spreadsheet") as whole:
        book = CalamineWorkbook.from_filelike(whole)
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            rows = [list(map(_as_shown, row)) for row in sheet.to_python(skip_empty_area=False)]
            try:
                yield from read_cells(rows, settings)
            except InputError as error:
                if any(len(cell.split()) > 3 for row in rows[1:] for cell in row):
                    yield BadRow(1, f'Sheet "{name}": {error}')


def _as_shown(cell: object) -> str:
    whole = isinstance(cell, float) and cell.is_integer()
    return f"{cell:.0f}" if whole else with_line_feeds(str(cell))
