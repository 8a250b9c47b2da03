"""The `tag` command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, NamedTuple

import msgspec
import typer

from sensestream.cli.app import Json, command, refuse
from sensestream.cli.output import complain, note, print_json
from sensestream.cli.pipes import as_ready, write
from sensestream.cli.views import show_annotation
from sensestream.core.errors import InputError, UsageError
from sensestream.core.export.inline import inline as with_ids
from sensestream.core.messages import Annotation, Context, Pos
from sensestream.core.reading.fields import Record
from sensestream.core.reading.records import Read, Rejected, RejectedRecord, Skipped
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home
from sensestream.core.tagging.answers import enrich, ensure_id, error_forms, refusal
from sensestream.core.tagging.settings import TagSettings

if TYPE_CHECKING:
    from sensestream.model import Model

Item = Read[Context] | Rejected | Skipped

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
    text: Annotated[str | None, typer.Argument(help="A text to tag.")] = None,
    input: Annotated[
        list[str] | None, typer.Option(help="A file of contexts; - is standard input.")
    ] = None,
    stored: Annotated[
        bool, typer.Option("--stored", help="Tag the store's documents, with no parsing.")
    ] = False,
    word: Annotated[
        str | None, typer.Option(help="Tag only this word, unless a context names its own.")
    ] = None,
    span: Annotated[str | None, typer.Option(help="Tag only the word at START,END.")] = None,
    pos: Annotated[Pos | None, typer.Option(help="The word's part of speech.")] = None,
    inline: Annotated[
        bool, typer.Option("--inline", help="Print the text with senses in place, as bass_2.")
    ] = False,
    json: Json = False,
) -> None:
    """Tag each known noun of a text with its sense. Files are answered in JSON Lines."""
    from sensestream.core.reading.documents import read_contexts
    from sensestream.model import Model

    if (text is not None) + bool(input) + stored != 1:
        raise UsageError("Give tag one of a TEXT, --input FILE or --stored.")
    if span is not None and text is None:
        raise UsageError("--span goes with a TEXT. In a file, give each context its own span.")
    if not input:
        refuse("says how to read files, so it goes with --input", ReadSettings)
    if inline:
        refuse("has no place in --inline, which prints only the text", "--enrich", "--explain")
    model = Model.open(home, settings)
    if stored:
        batches = _stored(home, model, word, pos)
    else:
        items = read_contexts(input, reading) if input else [_typed(text or "", span)]
        batches = (
            _answer(model, own, word, pos) for own in as_ready(items, _size, _BATCH_CHARACTERS)
        )
    rejected = 0
    for answers in batches:
        rejected += sum(answer.failed for answer in answers)
        if inline and json:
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


def _typed(text: str, span: str | None) -> Item:
    from sensestream.core.reading.fields import FieldSettings, to_context

    record = {"text": text, "span": span} if span else {"text": text}
    try:
        return Read(to_context(record, FieldSettings()), "", 1, record)
    except InputError as error:
        raise UsageError(str(error)) from None


def _size(item: Item) -> int:
    return _OVERHEAD + (len(item.value.text) if isinstance(item, Read) else 0)


def _answer(model: "Model", items: list[Item], word: str | None, pos: Pos | None) -> list[Answer]:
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
    if not isinstance(item, RejectedRecord):
        return Answer("", None, Annotation(None, model, {}, [], [], str(item)))
    annotation = refusal(item.record, item.fields, model, str(item))
    annotation.id = annotation.id and item.id_prefix + annotation.id
    return Answer("", item.record, annotation)


def _stored(
    home: Home, model: "Model", word: str | None, pos: Pos | None
) -> Iterator[list[Answer]]:
    from msgspec.structs import asdict

    from sensestream.corpus import Corpus

    for document, annotation in Corpus(home, model).tag_stored(word=word, pos=pos):
        yield [Answer(document.text, asdict(document), annotation)]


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
