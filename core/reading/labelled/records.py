"""Labelled contexts as records: our own, with a `gold` field, and context-eval's table."""

import csv
import re
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from sensestream.core.errors import InputError
from sensestream.core.messages import Context
from sensestream.core.reading.documents import read_contexts
from sensestream.core.reading.fields import (
    FieldSettings,
    Record,
    locate,
    plain_name,
    to_context,
    value_at,
)
from sensestream.core.reading.records import Read, Rejected
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.streams import open_text
from .instances import Graded, Instance, Labelled, item_of
from .keys import graded

_CONTEXT_EVAL = {
    "id": "context_id",
    "word": "target",
    "pos": "target_pos",
    "span": "target_position",
    "text": "context",
}


class _LabelledSettings(ReadSettings):
    """A labelled use must mark its word, so its span, word and pos need not be named."""

    @property
    def picks_target(self) -> bool:
        return True


def read_records(path: Path, settings: ReadSettings, answers_field: str | None) -> Labelled:
    """Contexts in any format that `tag` reads. The sense is in `gold`, or else in `sense`."""
    labelled = Labelled()
    for number, read in enumerate(read_contexts([path], _LabelledSettings(**asdict(settings))), 1):
        if isinstance(read, Rejected):
            labelled.rejected.append(read)
        elif isinstance(read, Read):
            context, record = read.value, read.record
            try:
                if not (context.span or context.word):
                    raise InputError('There is no "span" or "word" to say which word is meant.')
                gold = _senses(record, "gold" if locate(record, "gold") else "sense")
                answer = _senses(record, answers_field) if answers_field else None
            except InputError as error:
                labelled.rejected.append(Rejected(read.source, read.line, str(error)))
                continue
            id = context.id or str(number)
            labelled.instances.append(
                Instance(item_of(context), id, gold, context, read.line, answer)
            )
    return labelled


def _senses(record: Record, path: str) -> Graded:
    """A field that holds one sense or a list of equally good ones."""
    value = value_at(record, locate(record, path))
    listed: list[object] = value if isinstance(value, list) else [value]
    if any(isinstance(sense, dict | list) for sense in listed):
        raise InputError(f'"{path}" must be a sense or a list of senses.')
    names = (_name(sense) for sense in listed if sense is not None)
    return dict.fromkeys(filter(None, names), 1.0)


def _name(sense: object) -> str:
    """A column of whole numbers with a gap in it comes from pandas as floats."""
    return str(int(sense) if isinstance(sense, float) and sense.is_integer() else sense).strip()


def is_context_eval(line: str) -> bool:
    return "gold" in line.lower() and {"gold_sense_ids", *_CONTEXT_EVAL.values()} <= {*_names(line)}


def _names(header: str) -> list[str]:
    return [plain_name(cell.strip().strip('"')) for cell in re.split("[\t;,]", header)]


def read_context_eval(path: Path, encoding: str | None, answers_field: str | None) -> Labelled:
    """The table of github.com/uhh-lt/context-eval, as shipped or as a spreadsheet saves it."""
    labelled, header = Labelled(), ""
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if is_context_eval(line):
                header = line
            elif header and line.strip('\n\t;," '):
                try:
                    row, context = _row(line.rstrip("\n"), header)
                    gold = _listed(row["gold_sense_ids"])
                    answer = _listed(row.get(plain_name(answers_field or "predict_sense_ids"), ""))
                except InputError as error:
                    labelled.rejected.append(Rejected(str(path), number, str(error)))
                    continue
                id = context.id or str(number)
                labelled.instances.append(
                    Instance(item_of(context), id, gold, context, number, answer)
                )
    return labelled


def _row(line: str, header: str) -> tuple[dict[str, str], Context]:
    """As shipped a quote is only a quote. It encloses a cell where the row makes no sense else."""
    names, delimiter = _names(header), max("\t;,", key=header.count)
    readings = line.split(delimiter), next(csv.reader([line], delimiter=delimiter))
    rows = [dict(zip(names, cells, strict=True)) for cells in readings if len(cells) == len(names)]
    if not rows:
        raise InputError(f"The row has {len(readings[1])} cells and the header {len(names)}.")
    with suppress(InputError):
        if _marks_a_word(context := _context(rows[0])):
            return rows[0], context
    return rows[-1], _context(rows[-1])


def _context(row: Record) -> Context:
    record = {ours: row[theirs] for ours, theirs in _CONTEXT_EVAL.items()}
    return to_context(record, FieldSettings())


def _marks_a_word(context: Context) -> bool:
    start, end = context.span or (0, 0)
    word, after = context.text[start:end], context.text[end : end + 1]
    return word[:1].isalnum() and not (after.isalnum() or context.text[start - 1 : start].isalnum())


def _listed(cell: str) -> Graded:
    """context-eval writes -1 where a system gave no answer."""
    return graded(name for name in re.findall(r'[^,\s"]+', cell) if name != "-1")
