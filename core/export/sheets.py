"""CSV in which no cell is a formula and every span still fits its text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sensestream.core.messages import Sense
from sensestream.core.usage.messages import Use

Cell = str | float | None

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_FORMULA = re.compile(r"\s*[-=+@]")


def uses_csv(uses: Iterable[Use]) -> Iterator[str]:
    """The first five columns are what `teach` reads."""
    rows = (
        [
            *(use.text, *use.span, use.word, use.sense, use.label, use.confidence),
            *(use.time.isoformat() if use.time else None, source_of(use), use.document),
        ]
        for use in uses
    )
    return _lines("text start end word sense meaning confidence time source document", rows)


def senses_csv(senses: Iterable[Sense]) -> Iterator[str]:
    rows = (
        [
            *(sense.sense, sense.word, sense.label, sense.is_a, sense.share),
            ", ".join(related.word for related in sense.related),
            ", ".join(sense.clues),
            next((example.text for example in sense.examples), None),
            ", ".join(sense.phrases),
        ]
        for sense in senses
    )
    return _lines("sense word label is_a share related clues example phrases", rows)


def source_of(use: Use) -> str:
    """The document's `meta.source`, or else its id."""
    source = use.meta.get("source")
    return source if isinstance(source, str) and source else use.document


def _lines(header: str, rows: Iterable[Iterable[Cell]]) -> Iterator[str]:
    for row in chain([header.split()], rows):
        line = io.StringIO()
        # Quoted throughout: where a spreadsheet splits at semicolons, one could start a formula.
        writer = csv.writer(line, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_harmless(cell) if isinstance(cell, str) else cell for cell in row)
        yield line.getvalue()


def _harmless(cell: str) -> str:
    """Our reader takes the apostrophe off again, so one that the text starts with must differ."""
    cell = _CONTROLS.sub(" ", cell)
    if cell.startswith("'") and _FORMULA.match(cell, 1):
        return "’" + cell[1:]
    return "'" + cell if _FORMULA.match(cell) else cell
