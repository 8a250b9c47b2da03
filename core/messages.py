"""What users send and receive: the same shapes in files, on topics, over HTTP and in Python."""

from datetime import UTC, datetime
from typing import Any, Literal

import xxhash
from msgspec import UNSET, Struct, UnsetType, field

from .errors import InputError
from .nesting import check_depth

MAX_TEXT = 10_000_000
"""Code points in one document or context: three times War and Peace."""

Pos = Literal["noun", "verb", "adj"]
Span = tuple[int, int]
"""Code points in the text as it was sent, end excluded."""


def _check_text(text: str) -> bytes:
    if len(text) > MAX_TEXT:
        raise InputError(f"The text has {len(text):,} characters; the limit is {MAX_TEXT:,}.")
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise InputError(f"The text has a lone surrogate at {error.start}.") from None


class Document(Struct, omit_defaults=True):
    """A text to learn from. With no id, it is known by a hash of its text. Naive times are UTC."""

    text: str
    id: str = ""
    time: datetime | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        encoded = _check_text(self.text)
        check_depth(self.meta)
        self.id = xxhash.xxh3_128_hexdigest(encoded) if self.id in ("", None) else str(self.id)
        if self.time is not None and not isinstance(self.time, datetime):
            raise InputError(f"The time {self.time!r} is not a datetime.")
        if self.time is not None and self.time.tzinfo is None:
            self.time = self.time.replace(tzinfo=UTC)


class Context(Struct, omit_defaults=True):
    """A text to tag: the word at `span`, every use of `word`, or else every known noun."""

    text: str
    id: str | None = None
    span: Span | None = None
    word: str | None = None
    pos: Pos | None = None
    meta: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_text(self.text)
        check_depth(self.meta)
        if self.span is not None and not 0 <= self.span[0] < self.span[1] <= len(self.text):
            raise InputError(
                f"The span {list(self.span)} is empty or outside the text, "
                f"which has {len(self.text)} characters."
            )


class Score(Struct, gc=False):
    sense: str
    score: float


class Mention(Struct, omit_defaults=True, gc=False):
    """One use of a word. When `sense` is null, `reason` says why."""

    span: Span
    word: str
    sense: str | None
    label: str | None
    confidence: float
    scores: list[Score]
    reason: str | None = None
    clues: list[str] | None = None
    """What decided, when an explanation was asked for."""


class Annotation(Struct, omit_defaults=True):
    """The answer to a context."""

    id: str | None
    model: int
    meta: dict[str, Any]
    senses: list[str]
    mentions: list[Mention]
    error: str | UnsetType = UNSET


class Neighbour(Struct):
    word: str
    score: float


class Example(Struct):
    """A sentence of a stored document. `span` marks the word within this `text`."""

    document: str
    time: datetime | None
    meta: dict[str, Any]
    text: str
    span: Span


class Sense(Struct, omit_defaults=True):
    """One meaning of a word."""

    sense: str
    word: str
    label: str
    share: float
    """Of the word's sampled uses, few from any one document; not of all its stored ones."""
    clues: list[str]
    related: list[Neighbour]
    examples: list[Example]
    is_a: str | None = None
    phrases: list[str] = []
    """Typical ones, such as "river bank"."""
    in_names: bool = False
    """Whether it is the word as a part of names and titles, and no meaning."""
    contextual: bool = False
    """Whether a pretrained encoder tells it from the word's other senses."""


class Prevalence(Struct):
    """How common a sense was in one time range, among the uses that were drawn."""

    share: float
    documents: int
    of_documents: int
    """The documents that use the word in any sense."""


NewsKind = Literal["appeared", "surged", "emerged", "faded"]
"""What changed in the text. The other kinds of event tell what changed in the model."""
EventKind = Literal[NewsKind, "discovered", "split", "merged"]
OF_WORDS = "appeared", "surged"
"""The kinds that are news of a whole word or phrase."""
Nature = Literal["meaning", "phrase", "topic", "name"]


def subject_of(kind: EventKind, word: str, sense: str) -> str:
    """What an event of this kind is about."""
    return word if kind in OF_WORDS else sense


class SenseEvent(Struct, omit_defaults=True):
    """A change in a word or its senses, with its evidence."""

    event: EventKind
    word: str
    sense: str
    label: str
    model: int
    time: datetime
    before: Prevalence
    after: Prevalence
    examples: list[Example]
    into: list[str] | None = None
    """For `split` and `merged`: the senses that now have this one's uses."""
    since: datetime | None = None
    """For news: where `before` ends and `after` starts."""
    until: datetime | None = None
    """For news: where `after` ends."""
    began: datetime | None = None
    """For news: the date that it took off. The first example is from then."""
    score: float | None = None
    """For news: the higher, the more it is worth reading."""
    nature: Nature | None = None
    """What has emerged."""
    phrases: list[str] = []
    """The sense's typical ones."""


class ModelNotice(Struct):
    """Says that a model has been published."""

    model: int
    time: datetime
    method: str
    words: int
    senses: int


class Status(Struct):
    """What the store and the newest model hold."""

    documents: int
    tokens: int
    digest: str
    model: int | None
    words: int
    senses: int
    settings: dict[str, Any]
    """Those that the next rebuild keeps, unless it is given others."""
    contextual: list[str] = []
    """The words whose senses come from the pretrained encoder, commonest first."""
