"""The routes of the JSON API. Their docstrings are its reference."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated, Any, Literal

import msgspec
from fastapi import FastAPI, HTTPException, Query, Request

from sensestream.core.errors import InputError
from sensestream.core.messages import (
    Annotation,
    Context,
    EventKind,
    Neighbour,
    Pos,
    Sense,
    SenseEvent,
    Status,
)
from sensestream.core.reading.fields import FieldSettings, to_context
from sensestream.core.reading.lenient_json import JsonError, load_json
from sensestream.core.store.store import Store
from sensestream.core.tagging.answers import enrich as enriched
from sensestream.core.tagging.answers import ensure_id, error_forms, refusal
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.usage.events import strongest
from sensestream.core.usage.messages import Concordance, History, Order
from sensestream.corpus import Corpus
from .guard import read_body
from .replies import JsonReply, Schemas
from .service import MOST, Responder, Service, WordPage
from .words import Entry, complete, entry

_LONGEST = 500
_FIELDS = FieldSettings()

WordQuery = Annotated[
    str, Query(max_length=_LONGEST, description="Such as bass, bank.v or a phrase.")
]
WordOrSense = Annotated[
    str, Query(max_length=_LONGEST, description="A word, or a sense's id: bass%232 for bass#2.")
]
PosQuery = Annotated[
    Pos | None, Query(description="Its part of speech. By default, the likeliest.")
]
Top = Annotated[int, Query(ge=1, le=MOST, description=f"How many; at most {MOST:,}.")]
Skip = Annotated[int, Query(ge=0, le=10**9, description="How many to skip.")]
Time = Annotated[
    str | None, Query(max_length=_LONGEST, description="Such as 2025, 2025-03-01, or 30d (ago).")
]


def add_routes(app: FastAPI, schemas: Schemas, service: Service, max_request: int) -> None:
    _add_tagging(app, schemas, service, max_request)
    _add_words(app, schemas, service)
    _add_store(app, schemas, service)


async def _reply_from(threads: Executor, work: Callable[[], Any]) -> JsonReply:
    return await asyncio.wrap_future(threads.submit(lambda: JsonReply(work())))


def _answer(body: bytes, responder: Responder, settings: TagSettings) -> JsonReply:
    def refuse(record: Any, error: str) -> JsonReply:
        """The failure is an answer too, and keeps the context that was wrong."""
        annotation = refusal(record, _FIELDS, responder.inventory.notice.model, error)
        forms = error_forms(annotation, record if settings.enrich else None)
        return JsonReply(msgspec.Raw(next(forms)), 400)

    try:
        sent = load_json(body)
    except JsonError as error:
        if error.content is None:
            raise
        return refuse(error.content, str(error))
    several = isinstance(sent, list)
    records, contexts = sent if several else [sent], []
    for index, record in enumerate(records):
        try:
            contexts.append(to_context(record, _FIELDS))
        except InputError as error:
            return refuse(record, f"At index {index}: " * several + str(error))
        if settings.enrich:
            ensure_id(contexts[-1])
    answers: list[Any] = responder.tag(contexts, settings)
    if settings.enrich:
        answers = list(map(enriched, records, answers))
    return JsonReply(answers if several else answers[0])


def _add_tagging(app: FastAPI, schemas: Schemas, service: Service, max_request: int) -> None:
    thread, usual = ThreadPoolExecutor(1, "tag"), service.settings

    @app.post("/api/tag", **schemas.route(Annotation | list[Annotation], Context | list[Context]))
    async def tag(
        request: Request,
        explain: Annotated[bool, Query(description="Add the clues.")] = usual.explain,
        min_confidence: Annotated[
            float, Query(ge=0, le=1, description="Give no sense below it.")
        ] = usual.min_confidence,
        enrich: Annotated[
            bool, Query(description="Answer with the record that was sent, with its senses added.")
        ] = usual.enrich,
    ) -> JsonReply:
        """Tag a context, or each of a list. Spans count code points."""
        body = await read_body(request, max_request)
        settings = replace(usual, explain=explain, min_confidence=min_confidence, enrich=enrich)
        return await asyncio.wrap_future(thread.submit(_answer, body, service.responder, settings))


def _add_words(app: FastAPI, schemas: Schemas, service: Service) -> None:
    # A look-up takes a few milliseconds at most, so those that are async spare a thread's cost.
    @app.get("/api/senses", **schemas.route(list[Sense]))
    async def senses(word: WordOrSense, pos: PosQuery = None) -> JsonReply:
        """A word's senses, commonest first. A 404 says why it has none."""
        return JsonReply(service.responder.inventory.senses(word, pos))

    @app.get("/api/similar", **schemas.route(list[Neighbour]))
    async def similar(word: WordQuery, pos: PosQuery = None, top: Top = 20) -> JsonReply:
        """A word's nearest neighbours in the thesaurus."""
        return JsonReply(service.responder.inventory.similar(word, top, pos))

    @app.get("/api/word", **schemas.route(WordPage))
    async def word(word: WordQuery, pos: PosQuery = None) -> JsonReply:
        """A word's senses and its ego network, laid out. With no senses, a note says why."""
        return JsonReply(service.responder.page(word, pos))

    @app.get("/api/words", **schemas.route(list[Entry]))
    async def words(
        prefix: Annotated[str, Query(max_length=_LONGEST, description="How they start.")],
        top: Top = 10,
    ) -> JsonReply:
        """Completions: the words with senses first, and the commonest first."""
        return JsonReply(complete(service.responder.inventory, prefix, top))

    @app.get("/api/ambiguous", **schemas.route(list[Entry]))
    def ambiguous(top: Top = 20) -> JsonReply:
        """The common words whose uses are the most divided, among senses that are far apart."""
        responder = service.responder
        return JsonReply([entry(responder.inventory, row) for row in responder.ambiguous[:top]])


