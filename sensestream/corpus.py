"""The stored text, read through a model, from Python."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Self, get_args

import numpy as np

from sensestream.core.errors import UnknownWordError, UsageError
from sensestream.core.messages import Annotation, Context, Document, EventKind, Pos, SenseEvent
from sensestream.core.progress import SILENT, Progress
from sensestream.core.settings import DEFAULT_DIR, Home, Location
from sensestream.core.store.store import Store
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.usage.comparison import rank_changes
from sensestream.core.usage.concordance import Concordancer
from sensestream.core.usage.counting import count_uses
from sensestream.core.usage.events import Selection, read_events, strongest
from sensestream.core.usage.history import history
from sensestream.core.usage.messages import (
    Candidate,
    Concordance,
    Excerpt,
    History,
    Order,
    Trend,
    UseCount,
)
from sensestream.core.usage.periods import USUAL_PERIODS
from sensestream.core.usage.sides import by_field, by_time
from sensestream.core.usage.subject import Subject, find_subject
from sensestream.core.usage.time_ranges import Moment, TimeRange
from sensestream.core.usage.timeline import Timeline, View
from sensestream.core.usage.trend import trend
from sensestream.model import Model


class Corpus:
    """Thread-safe. Each call sees the store as it then is; none parses anything.

    A time is a datetime, or text such as "2025", "2025-03-01" or "30d" (ago). Keep one Corpus
    for many calls: it remembers the documents' times and lengths.
    """

    def __init__(self, home: Location | Home, model: Model) -> None:
        self.home, self.model = Home.of(home), model
        self._store: Store | None = None
        self._timeline: Timeline | None = None
        self._dating = threading.Lock()

    @classmethod
    def open(cls, dir: Location | Home = DEFAULT_DIR, settings: TagSettings | None = None) -> Self:
        """The store in `dir`, with the model that `Model.open` gives."""
        return cls(dir, Model.open(dir, settings))

    def uses(
        self,
        word: str,
        since: Moment = None,
        until: Moment = None,
        sort: Order = "newest",
        sample: int | None = None,
        limit: int | None = 50,
        offset: int = 0,
        *,
        pos: Pos | None = None,
        seed: int = 0,
    ) -> Concordance:
        """The uses of a word, phrase or sense id; or of a random `sample` of so many of them."""
        if sort not in get_args(Order):
            raise UsageError(f'--sort is "{sort}"; choose among {", ".join(get_args(Order))}.')
        if min(limit or 0, offset, seed, 0 if sample is None else sample - 1) < 0:
            raise UsageError("A limit, offset or seed must be 0 or more, and a sample 1 or more.")
        with self._about(word, pos, since, until) as (view, subject):
            page = Concordancer(view, subject, sort).page(offset, limit, sample, seed)
        # Of a phrase, the store knows only the last word until its documents are read.
        if page.total == 0 and not (subject.is_single or subject.senses or since or until):
            raise UnknownWordError(f'The store has no such use of "{subject.word}".')
        return page

    def count(
        self, word: str, since: Moment = None, until: Moment = None, *, pos: Pos | None = None
    ) -> UseCount:
        """How many `uses` there are. For a sense of a common word it is an estimate."""
        with self._about(word, pos, since, until) as (view, subject):
            return count_uses(view, subject)

    def text(self, document: str, start: int = 0, end: int | None = None) -> Excerpt | None:
        """A stored document's text, or a part of it. None if the store has no such document."""
        with self._open().read() as snapshot:
            head = snapshot.head(document)
            if not (version := snapshot.document(head.number) if head else None):
                return None
            text = version.text
        start = min(max(start, 0), len(text))
        return Excerpt(document, text[start:end], start, len(text))

    def history(
        self,
        word: str,
        period: str | None = None,
        *,
        pos: Pos | None = None,
        periods: int = USUAL_PERIODS,
    ) -> History:
        """Each sense's uses by hour, day, week, month, quarter, year, decade, or such as "10d".

        By default, by the finest of them that makes about so many `periods` or fewer.
        """
        self.model.senses(word, pos=pos)  # says why, if it has none
        with self._about(word, pos) as (view, subject):
            return history(view, subject, period, periods)

    def trend(self, word: str, *, pos: Pos | None = None) -> Trend:
        """A word's share of all documents over time, or a sense's share of its word's uses."""
        with self._about(word, pos) as (view, subject):
            return trend(view, subject)

    def changes(
        self,
        since: Moment = None,
        word: str | None = None,
        *,
        kind: EventKind | Collection[EventKind] = (),
        watch: Collection[str] = (),
        began: str | None = None,
        top: int | None = None,
    ) -> list[SenseEvent]:
        """The events that rebuilds have raised, oldest first; or the `top` strongest.

        `word` may be a sense id. A `watch`ed word stands for its phrases too. `since` goes by when
        an event was raised, and `began`, such as "2020..2023", by the documents' dates.
        """
        words, kinds = [*watch, word or ""], [kind] if isinstance(kind, str) else kind
        wanted = Selection.parse(words, kinds, since, began, with_phrases=bool(watch))
        events = read_events(self.home, self.model.inventory, wanted)
        return events if top is None else strongest(events, top)

    def compare(
        self,
        before: str,
        after: str,
        *,
        field: str | None = None,
        word: str | None = None,
        limit: int | None = 20,
        earliest: bool = True,
        progress: Progress = SILENT,
    ) -> list[Candidate]:
        """The senses whose shares differ most between two time ranges: "2020..2024", "2025..".

        With a `field` of `meta`, they are two of its values instead.
        It reads all their documents. Finding each candidate's `earliest` use reads its word's.
        """
        inventory, row = self.model.inventory, None
        if word is not None:
            row = inventory.row(inventory.senses(word)[0].word)
        with self._reading(long=True) as view:
            typed = before, after
            sides = (
                by_field(view.snapshot, field, typed) if field else by_time(view.timeline, typed)
            )
            ranked = rank_changes(view, sides, row, progress)
            for candidate in ranked[:limit]:
                candidate.phrases = inventory.senses(candidate.sense)[0].phrases
            for candidate in ranked[:limit] if earliest else ():
                subject = find_subject(view, candidate.sense, None)
                compared = subject.among(np.isin(subject.documents, np.concatenate(sides)))
                oldest = Concordancer(view, compared, "oldest")
                candidate.earliest = oldest.first_sure_use()
        return ranked[:limit]

    def tag_stored(
        self, *, word: str | None = None, pos: Pos | None = None
    ) -> Iterator[tuple[Document, Annotation]]:
        """Every stored document with its senses, or only `word`'s, in the order of arrival."""
        with self._open().snapshot() as snapshot:
            for batch in snapshot.batches():
                documents = [Document(v.text, v.id, v.time, v.meta) for v in batch.versions]
                contexts = [Context(d.text, d.id, None, word, pos, d.meta) for d in documents]
                annotations = self.model.tag_parsed(batch.passages, contexts)
                yield from zip(documents, annotations, strict=True)

    def _open(self) -> Store:
        self._store = Store.open(self.home.dir)  # held, or LMDB would be opened for every call
        return self._store

    @contextmanager
    def _about(
        self, word: str, pos: Pos | None, since: Moment = None, until: Moment = None
    ) -> Iterator[tuple[View, Subject]]:
        time_range = TimeRange.between(since, until)
        with self._reading() as view:
            subject = find_subject(view, word, pos)
            yield view, subject.among(view.timeline.within(subject.documents, time_range))

    @contextmanager
    def _reading(self, *, long: bool = False) -> Iterator[View]:
        store = self._open()
        with store.snapshot() if long else store.read() as snapshot:
            with self._dating:
                if self._timeline is None or self._timeline.totals != snapshot.totals:
                    self._timeline = Timeline(snapshot, self._timeline)
                timeline = self._timeline
            yield View(snapshot, timeline, self.model.inventory, self.model.weigh)
