"""The parse worker: documents in, features out. It holds no state, so any number can run."""

from collections.abc import Sequence
from dataclasses import dataclass

import xxhash

from sensestream.core.messages import Document
from sensestream.core.reading.fields import FieldSettings, to_document
from sensestream.core.store.layout import id_key
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, Version, make_versions
from sensestream.core.text.packing import token_count
from sensestream.core.text.parser import Parser
from sensestream.core.text.pipelines import where_is
from sensestream.workers.kafka.letters import Rejection, Unusable
from sensestream.workers.kafka.records import KafkaRecord, Message
from sensestream.workers.runtime.agent import run_agent, watch_group
from sensestream.workers.runtime.metrics import DocumentMetrics
from sensestream.workers.runtime.process import Runtime
from sensestream.workers.runtime.watch import follow_announcements
from .decoding import decode_record, isolating_failures
from .envelope import MAX_ID, wrap
from .settings import Config


def work(runtime: Runtime) -> None:
    config, metrics = runtime.config, DocumentMetrics("parse")
    cluster = runtime.start(metrics, ["documents", "features", "dead-letters"])
    watch = watch_group(runtime, cluster, "documents", metrics)
    runtime.background(lambda: follow_announcements(cluster, metrics))
    run_agent(watch, ParseStage(Parser(_pipeline(config)), config.fields, metrics))


def _pipeline(config: Config) -> str | None:
    """The one that was asked for, or else that of a store within reach."""
    if config.parse.pipeline or not Store.exists(config.home.dir):
        return config.parse.pipeline
    totals = Store.open(config.home.dir).totals()
    return where_is(totals.pipeline, totals.pipeline_folder)


@dataclass
class ParseStage:
    parser: Parser
    fields: FieldSettings
    metrics: DocumentMetrics

    def __call__(self, records: list[KafkaRecord]) -> tuple[list[Message], list[Rejection]]:
        readings = [self._read(record) for record in records]
        pairs = list(zip(records, readings, strict=True))
        documents = [(record, own) for record, own in pairs if isinstance(own, Document)]
        parsed = iter(isolating_failures(self._parse, documents))
        messages, rejected = [], []
        # In the order of arrival, so that a tombstone stays behind the document that it erases.
        for record, reading in pairs:
            outcome = next(parsed) if isinstance(reading, Document) else reading
            if isinstance(outcome, Unusable):
                rejected.append(Rejection(record, outcome))
                continue
            topic_id = record.topic_id.encode()
            outcome.topic = xxhash.xxh32_intdigest(topic_id) if topic_id else 0
            outcome.key = id_key(record.key) if record.key else b""
            messages += wrap(outcome, self.parser.pipeline)
        return messages, rejected

    def _read(self, record: KafkaRecord) -> Document | Version | Unusable:
        try:
            return _erasure(record) if record.value is None else self._document(record)
        except Unusable as why:
            return why

    def _document(self, record: KafkaRecord) -> Document:
        document, _ = decode_record(record, to_document, self.fields)
        if (length := len(document.id)) > MAX_ID:
            raise Unusable("invalid", f"The id has {length:,} characters; the limit is {MAX_ID:,}.")
        return document

    def _parse(self, batch: Sequence[tuple[KafkaRecord, Document]]) -> list[Version]:
        documents = [document for _, document in batch]
        parses = self.parser.parse([document.text for document in documents])
        versions = make_versions(documents, [_stamp(record) for record, _ in batch], parses)
        self.metrics.documents.inc(len(documents))
        self.metrics.tokens.inc(sum(map(token_count, parses)))
        return versions


def _stamp(record: KafkaRecord) -> Stamp:
    return Stamp(record.time_ms, record.partition, record.offset).bounded()


def _erasure(tombstone: KafkaRecord) -> Version:
    """Any bytes may be a key. Where they could be an id, they name that document too."""
    if not tombstone.key:
        raise Unusable("invalid", "A tombstone needs a key.")
    try:
        id = tombstone.key.decode()
    except UnicodeDecodeError:
        id = ""
    return Version(id if len(id) <= MAX_ID else "", _stamp(tombstone))
