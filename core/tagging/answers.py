"""Answers as users get them: an annotation, or their own record with its senses added."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec

from sensestream.core.messages import Annotation, Context
from sensestream.core.reading.fields import FieldSettings, Record, document_id, salvage


def ensure_id(context: Context) -> None:
    """Give a context with no id that of its text as a document, which `forget` takes."""
    context.id = context.id or document_id(context.text)


def refusal(record: object, fields: FieldSettings, model: int, error: str) -> Annotation:
    """The answer to a record that cannot be tagged."""
    id, meta = salvage(record, fields)
    return Annotation(id, model, meta, [], [], error)


def enrich(record: Record, annotation: Annotation) -> dict[str, Any]:
    """Adds `senses`, `mentions`, `model`, any `error`, and `sensestream_id`.

    A name that the record has gets the prefix `sensestream_`.
    """
    added = {name: getattr(annotation, name) for name in ("senses", "mentions", "model")}
    if annotation.error is not msgspec.UNSET:
        added["error"] = annotation.error
    named = {f"sensestream_{key}" if key in record else key: value for key, value in added.items()}
    return {**record, **named, "sensestream_id": annotation.id}


def error_forms(annotation: Annotation, record: object = None) -> Iterator[bytes]:
    """An answer with an error as JSON, the fullest form first. With a `record`, that is enriched.

    What was wrong with the record may also keep it from being written, so the last form has
    nothing of it but the id.
    """
    enriched = [enrich(record, annotation)] if isinstance(record, Mapping) else []
    for form in *enriched, annotation, msgspec.structs.replace(annotation, meta={}, senses=[]):
        with suppress(RecursionError, UnicodeError):
            yield msgspec.json.encode(form)
