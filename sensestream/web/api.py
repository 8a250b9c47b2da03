"""The routes of the JSON API. Their docstrings are its reference."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Annotated, Any, Literal, get_args

import msgspec
from fastapi import FastAPI, HTTPException, Query, Request

from sensestream.core.errors import InputError
from sensestream.core.messages import (
    Annotation,
    Context,
    EventKind,
    Neighbour,
    NewsKind,
    Pos,
    Sense,
    SenseEvent,
    Status,
)
from sensestream.core.reading.fields import FieldSettings, listed, to_context
from sensestream.core.reading.lenient_json import JsonError, load_json
from sensestream.core.store.store import Store
from sensestream.core.tagging.answers import enrich as enriched
from sensestream.core.tagging.answers import ensure_id, error_forms, refusal
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.usage.events import Selection, read_events, require_known, strongest
from sensestream.core.usage.messages import (
    Concordance,
    Excerpt,
    History,
    News,
    Order,
    Trend,
    UseCount,
)
from sensestream.core.usage.news import NewsOrder, news_page
from sensestream.core.usage.periods import USUAL_PERIODS
from sensestream.corpus import Corpus
from .guard import read_body
from .replies import JsonReply, Schemas, reply_from
from .service import MOST, Responder, Service, WordPage
from .settings import ServeSettings
from .words import Entry, complete, entry

_LONGEST, _LONGEST_EXCERPT, _MOST_PERIODS = 500, 1_000_000, 200
_FIELDS, _NEWS = FieldSettings(), get_args(NewsKind)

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
Words = Annotated[
    tuple[str, ...], Query(description="Only this word's or sense's. May be repeated.")
]
Kinds = Annotated[tuple[EventKind, ...], Query(description="May be repeated.")]
Raised = Annotated[
    str | None, Query(max_length=_LONGEST, description="Raised from then on: 2025-03-01, or 1d.")
]
Began = Annotated[
    str | None, Query(max_length=_LONGEST, description="By the documents' dates: 2020..2023.")
]


def add_routes(app: FastAPI, schemas: Schemas, service: Service, settings: ServeSettings) -> None:
    _add_tagging(app, schemas, service, settings.max_request)
    _add_words(app, schemas, service, editable=settings.edit)
    _add_store(app, schemas, service)
    _add_events(app, schemas, service)


def _context(record: Any) -> Context:
    if isinstance(record, dict) and "text" not in record:  # no option here can name another field
        raise InputError(f'There is no field "text". The fields are: {listed(record)}.')
    return to_context(record, _FIELDS)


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
            contexts.append(_context(record))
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


def _add_words(app: FastAPI, schemas: Schemas, service: Service, *, editable: bool) -> None:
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
    def word(word: WordOrSense, pos: PosQuery = None) -> JsonReply:
        """A word's senses and its ego network, laid out. With no senses, a note says why."""
        page = service.responder.page(word, pos)
        page.editable = editable
        return JsonReply(page)

    @app.get("/api/words", **schemas.route(list[Entry]))
    def words(
        prefix: Annotated[str, Query(max_length=_LONGEST, description="How they start.")],
        top: Top = 10,
    ) -> JsonReply:
        """Completions: the word meant, those with senses, the commonest. For a typo, its like."""
        return JsonReply(complete(service.responder.inventory, prefix, top))

    @app.get("/api/ambiguous", **schemas.route(list[Entry]))
    def ambiguous(top: Top = 20) -> JsonReply:
        """The common words whose uses are the most divided, among senses that are far apart."""
        responder = service.responder
        return JsonReply([entry(responder.inventory, row) for row in responder.ambiguous[:top]])


def _add_store(app: FastAPI, schemas: Schemas, service: Service) -> None:
    threads = ThreadPoolExecutor(4, "store")  # few: each holds a batch of documents
    charting = ThreadPoolExecutor(1, "trend")  # a page of charts must hold up no concordance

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
        return await reply_from(threads, lambda: corpus().uses(*asked, pos=pos, seed=seed))

    @app.get("/api/count", **schemas.route(UseCount))
    async def count(
        word: WordOrSense, pos: PosQuery = None, since: Time = None, until: Time = None
    ) -> JsonReply:
        """How many uses the concordance has. For a sense of a common word it is an estimate."""
        return await reply_from(threads, lambda: corpus().count(word, since, until, pos=pos))

    @app.get("/api/text", **schemas.route(Excerpt))
    async def text(
        document: Annotated[str, Query(description="Its id.")],
        offset: Annotated[int, Query(ge=0, le=10**9, description="In code points.")] = 0,
        length: Annotated[int, Query(ge=1, le=_LONGEST_EXCERPT)] = 2000,
    ) -> JsonReply:
        """A part of a stored document, such as the text around a use."""

        def excerpt() -> Excerpt:
            if found := corpus().text(document, offset, offset + length):
                return found
            raise HTTPException(404, f'The store has no document "{document}".')

        return await reply_from(threads, excerpt)

    @app.get("/api/history", **schemas.route(History))
    async def history(
        word: WordOrSense,
        pos: PosQuery = None,
        period: Annotated[
            str | None, Query(max_length=_LONGEST, description="Such as week, month, year or 10d.")
        ] = None,
        periods: Annotated[
            int, Query(ge=4, le=_MOST_PERIODS, description="With no period: about so many at most.")
        ] = USUAL_PERIODS,
    ) -> JsonReply:
        """Each sense's share of a word's uses, period by period."""
        return await reply_from(
            threads, lambda: corpus().history(word, period, pos=pos, periods=periods)
        )

    @app.get("/api/trend", **schemas.route(Trend))
    async def trend(word: WordOrSense, pos: PosQuery = None) -> JsonReply:
        """A word's documents among all, or a sense's uses among its word's, period by period."""
        return await reply_from(charting, lambda: corpus().trend(word, pos=pos))

    @app.get("/api/status", **schemas.route(Status))
    def status() -> JsonReply:
        """What the store holds, and the model in use."""
        return JsonReply(service.status())


def _add_events(app: FastAPI, schemas: Schemas, service: Service) -> None:
    def events_of(corpus: Corpus, wanted: Selection) -> list[SenseEvent]:
        events = read_events(corpus.home, corpus.model.inventory, wanted)
        for word in () if events else wanted.words:
            require_known(corpus.model.inventory, word)
        return events

    @app.get("/api/changes", **schemas.route(list[SenseEvent]))
    def changes(
        word: Words = (),
        kind: Kinds = (),
        since: Raised = None,
        began: Began = None,
        sort: Literal["newest", "strongest"] = "newest",
        top: Top = 100,
        offset: Skip = 0,
    ) -> JsonReply:
        """Events as they were sent to the topic, newest or strongest first."""
        events = events_of(service.responder.corpus, Selection.parse(word, kind, since, began))
        ordered = events[::-1] if sort == "newest" else strongest(events, None)
        return JsonReply(ordered[offset:][:top])

    @app.get("/api/news", **schemas.route(News))
    def news(
        word: Words = (),
        phrases: Annotated[bool, Query(description="Also the phrases that hold a word.")] = False,
        kind: Kinds = _NEWS,
        since: Raised = None,
        began: Began = None,
        sort: NewsOrder = "strongest",
        top: Top = 20,
        offset: Skip = 0,
    ) -> JsonReply:
        """A page of events under today's names, with counts by kind and by when they began."""
        corpus = service.responder.corpus
        events = events_of(corpus, Selection.parse(word, (), since, began, with_phrases=phrases))
        page = slice(offset, offset + top)
        return JsonReply(news_page(events, corpus.model.inventory, kind, sort, page))
