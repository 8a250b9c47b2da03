"""The disambiguate worker: contexts in, annotations out, from the newest model that loads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from sensestream.core.arrays import Ids
from sensestream.core.errors import InputError
from sensestream.core.messages import Annotation, Context
from sensestream.core.model.enrich import enrich
from sensestream.core.reading.fields import to_context
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN
from sensestream.workers.agent import run_agent, watch_group
from sensestream.workers.decoding import decode, isolating_failures
from sensestream.workers.letters import Rejection, Unusable
from sensestream.workers.logs import log
from sensestream.workers.metrics import DisambiguateMetrics
from sensestream.workers.models import Models
from sensestream.workers.records import Message, Record
from sensestream.workers.runtime import Config, Runtime


def work(runtime: Runtime) -> None:
    metrics = DisambiguateMetrics()
    cluster = runtime.start(metrics, ["contexts", "annotations", "dead-letters"])
    watch = watch_group(runtime, cluster, "contexts", metrics)
    models = Models(runtime.config.home, runtime.config.tag, metrics)
    models.refresh()
    if models.serving is None:
        runtime.health.waiting = "waiting for a model"
        log.info(f"Waiting for a model in {runtime.config.home.models_url.rpartition('@')[2]}.")
    while models.serving is None:
        runtime.idle(models.pause)
        models.refresh()
    runtime.background(models.follow)
    room = runtime.patiently(lambda: cluster.room("annotations"))
    run_agent(watch, TagStage(models, runtime.config, room, metrics))


class _Question(NamedTuple):
    record: Record
    context: Context
    content: Any


class TagStage:
    def __init__(
        self, models: Models, config: Config, room: int, metrics: DisambiguateMetrics
    ) -> None:
        self._models, self._config, self._room, self._metrics = models, config, room, metrics

    def __call__(self, records: list[Record]) -> tuple[list[Message], list[Rejection]]:
        assert self._models.serving is not None
        model, tagger, known = self._models.serving  # one model for the whole batch

        def answer(questions: Sequence[_Question]) -> list[Message]:
            contexts = [question.context for question in questions]
            passages = Passages(tagger.parser.parse([context.text for context in contexts]))
            annotations = tagger.tag_parsed(passages, contexts)
            self._observe_nouns(passages, known)
            return [self._encode(*pair) for pair in zip(questions, annotations, strict=True)]

        readings = [self._read(record) for record in records]
        questions = [reading for reading in readings if isinstance(reading, _Question)]
        answers = iter(isolating_failures(answer, questions))
        messages, rejected = [], []
        # In the order of arrival, so that a tombstone stays behind the annotation that it erases.
        for record, reading in zip(records, readings, strict=True):
            outcome = next(answers) if isinstance(reading, _Question) else reading
            if isinstance(outcome, Unusable):
                rejected.append(Rejection(record, outcome))
                id = reading.context.id if isinstance(reading, _Question) else outcome.id
                if id is not None:
                    excuse = Annotation(id, model, {}, [], [], outcome.error)
                    messages.append(Message("annotations", record.key, msgspec.json.encode(excuse)))
            else:
                messages.append(outcome)
        return [message for message in messages if message.size <= self._room], rejected

    def _read(self, record: Record) -> _Question | Message | Unusable:
        if len(record.key or b"") > self._room // 2:
            return Unusable("invalid", "The key is too long for the annotations topic.")
        if record.value is None and record.key is not None:
            return Message("annotations", record.key, None)
        try:
            return _Question(record, *decode(record, to_context, self._config.fields))
        except Unusable as why:
            return why

    def _encode(self, question: _Question, annotation: Annotation) -> Message:
        self._observe(annotation)
        whole = enrich(question.content, annotation) if self._config.tag.enrich else annotation
        message = Message("annotations", question.record.key, msgspec.json.encode(whole))
        if message.size <= self._room:
            return message
        self._metrics.oversized.inc()
        error = (
            f"The annotation takes {message.size:,} bytes and its topic holds {self._room:,}, so "
            "its mentions are left out. Send the text in pieces."
        )
        for meta, senses in (annotation.meta, annotation.senses), ({}, []):
            short = Annotation(annotation.id, annotation.model, meta, senses, [], error)
            message = message._replace(value=msgspec.json.encode(short))
            if message.size <= self._room:
                return message
        raise InputError("The id is too long for the annotations topic.")

    def _observe_nouns(self, passages: Passages, known: Ids) -> None:
        nouns = passages.words[passages.classes == NOUN]
        found = known.searchsorted(nouns, "right") - known.searchsorted(nouns, "left")
        self._metrics.nouns.inc(len(nouns))
        self._metrics.unknown_nouns.inc(len(nouns) - int(found.sum()))

    def _observe(self, annotation: Annotation) -> None:
        metrics = self._metrics
        metrics.contexts.inc()
        for mention in annotation.mentions:
            outcome = "tagged" if mention.sense else "unsure" if mention.scores else "unknown"
            metrics.mentions[outcome].inc()
            if len(mention.scores) > 1:
                metrics.confidence.observe(mention.confidence)
