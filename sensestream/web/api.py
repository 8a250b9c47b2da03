"""The routes of the JSON API. Their docstrings are its reference."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated, Any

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
from sensestream.core.tagging.answers import error_forms, identify, refusal
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.usage.events import read_events
from sensestream.core.usage.messages import Concordance, History, Order
from sensestream.corpus import Corpus
from sensestream.web.guard import read_body
from sensestream.web.replies import Json, Schemas
from sensestream.web.service import MOST, Edition, Service, WordPage
from sensestream.web.words import Entry, complete, entry

_LONGEST = 500
_FIELDS = FieldSettings()

Word = Annotated[str, Query(max_length=_LONGEST, description="Such as bass, bank.v or a phrase.")]
WordOrSense = Annotated[
    str, Query(max_length=_LONGEST, description="A word, or a sense's id: bass%232 for bass#2.")
]
Part = Annotated[Pos | None, Query(description="Its part of speech. By default, noun.")]
Top = Annotated[int, Query(ge=1, le=MOST, description=f"How many; at most {MOST:,}.")]
Skip = Annotated[int, Query(ge=0, le=10**9, description="How many to skip.")]
Time = Annotated[
    str | None, Query(max_length=_LONGEST, description="Such as 2025, 2025-03-01, or 30d (ago).")
]


def add_routes(app: FastAPI, schemas: Schemas, service: Service, max_request: int) -> None:
    _add_tagging(app, schemas, service, max_request)
    _add_words(app, schemas, service)
    _add_store(app, schemas, service)


async def _reply_from(threads: Executor, work: Callable[[], Any]) -> Json:
    return await asyncio.wrap_future(threads.submit(lambda: Json(work())))


def _answer(body: bytes, edition: Edition, settings: TagSettings) -> Json:
    def refuse(record: Any, error: str) -> Json:
        """The failure is an answer too, and keeps the context that was wrong."""
        annotation = refusal(record, _FIELDS, edition.inventory.notice.model, error)
        forms = error_forms(annotation, record if settings.enrich else None)
        return Json(msgspec.Raw(next(forms)), 400)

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
            identify(contexts[-1])
    answers: list[Any] = edition.tag(contexts, settings)
    if settings.enrich:
        answers = list(map(enriched, records, answers))
    return Json(answers if several else answers[0])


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
    ) -> Json:
        """Tag a context, or each of a list. Spans count code points."""
        body = await read_body(request, max_request)
        settings = replace(usual, explain=explain, min_confidence=min_confidence, enrich=enrich)
        return await asyncio.wrap_future(thread.submit(_answer, body, service.edition, settings))


def _add_words(app: FastAPI, schemas: Schemas, service: Service) -> None:
    # A look-up takes a few milliseconds at most, so those that are async spare a thread's cost.
    @app.get("/api/senses", **schemas.route(list[Sense]))
    async def senses(word: WordOrSense, pos: Part = None) -> Json:
        """A word's senses, commonest first. A 404 says why it has none."""
        return Json(service.edition.inventory.senses(word, pos))

    @app.get("/api/similar", **schemas.route(list[Neighbour]))
    async def similar(word: Word, pos: Part = None, top: Top = 20) -> Json:
        """A word's nearest neighbours in the thesaurus."""
        return Json(service.edition.inventory.similar(word, top, pos))

    @app.get("/api/word", **schemas.route(WordPage))
    async def word(word: Word, pos: Part = None) -> Json:
        """A word's senses and its ego network, laid out. With no senses, a note says why."""
        return Json(service.edition.page(word, pos))

    @app.get("/api/words", **schemas.route(list[Entry]))
    async def words(
        prefix: Annotated[str, Query(max_length=_LONGEST, description="How they start.")],
        top: Top = 10,
    ) -> Json:
        """Completions: the words with senses first, and the commonest first."""
        return Json(complete(service.edition.inventory, prefix, top))

    @app.get("/api/ambiguous", **schemas.route(list[Entry]))
    def ambiguous(top: Top = 20) -> Json:
        """The common words whose uses are the most divided, among senses that are far apart."""
        edition = service.edition
        return Json([entry(edition.inventory, row) for row in edition.ambiguous[:top]])


def _add_store(app: FastAPI, schemas: Schemas, service: Service) -> None:
    threads = ThreadPoolExecutor(4, "store")  # few: each holds a batch of documents

    def corpus() -> Corpus:
        if not Store.exists(service.home.dir):
            raise HTTPException(404, "This server has a model and no store, which holds the text.")
        return service.edition.corpus

    @app.get("/api/uses", **schemas.route(Concordance))
    async def uses(
        word: WordOrSense,
        pos: Part = None,
        since: Time = None,
        until: Time = None,
        sort: Order = "newest",
        sample: Annotated[
            int | None, Query(ge=1, le=10**9, description="Draw so many uses at random.")
        ] = None,
        seed: Annotated[int, Query(ge=0, description="For another sample.")] = 0,
        top: Top = 50,
        offset: Skip = 0,
    ) -> Json:
        """A page of the concordance, also for a word too rare to have senses."""
        asked = word, since, until, sort, sample, top, offset
        return await _reply_from(threads, lambda: corpus().uses(*asked, pos=pos, seed=seed))

    @app.get("/api/history", **schemas.route(History))
    async def history(
        word: WordOrSense,
        pos: Part = None,
        period: Annotated[
            str | None, Query(max_length=_LONGEST, description="Such as week, month, year or 10d.")
        ] = None,
    ) -> Json:
        """Each sense's share of a word's uses, period by period."""
        return await _reply_from(threads, lambda: corpus().history(word, period, pos=pos))

    @app.get("/api/changes", **schemas.route(list[SenseEvent]))
    def changes(
        word: Annotated[
            str | None, Query(max_length=_LONGEST, description="Only this word's or sense's.")
        ] = None,
        kind: EventKind | None = None,
        since: Time = None,
        top: Top = 100,
        offset: Skip = 0,
    ) -> Json:
        """Sense events, newest first."""
        events = reversed(read_events(service.home, since, word))
        return Json([event for event in events if kind in (None, event.event)][offset:][:top])

    @app.get("/api/status", **schemas.route(Status))
    def status() -> Json:
        """What the store holds, and the model in use."""
        return Json(service.status())
