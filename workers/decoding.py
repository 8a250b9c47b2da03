"""From a message's bytes to a document or a context, or to the reason why not."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from sensestream.core.errors import InputError, SenseStreamError
from sensestream.core.logs import describe
from sensestream.core.reading.fields import FieldSettings, salvage
from sensestream.core.reading.times import AmbiguousTimeError
from sensestream.workers.kafka.letters import Reason, Unusable
from sensestream.workers.kafka.records import OWN_SHAPE, Record

T = TypeVar("T")
R = TypeVar("R")
Convert = Callable[[Any, FieldSettings], T]

_OUR_FIELDS = FieldSettings()
_BOM = b"\xef\xbb\xbf"
_BINARY = (b"\0", b"Obj\x01")
"""How a schema registry's framing and an Avro file begin."""


class UnusableContent(Unusable):
    """The message is JSON, so an answer can keep what it held."""

    def __init__(self, reason: Reason, error: str, content: Any, fields: FieldSettings) -> None:
        super().__init__(reason, error, salvage(content, fields)[0])
        self.content = content


def fields_of(record: Record, configured: FieldSettings) -> FieldSettings:
    return _OUR_FIELDS if OWN_SHAPE in record.headers else configured


def decode(record: Record, convert: Convert[T], fields: FieldSettings) -> tuple[T, Any]:
    """The message converted, and as it was. Raises Unusable."""
    fields = fields_of(record, fields)
    content = load(record.value or b"", fields)
    try:
        return _convert(content, convert, fields), content
    except InputError as error:
        raise UnusableContent("invalid", str(error), content, fields) from None
    except Exception as error:
        raise UnusableContent("failed", describe(error), content, fields) from None


def _convert(content: Any, convert: Convert[T], fields: FieldSettings) -> T:
    try:
        return convert(content, fields)
    except AmbiguousTimeError:
        if not fields.picks_time:
            raise
    # Unlike a file's record, a message has a timestamp to be dated by, and no one at hand to ask.
    return convert(content, replace(fields, time_field=""))


def load(data: bytes, fields: FieldSettings = _OUR_FIELDS) -> Any:
    """The JSON in a message. Raises Unusable."""
    data = data.removeprefix(_BOM)
    if data.startswith(_BINARY):
        raise Unusable("binary", "This is Avro or another binary format. Send UTF-8 JSON.")
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError, msgspec.DecodeError):
        return _decode_slowly(data, fields)


def _decode_slowly(data: bytes, fields: FieldSettings) -> Any:
    """Python's decoder says more of what is wrong, and takes the NaN that Python writes."""
    try:
        content = json.loads(data.decode(), parse_constant=lambda _: None)
        msgspec.json.encode(content)
    except UnicodeDecodeError as error:
        raise Unusable("not-utf8", f"Byte {error.start} is not UTF-8.") from None
    except UnicodeEncodeError:
        raise UnusableContent("invalid", "It has a lone surrogate.", content, fields) from None
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos}"
        raise Unusable("not-json", f'Not JSON like {{"text": "…"}}: {problem}.') from None
    except (ValueError, RecursionError):
        raise Unusable("not-json", "It is nested too deeply, or has too long a number.") from None
    return content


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
            return [Unusable("failed", describe(error))]
    half = len(items) // 2
    return isolating_failures(work, items[:half]) + isolating_failures(work, items[half:])
