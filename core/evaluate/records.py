"""Labelled contexts as records: our own, with a `gold` field, and context-eval's table."""

import re
from pathlib import Path

from sensestream.core.errors import InputError
from sensestream.core.evaluate.instances import Instance, Labelled, item_of
from sensestream.core.evaluate.keys import graded
from sensestream.core.evaluate.measures import Graded
from sensestream.core.reading.documents import read_contexts
from sensestream.core.reading.fields import FieldSettings, Record, locate, plain_name, to_context
from sensestream.core.reading.records import Read, Rejected
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.streams import open_text

_CONTEXT_EVAL = {
    "id": "context_id",
    "word": "target",
    "pos": "target_pos",
    "span": "target_position",
    "text": "context",
}


def read_records(path: Path, settings: ReadSettings, answers_field: str | None) -> Labelled:
    """Contexts in any format that `tag` reads. The sense is in `gold`, or else in `sense`."""
    labelled = Labelled()
    for number, read in enumerate(read_contexts([path], settings), 1):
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
    keys = locate(record, path)
    value = record if keys else None
    for key in keys:
        value = value[key]  # type: ignore[index]
    listed: list[object] = value if isinstance(value, list) else [value]
    if any(isinstance(sense, dict | list) for sense in listed):
        raise InputError(f'"{path}" must be a sense or a list of senses.')
    names = (
        f"{sense:g}" if isinstance(sense, float) else str(sense).strip()
        for sense in listed
        if sense is not None
    )
    return dict.fromkeys(filter(None, names), 1.0)


def is_context_eval(line: str) -> bool:
    return {*_CONTEXT_EVAL.values(), "gold_sense_ids"} <= set(_names(line))


def _names(header: str) -> list[str]:
    return [plain_name(cell.strip().strip('"')) for cell in header.split("\t")]


def read_context_eval(path: Path, encoding: str | None, answers_field: str | None) -> Labelled:
    """The table of github.com/uhh-lt/context-eval: tabs between columns, and no quoting."""
    labelled, names = Labelled(), list[str]()
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if is_context_eval(line):
                names = _names(line)
            elif names and line.strip():
                try:
                    labelled.instances.append(_row(line, number, names, answers_field))
                except InputError as error:
                    labelled.rejected.append(Rejected(str(path), number, str(error)))
    return labelled


def _row(line: str, number: int, names: list[str], answers_field: str | None) -> Instance:
    cells = line.rstrip("\n").split("\t")
    if len(cells) != len(names):
        raise InputError(f"The row has {len(cells)} cells and the header {len(names)}.")
    row = {name: cell.strip().strip('"') for name, cell in zip(names, cells, strict=True)}
    record = {ours: row[theirs] for ours, theirs in _CONTEXT_EVAL.items()}
    context = to_context(record | {"text": cells[names.index("context")]}, FieldSettings())
    if context.span and _splits_a_word(context.text, *context.span):
        raise InputError(
            f"The position {row['target_position']} starts or ends within a word. "
            "If a spreadsheet put quotes around the context, save it without."
        )

    def senses(column: str) -> Graded:
        # context-eval writes -1 where a system gave no answer.
        return graded(name for name in re.findall(r"[^,\s]+", row.get(column, "")) if name != "-1")

    answer = senses(plain_name(answers_field or "predict_sense_ids"))
    id = context.id or str(number)
    return Instance(item_of(context), id, senses("gold_sense_ids"), context, number, answer)


def _splits_a_word(text: str, start: int, end: int) -> bool:
    """Only a quoted text is in doubt: its quotes may be its own or a spreadsheet's."""
    quoted = text.startswith('"') and text.rstrip().endswith('"')
    return quoted and (not text[start].isalnum() or text[end : end + 1].isalnum())
