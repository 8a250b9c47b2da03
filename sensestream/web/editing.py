"""The routes by which the explorer's own pages change senses. Each publishes a model."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated, Any, TypeVar

import msgspec
from fastapi import FastAPI, HTTPException, Request

from sensestream.core.errors import InputError
from sensestream.core.logs import log
from sensestream.core.messages import Context, Span
from sensestream.core.pipeline.teach import Outcome, revise
from sensestream.core.teaching.revisions import from_corrections
from sensestream.core.text.words import Word
from sensestream.corpus import Corpus
from sensestream.teaching import merge_senses, name_senses, unteach
from .guard import is_from_own_page, read_body
from .replies import JsonReply, reply_from
from .service import Service
from .settings import ServeSettings

T = TypeVar("T")
Name = Annotated[str, msgspec.Meta(min_length=1, max_length=500)]

_DRAWN, _KEPT = 10, 5
"""Of each induced sense, so many uses are drawn, and the surest of them kept as examples.
More would keep the senses no better, and would outvote the corrections."""


class Naming(msgspec.Struct):
    sense: Name
    name: Name


class Merging(msgspec.Struct):
    senses: list[Name]
    """They keep the first one's id."""


class Correction(msgspec.Struct):
    """A line of the concordance, with the id of the right sense or a new sense's name."""

    document: str
    text: str
    span: Span
    sense: Name


class Teaching(msgspec.Struct):
    word: Name
    corrections: Annotated[list[Correction], msgspec.Meta(min_length=1)]


class Withdrawal(msgspec.Struct):
    word: Name


def add_editing(app: FastAPI, service: Service, settings: ServeSettings) -> None:
    thread, home = ThreadPoolExecutor(1, "edit"), service.home

    def add(name: str, shape: type[T], change: Callable[[T], list[Outcome]]) -> None:
        def publish(body: bytes) -> Outcome:
            (outcome,) = change(_decode(body, shape))
            log.info(f'Published model {outcome.model}, after "{name}" in the explorer.')
            service.refresh()  # so that the page's next request sees it
            return outcome

        @app.post(f"/api/edit/{name}", include_in_schema=False)
        async def edit(request: Request) -> JsonReply:
            if not settings.edit:
                raise HTTPException(403, "This server only reads. Start it with --edit.")
            if not is_from_own_page(request):
                raise HTTPException(403, "Only the explorer's own pages may change senses.")
            body = await read_body(request, settings.max_request)
            return await reply_from(thread, partial(publish, body))

    add("name", Naming, lambda sent: name_senses({sent.sense: sent.name}, dir=home))
    add("merge", Merging, lambda sent: merge_senses(sent.senses, dir=home))
    add("teach", Teaching, lambda sent: _teach(service.responder.corpus, sent))
    add("withdraw", Withdrawal, lambda sent: unteach(sent.word, dir=home))


def _decode(body: bytes, shape: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"The change cannot be read: {error}.") from None


def _teach(corpus: Corpus, sent: Teaching) -> list[Outcome]:
    word = str(Word.parse(sent.word))
    lines = {(own.text, own.span): own for own in (*_examples(corpus, word), *sent.corrections)}
    examples = [(Context(own.text, own.document, own.span), own.sense) for own in lines.values()]
    return revise(corpus.home, partial(from_corrections, word, examples))


def _examples(corpus: Corpus, word: str) -> list[Correction]:
    """A lesson replaces all of a word's induced senses, so a first one needs examples of each."""
    inventory = corpus.model.inventory
    if inventory.row(word) in inventory.taught:
        return []
    return [
        Correction(use.document, use.text, use.span, sense.sense)
        for sense in inventory.senses_of(word)
        for use in corpus.uses(sense.sense, sort="confidence", sample=_DRAWN, limit=_KEPT).uses
        or sense.examples
    ]