def _add_store(app: FastAPI, schemas: Schemas, service: Service) -> None:
    threads = ThreadPoolExecutor(4, "store")  # few: each holds a batch of documents

    def corpus() -> Corpus:
        if not Store.exists(service.home.dir):
            raise HTTPException(404, "This server has a model and no store, which holds the text.")
        return service.responder.corpus

    @app.get("/api/uses", **schemas.route(Concordance))
    async def uses(
        word: WordOrSense,
        pos: PosQuery = None,
        since: Time = None,
        until: Time = None,
        sort: Order = "newest",
        sample: Annotated[
            int | None, Query(ge=1, le=10**9, description="Draw so many uses at random.")
        ] = None,
        seed: Annotated[int, Query(ge=0, description="For another sample.")] = 0,
        top: Top = 50,
        offset: Skip = 0,
    ) -> JsonReply:
        """A page of the concordance, also for a word too rare to have senses."""
        asked = word, since, until, sort, sample, top, offset
        return await _reply_from(threads, lambda: corpus().uses(*asked, pos=pos, seed=seed))

    @app.get("/api/history", **schemas.route(History))
    async def history(
        word: WordOrSense,
        pos: PosQuery = None,
        period: Annotated[
            str | None, Query(max_length=_LONGEST, description="Such as week, month, year or 10d.")
        ] = None,
    ) -> JsonReply:
        """Each sense's share of a word's uses, period by period."""
        return await _reply_from(threads, lambda: corpus().history(word, period, pos=pos))

    @app.get("/api/changes", **schemas.route(list[SenseEvent]))
    def changes(
        word: Annotated[
            str | None, Query(max_length=_LONGEST, description="Only this word's or sense's.")
        ] = None,
        kind: EventKind | None = None,
        since: Time = None,
        began: Annotated[
            str | None, Query(max_length=_LONGEST, description="A range of the documents' dates.")
        ] = None,
        sort: Literal["newest", "strongest"] = "newest",
        top: Top = 100,
        offset: Skip = 0,
    ) -> JsonReply:
        """Events, newest or strongest first."""
        events = service.responder.corpus.changes(since, word, kind=kind or (), began=began)
        ordered = events[::-1] if sort == "newest" else strongest(events, None)
        return JsonReply(ordered[offset:][:top])

    @app.get("/api/status", **schemas.route(Status))
    def status() -> JsonReply:
        """What the store holds, and the model in use."""
        return JsonReply(service.status())
