"""Sends the models and events that wait in the ledger, each in a form that its topic takes."""

from collections.abc import Iterator

import msgspec
from kafka.errors import MessageSizeTooLargeError, RecordListTooLargeError
from msgspec.structs import replace

from sensestream.core.logs import log, log_fields
from sensestream.core.messages import SenseEvent
from sensestream.core.model.ledger import Outgoing
from sensestream.workers.kafka.connection import KafkaFailure
from sensestream.workers.kafka.records import Message, Sender

_SHORT_LABEL = 100


def announce(item: Outgoing, sender: Sender) -> bool:
    """Return once the brokers hold the fullest form that they take, or False if they take none.

    Only the brokers can tell: a topic's limit may be hidden from us, and it may change.
    """
    what = f"Message {item.number} of the ledger is too large for the {item.topic} topic"
    for value in _forms(item):
        try:
            sender.deliver([Message(item.topic, item.key.encode(), value)])
        except KafkaFailure as error:
            if isinstance(error.__context__, MessageSizeTooLargeError | RecordListTooLargeError):
                continue
            raise
        if value != item.payload:
            log.warning(
                f'{what}, and was cut to fit. "sensestream changes" shows all of it.',
                extra=log_fields(bytes=len(item.payload)),
            )
        return True
    log.error(f"{what} even when cut, and was not sent. Raise the topic's max.message.bytes.")
    return False


def _forms(item: Outgoing) -> Iterator[bytes]:
    yield item.payload
    if item.topic == "sense-events":
        event = msgspec.json.decode(item.payload, type=SenseEvent)
        yield from map(msgspec.json.encode, _cuts(event))


def _cuts(event: SenseEvent) -> Iterator[SenseEvent]:
    """Without the examples' `meta`, then with ever fewer examples, then with a short label."""
    examples = [replace(example, meta={}) for example in event.examples]
    for kept in range(len(examples), -1, -1):
        yield replace(event, examples=examples[:kept])
    yield replace(event, examples=[], phrases=[], label=event.label[:_SHORT_LABEL])
