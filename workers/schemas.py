"""JSON Schemas of the topics' messages, made from the types that read and write them."""

from typing import Any

import msgspec

from sensestream.core import messages
from sensestream.workers.kafka.letters import DeadLetter
from .settings import PublicTopic

_TYPES: dict[PublicTopic, type] = {
    "documents": messages.Document,
    "contexts": messages.Context,
    "annotations": messages.Annotation,
    "models": messages.ModelNotice,
    "sense-events": messages.SenseEvent,
    "dead-letters": DeadLetter,
}


def schema(topic: PublicTopic) -> dict[str, Any]:
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **msgspec.json.schema(_TYPES[topic])}
