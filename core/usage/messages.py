"""What the stored text says of a word, in the same shapes for the command line, HTTP and Python."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from sensestream.core.messages import EventKind, Example, Prevalence, SenseEvent, Span

Order = Literal["newest", "oldest", "confidence", "doubt", "sense", "left", "right"]
"""`doubt` is the least confident first; `left` and `right` go by the words on that side."""


class Use(Example):
    """One line of a concordance: a sentence of a stored document, with the word at `span`."""

    word: str
    sense: str | None
    label: str | None
    confidence: float | None
    offset: int
    """Where `text` starts in the document."""
    sentence: Span
    """In the document. Of a long one, `text` is only a part."""


class Excerpt(Struct):
    """A part of a stored document's text."""

    document: str
    text: str
    offset: int
    """Where `text` starts in the document."""
    length: int
    """The whole document's."""


class UseCount(Struct):
    """How many uses a concordance has."""

    word: str
    uses: int
    estimated: bool
    """Whether it is scaled up from a sample of the word's documents."""


class Concordance(Struct):
    """A page of uses."""

    word: str
    uses: list[Use]
    more: bool
    """Whether there is a next page."""
    total: int | None
    """The uses on all pages. For a sense or a phrase, null until the last page."""
    senses: int
    """How many the word has. With one, a confidence of 1 says only that."""


class SenseCount(Struct):
    """One sense in one period."""

    sense: str
    share: float | None
    """Null when the period has no use of the word."""
    count: int
    per_million: float


class Period(Struct):
    name: str
    start: datetime
    end: datetime
    tokens: int
    """In all the period's documents."""
    uses: int
    estimated: bool
    """Whether the senses' counts are scaled up from a sample of the word's documents."""
    senses: list[SenseCount]


class SenseName(Struct):
    sense: str
    label: str


class History(Struct):
    """A word's senses over time. With no `periods`, `reason` says why."""

    word: str
    period: str | None
    senses: list[SenseName]
    periods: list[Period]
    left_out: int
    """Documents that are undated, or dated far from all the others."""
    reason: str | None


class Point(Struct):
    """`count` among `total`, in one period."""

    name: str
    start: datetime
    end: datetime
    count: int
    total: int


class Trend(Struct):
    """A word's documents among all documents, or a sense's uses among its word's, over time."""

    word: str
    period: str | None
    points: list[Point]


def took_off(event: SenseEvent) -> datetime | None:
    """By the documents' dates. What changed only in the model has no such time."""
    return event.began or event.since


class NewsPeriod(Struct):
    """How many events of each kind began in one period."""

    name: str
    start: datetime
    end: datetime
    kinds: dict[EventKind, int]


class News(Struct):
    """A page of events, under the names that their senses have today. `labels` has their heirs'.

    `total` and `periods` count the events of all pages, and `kinds` those of the other kinds too.
    """

    events: list[SenseEvent]
    labels: dict[str, str]
    total: int
    more: bool
    kinds: dict[EventKind, int]
    periods: list[NewsPeriod]


class Candidate(Struct):
    """A sense whose share differs between two time ranges."""

    change: Literal["emerged", "faded", "rose", "fell"]
    """`rose` and `fell` are below the threshold of an alert."""
    word: str
    sense: str
    label: str
    p: float
    """By Fisher's exact test on the documents."""
    before: Prevalence
    after: Prevalence
    earliest: Example | None
    phrases: list[str] = []


class Fate(Struct):
    """What became of a retired sense id."""

    sense: str
    word: str
    label: str
    retired_in: int
    """The first model without it."""
    into: list[str]
    """Today's senses that have its uses; none if it faded."""
