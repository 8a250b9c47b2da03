"""From a message's bytes to a document or a context, or to the reason why not."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from sensestream.core.errors import InputError, SenseStreamError
from sensestream.core.logs import error_text
from sensestream.core.reading.fields import FieldSettings, salvage
from sensestream.core.reading.lenient_json import JsonError, load_json
from sensestream.core.reading.times import AmbiguousTimeError
from sensestream.workers.kafka.letters import Reason, Unusable
from sensestream.workers.kafka.records import OWN_SHAPE, KafkaRecord

T = TypeVar("T")
R = TypeVar("R")
Convert = Callable[[Any, FieldSettings], T]

_OUR_FIELDS = FieldSettings()


class UnusableContent(Unusable):
    """The message is JSON, so an answer can keep what it held."""

    def __init__(self, reason: Reason, error: str, content: Any, fields: FieldSettings) -> None:
        super().__init__(reason, error, salvage(content, fields)[0])
        self.content = content


def fields_of(record: KafkaRecord, configured: FieldSettings) -> FieldSettings:
    return _OUR_FIELDS if OWN_SHAPE in record.headers else configured


def decode_record(record: KafkaRecord, convert: Convert[T], fields: FieldSettings) -> tuple[T, Any]:
    """The message converted, and as it was. Raises Unusable."""
    fields = fields_of(record, fields)
    try:
        content = load_json(record.value or b"")
    except JsonError as error:
        if error.content is None:
            raise Unusable(error.fault, str(error)) from None
        raise UnusableContent(error.fault, str(error), error.content, fields) from None
    try:
        return _convert(content, convert, fields), content
    except InputError as error:
        raise UnusableContent("invalid", str(error), content, fields) from None
    except Exception as error:
        raise UnusableContent("failed", error_text(error), content, fields) from None


def _convert(content: Any, convert: Convert[T], fields: FieldSettings) -> T:
    try:
        return convert(content, fields)
    except AmbiguousTimeError:
        if not fields.picks_time:
            raise
    # Unlike a file's record, a message has a timestamp to be dated by, and no one at hand to ask.
    return convert(content, replace(fields, time_field=""))


def isolating_failures(
    work: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]
) -> list[R | Unusable]:
    """Do a batch. If that raises, find the items to blame by halving it, and do the rest."""
    try:
        return list(work(items)) if items else []
    except Exception as error:
        if isinstance(error, SenseStreamError | OSError) and not isinstance(error, InputError):
            raise  # the worker's trouble, not the message's
        if len(items) == 1:
            return [Unusable("failed", error_text(error))]
    half = len(items) // 2
    return isolating_failures(work, items[:half]) + isolating_failures(work, items[half:])
