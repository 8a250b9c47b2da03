"""The parse worker: documents in, features out. It holds no state, so any number can run."""

from collections.abc import Sequence
from dataclasses import dataclass

from sensestream.core.messages import Document
from sensestream.core.reading.fields import FieldSettings, to_document
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, Version, erasure, make_versions
from sensestream.core.text.parser import Parser
from sensestream.core.text.pipelines import where_is
from sensestream.workers.agent import run_agent, watch_group
from sensestream.workers.decoding import decode, isolating_failures
from sensestream.workers.envelope import MAX_ID, wrap
from sensestream.workers.letters import Rejection, Unusable
from sensestream.workers.metrics import ParseMetrics
from sensestream.workers.records import Message, Record
from sensestream.workers.runtime import Config, Runtime
from sensestream.workers.watch import follow_announcements


def work(runtime: Runtime) -> None:
    config, metrics = runtime.config, ParseMetrics()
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
    metrics: ParseMetrics

    def __call__(self, records: list[Record]) -> tuple[list[Message], list[Rejection]]:
        versions, readable, rejected = [], [], []
        for record in records:
            try:
                if record.value is None:
                    versions.append(erasure(_id_to_erase(record), _stamp(record)))
                else:
                    readable.append((record, self._document(record)))
            except Unusable as why:
                rejected.append(Rejection(record, why))
        outcomes = isolating_failures(self._parse, readable)
        for (record, _), outcome in zip(readable, outcomes, strict=True):
            if isinstance(outcome, Unusable):
                rejected.append(Rejection(record, outcome))
            else:
                versions.append(outcome)
        pipeline = self.parser.pipeline
        return [part for version in versions for part in wrap(version, pipeline)], rejected

    def _document(self, record: Record) -> Document:
        document, _ = decode(record, to_document, self.fields)
        _check_id(document.id)
        return document

    def _parse(self, batch: Sequence[tuple[Record, Document]]) -> list[Version]:
        documents = [document for _, document in batch]
        parses = self.parser.parse([document.text for document in documents])
        versions = make_versions(documents, [_stamp(record) for record, _ in batch], parses)
        self.metrics.documents.inc(len(documents))
        # A packed parse starts with its number of tokens.
        self.metrics.tokens.inc(sum(int.from_bytes(parse[:4], "little") for parse in parses))
        return versions


def _stamp(record: Record) -> Stamp:
    return Stamp(record.time_ms, record.partition, record.offset)


def _id_to_erase(tombstone: Record) -> str:
    if not tombstone.key:
        raise Unusable("invalid", "A tombstone needs the document's id as its key.")
    try:
        return _check_id(tombstone.key.decode())
    except UnicodeDecodeError:
        raise Unusable("not-utf8", "A tombstone's key must be an id in UTF-8.") from None


def _check_id(id: str) -> str:
    if len(id) > MAX_ID:
        raise Unusable("invalid", f"The id has {len(id):,} characters; the limit is {MAX_ID:,}.")
    return id
