"""A user's own record, with its senses added."""

from collections.abc import Mapping
from typing import Any

from sensestream.core.messages import Annotation


def enrich(record: Mapping[str, Any], annotation: Annotation) -> dict[str, Any]:
    """Adds `senses`, `mentions` and `model`; a name that the record has gets `sensestream_`."""
    added = {
        "senses": annotation.senses,
        "mentions": annotation.mentions,
        "model": annotation.model,
    }
    named = {f"sensestream_{key}" if key in record else key: value for key, value in added.items()}
    return {**record, **named}
