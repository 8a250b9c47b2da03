"""The `tag` command."""

from collections import deque
from collections.abc import Iterator
from typing import Annotated

import typer

from sensestream.cli.app import Json, command
from sensestream.cli.output import complain, note, print_json
from sensestream.cli.views import show_annotation
from sensestream.core.errors import InputError, UsageError
from sensestream.core.messages import Context, Pos
from sensestream.core.model.enrich import enrich
from sensestream.core.model.settings import TagSettings
from sensestream.core.reading.records import Read, Rejected
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.settings import Home


@command("Tag")
def tag(
    home: Home,
    settings: TagSettings,
    reading: ReadSettings,
    text: Annotated[str | None, typer.Argument(help="A text to tag.")] = None,
    input: Annotated[
        list[str] | None, typer.Option(help="A file of contexts; - is standard input.")
    ] = None,
    word: Annotated[str | None, typer.Option(help="Tag only this word.")] = None,
    span: Annotated[str | None, typer.Option(help="Tag only the word at START,END.")] = None,
    pos: Annotated[Pos | None, typer.Option(help="The word's part of speech.")] = None,
    json: Json = False,
) -> None:
    """Tag each known noun of a text with its sense. Files are answered in JSON Lines."""
    from sensestream.core.reading.documents import read_contexts
    from sensestream.model import Model

    if (text is None) == (not input):
        raise UsageError("Give tag either a TEXT or --input FILE.")
    if span and input:
        raise UsageError("--span goes with a TEXT. In a file, give each context its own span.")
    model = Model.open(home, settings)
    items = read_contexts(input, reading) if input else [_typed(text or "", span)]
    waiting: deque[Read[Context]] = deque()
    rejected = 0

    def contexts() -> Iterator[Context]:
        nonlocal rejected
        for item in items:
            if isinstance(item, Read):
                item.value.word, item.value.pos = item.value.word or word, item.value.pos or pos
                waiting.append(item)
                yield item.value
            else:
                rejected += isinstance(item, Rejected)
                note(str(item), "yellow")

    answers = ((waiting.popleft(), annotation) for annotation in model.tag_stream(contexts()))
    if settings.enrich:
        print_json(enrich(item.record, annotation) for item, annotation in answers)
    elif json or input:
        print_json(annotation for _, annotation in answers)
    else:
        for item, annotation in answers:
            show_annotation(item.value.text, annotation)
    if rejected:
        complain(f"{rejected:,} rejected; the rest were tagged.")
        raise typer.Exit(1)


def _typed(text: str, span: str | None) -> Read[Context]:
    from sensestream.core.reading.fields import FieldSettings, to_context

    record = {"text": text, "span": span} if span else {"text": text}
    try:
        return Read(to_context(record, FieldSettings()), "", 1, record)
    except InputError as error:
        raise UsageError(str(error)) from None
