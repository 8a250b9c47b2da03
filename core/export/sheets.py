"""CSV in which no cell is a formula and every span still fits its text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from sensestream.core.messages import Annotation, Sense
from sensestream.core.usage.messages import History, Use

Cell = str | float | None

_MARGIN = 80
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


def histories_csv(histories: Iterable[History]) -> Iterator[str]:
    """A row for each sense in each period."""
    rows = (
        [
            *(history.word, name.sense, name.label, period.name, period.start.isoformat()),
            *(count.count, count.share, count.per_million, period.tokens, int(period.estimated)),
        ]
        for history in histories
        for period in history.periods
        for name, count in zip(history.senses, period.senses, strict=True)
    )
    return _lines("word sense label period start count share per_million tokens estimated", rows)


def mentions_csv(answers: Iterable[tuple[str, Annotation]]) -> Iterator[str]:
    """A row for each mention in these texts. One that has none, or an error, gets a row too."""

    def rows() -> Iterator[list[Cell]]:
        for text, annotation in answers:
            for mention in annotation.mentions:
                start, end = mention.span
                around = (
                    text[max(start - _MARGIN, 0) : start],
                    text[start:end],
                    text[end : end + _MARGIN],
                )
                found = mention.word, mention.sense, mention.label, mention.confidence
                yield [annotation.id, start, end, *around, *found, mention.reason]
            if not annotation.mentions:
                yield [annotation.id, *[None] * 9, annotation.error or "no known word"]

    return _lines("id start end left written right word sense meaning confidence reason", rows())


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
