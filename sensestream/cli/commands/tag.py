"""The `tag` command."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import msgspec
import typer

import sensestream
from sensestream.cli.app import Json, command, option, refuse
from sensestream.cli.output import complain, note, print_json
from sensestream.cli.pipes import as_ready, write
from sensestream.cli.views import show_annotation
from sensestream.core.errors import InputError, UsageError
from sensestream.core.export.inline import inline as with_ids
from sensestream.core.export.sheets import mentions_csv
from sensestream.core.messages import Annotation, Context, Pos
from sensestream.core.reading.fields import FieldSettings, Record, to_context
from sensestream.core.reading.records import Item, Read, Rejected
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.answers import enrich, ensure_id, error_forms, refusal
from sensestream.core.tagging.settings import TagSettings

_BATCH_CHARACTERS, _OVERHEAD = 200_000, 100


class Answer(NamedTuple):
    """A context that was rejected has an annotation with an `error`, and may have no record."""

    text: str
    record: Record | None
    annotation: Annotation

    @property
    def failed(self) -> bool:
        return self.annotation.error is not msgspec.UNSET


@command("Tag")
def tag(
    home: Home,
    settings: TagSettings,
    reading: ReadSettings,
    text: str | None = typer.Argument(None, help="A text to tag."),
    input: list[str] | None = option(None, "A file of contexts; - is standard input."),
    stored: bool = option(False, "Tag the store's documents, with no parsing.", "--stored"),
    word: str | None = option(None, "Tag only this word, unless a context names its own."),
    span: str | None = option(None, "Tag only the word at START,END."),
    pos: Pos | None = option(None, "The word's part of speech."),
    inline: bool = option(False, "Print the text with senses in place, as bass_2.", "--inline"),
    csv: bool = option(False, "Print a row for each mention.", "--csv"),
    json: Json = False,
) -> None:
    """Tag each known noun of a text with its sense. Files are answered in JSON Lines."""
    from sensestream.core.reading.documents import read_contexts

    if (text is not None) + bool(input) + stored != 1:
        raise UsageError("Give tag one of a TEXT, --input FILE or --stored.")
    if span is not None and text is None:
        raise UsageError("--span goes with a TEXT. In a file, give each context its own span.")
    if not input:
        refuse("says how to read files, so it goes with --input", ReadSettings)
    if inline:
        refuse("has no place in --inline, which prints only the text", "--enrich", "--explain")
    if csv:
        refuse("does not go with --csv", "--inline", "--json", "--enrich", "--explain")
    model = sensestream.Model.open(home, settings)
    if stored:
        batches = _stored(home, model, word, pos)
    else:
        items = read_contexts(input, reading) if input else [_typed(text or "", span)]
        ready = as_ready(items, _size, _BATCH_CHARACTERS)
        batches = (_answer(model, own, word, pos) for own in ready)
    rejected = 0
    for number, answers in enumerate(batches):
        rejected += sum(answer.failed for answer in answers)
        if csv:
            rows = mentions_csv((answer.text, answer.annotation) for answer in answers)
            write(islice(rows, bool(number), None))  # the header once
        elif inline and json:
            print_json(_inlined(answer) for answer in answers)
        elif inline:
            write(" ".join(with_ids(a.text, a.annotation).splitlines()) + "\n" for a in answers)
        elif settings.enrich or json or text is None:
            print_json(_as_json(answer, enriched=settings.enrich) for answer in answers)
        else:
            show_annotation(answers[0].text, answers[0].annotation)
    if rejected:
        complain(f"{rejected:,} rejected; the rest were tagged.")
        raise typer.Exit(1)


def _typed(text: str, span: str | None) -> Item[Context]:
    record = {"text": text, "span": span} if span else {"text": text}
    try:
        return Read(to_context(record, FieldSettings()), "", 1, record)
    except InputError as error:
        raise UsageError(str(error)) from None


def _size(item: Item[Context]) -> int:
    return _OVERHEAD + (len(item.value.text) if isinstance(item, Read) else 0)


def _answer(
    model: "sensestream.Model", items: list[Item[Context]], word: str | None, pos: Pos | None
) -> list[Answer]:
    """A rejected context is answered too, so that the output keeps step with the input."""
    contexts = [item.value for item in items if isinstance(item, Read)]
    for context in contexts:
        context.word, context.pos = context.word or word, context.pos or pos
        ensure_id(context)
    annotations, answers = model.tag_stream(contexts), []
    for item in items:
        if isinstance(item, Read):
            answers.append(Answer(item.value.text, item.record, next(annotations)))
            continue
        note(str(item), "yellow")
        if isinstance(item, Rejected):
            answers.append(_refused(item, model.number))
    return answers


def _refused(item: Rejected, model: int) -> Answer:
    if item.row is None:
        return Answer("", None, Annotation(None, model, {}, [], [], str(item)))
    annotation = refusal(item.row.record, item.row.fields, model, str(item))
    annotation.id = annotation.id and item.id_prefix + annotation.id
    return Answer("", item.row.record, annotation)


def _stored(
    home: Home, model: "sensestream.Model", word: str | None, pos: Pos | None
) -> Iterator[list[Answer]]:
    for document, annotation in sensestream.Corpus(home, model).tag_stored(word=word, pos=pos):
        yield [Answer(document.text, msgspec.structs.asdict(document), annotation)]


def _as_json(answer: Answer, *, enriched: bool) -> object:
    record = answer.record if enriched else None
    if answer.failed:
        return msgspec.Raw(next(error_forms(answer.annotation, record)))
    return answer.annotation if record is None else enrich(record, answer.annotation)


def _inlined(answer: Answer) -> object:
    text, _, annotation = answer
    if answer.failed:
        return _as_json(answer, enriched=False)
    return {"id": annotation.id, "text": with_ids(text, annotation), "meta": annotation.meta}
