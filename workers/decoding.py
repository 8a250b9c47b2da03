"""From a message's bytes to a document or a context, or to the reason why not."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from sensestream.core.errors import InputError, SenseStreamError
from sensestream.core.reading.fields import FieldSettings, to_context
from sensestream.workers.letters import Unusable
from sensestream.workers.logs import describe
from sensestream.workers.records import OWN_SHAPE, Record

T = TypeVar("T")
R = TypeVar("R")

_OUR_FIELDS = FieldSettings()
_BOM = b"\xef\xbb\xbf"
_BINARY = (b"\0", b"Obj\x01")
"""How a schema registry's framing and an Avro file begin."""


def decode(
    record: Record, convert: Callable[[Any, FieldSettings], T], fields: FieldSettings
) -> tuple[T, Any]:
    """The message converted, and as it was. Raises Unusable."""
    if OWN_SHAPE in record.headers:
        fields = _OUR_FIELDS
    data = (record.value or b"").removeprefix(_BOM)
    if data.startswith(_BINARY):
        raise Unusable("binary", "This is Avro or another binary format. Send UTF-8 JSON.")
    try:
        content = msgspec.json.decode(data)
    except (ValueError, RecursionError, msgspec.DecodeError):
        content = _decode_slowly(data, fields)
    try:
        return convert(content, fields), content
    except InputError as error:
        raise Unusable("invalid", str(error), _id_of(content, fields)) from None
    except Exception as error:
        raise Unusable("failed", describe(error), _id_of(content, fields)) from None


def _decode_slowly(data: bytes, fields: FieldSettings) -> Any:
    """Python's decoder says more of what is wrong, and takes the NaN that Python writes."""
    try:
        content = json.loads(data.decode(), parse_constant=lambda _: None)
        msgspec.json.encode(content)
    except UnicodeDecodeError as error:
        raise Unusable("not-utf8", f"Byte {error.start} is not UTF-8.") from None
    except UnicodeEncodeError:
        raise Unusable("invalid", "It has a lone surrogate.", _id_of(content, fields)) from None
    except json.JSONDecodeError as error:
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos}"
        raise Unusable("not-json", f'Not JSON like {{"text": "…"}}: {problem}.') from None
    except (ValueError, RecursionError):
        raise Unusable("not-json", "It is nested too deeply, or has too long a number.") from None
    return content


def _id_of(content: Any, fields: FieldSettings) -> str | None:
    """The id of a message that is otherwise unusable."""
    if not isinstance(content, dict):
        return None
    top = (fields.id_field or "id").partition(".")[0].lower()
    kept = {key: value for key, value in content.items() if key.lower().startswith(top)}
    try:
        id = to_context(kept | {"text": ""}, replace(fields, text_field=())).id
        return id and id.encode().decode()
    except (InputError, UnicodeError):
        return None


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
