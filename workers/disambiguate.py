"""The disambiguate worker: contexts in, annotations out, from the newest model that loads."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec

from sensestream.core.errors import InputError, ModelError, UsageError
from sensestream.core.logs import error_text, log
from sensestream.core.messages import Annotation, Context, ModelNotice
from sensestream.core.model.repository import ModelRepository
from sensestream.core.reading.fields import to_context
from sensestream.core.settings import Home
from sensestream.core.tagging.answers import enrich, ensure_id, error_forms, refusal
from sensestream.core.tagging.following import ModelFollower
from sensestream.core.tagging.tagger import Tagger
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN
from sensestream.workers.kafka.letters import Rejection, Unusable
from sensestream.workers.kafka.records import KafkaRecord, Message
from sensestream.workers.runtime.agent import run_agent, watch_group
from sensestream.workers.runtime.metrics import DisambiguateMetrics
from sensestream.workers.runtime.process import Runtime
from .decoding import UnusableContent, decode_record, fields_of, isolating_failures
from .gate import Gate
from .settings import Config


def work(runtime: Runtime) -> None:
    config, metrics = runtime.config, DisambiguateMetrics()
    cluster = runtime.start(metrics, ["contexts", "annotations", "dead-letters"])
    watch = watch_group(runtime, cluster, "contexts", metrics)
    models = ModelFollower(
        config.home, config.tag, on_load=metrics.show_model, on_refusal=metrics.refused_models.inc
    )
    models.refresh()
    if config.tag.model is not None and models.tagger:
        _pin(config.home, models.tagger.inventory.notice)
    runtime.background(lambda: _follow(models))
    size_limit = runtime.patiently(lambda: cluster.size_limit("annotations"))
    gate = Gate(runtime, cluster, models)
    gate.start()
    run_agent(watch, TagStage(gate, config, size_limit, metrics))


def _pin(home: Home, notice: ModelNotice) -> None:
    """A worker that restarts needs its --model again, so that is spared from pruning for good."""
    if not notice.senses:
        raise UsageError(f"Model {notice.model} has no senses. Give --model another number.")
    try:
        ModelRepository(home).pin(notice.model)
    except (ModelError, OSError) as error:
        log.warning(f"Model {notice.model} cannot be spared from pruning. {error_text(error)}")


def _follow(models: ModelFollower) -> None:
    while True:
        time.sleep(models.pause)
        models.refresh()


class _Question(NamedTuple):
    record: KafkaRecord
    context: Context
    content: Any


class TagStage:
    def __init__(
        self, gate: Gate, config: Config, size_limit: int, metrics: DisambiguateMetrics
    ) -> None:
        self._gate, self._config, self._metrics = gate, config, metrics
        self._limit = size_limit

    def __call__(self, records: list[KafkaRecord]) -> tuple[list[Message], list[Rejection]]:
        tagger = self._gate.admit(len(records))  # one model for the whole batch

        def answer(questions: Sequence[_Question]) -> list[Message]:
            contexts = [question.context for question in questions]
            passages = Passages.unpack(tagger.parser.parse([context.text for context in contexts]))
            annotations = tagger.tag_parsed(passages, contexts)
            self._observe_nouns(passages, tagger)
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
                if isinstance(reading, _Question | UnusableContent):
                    messages += self._refuse(record, reading.content, tagger.number, outcome.error)
            else:
                messages.append(outcome)
        return messages, rejected

    def _read(self, record: KafkaRecord) -> _Question | Message | Unusable:
        if len(record.key or b"") > self._limit // 2:
            return Unusable("invalid", "The key is too long for the annotations topic.")
        if record.value is None and record.key is not None:
            return Message("annotations", record.key, None)
        try:
            context, content = decode_record(record, to_context, self._config.fields)
        except Unusable as why:
            return why
        ensure_id(context)
        return _Question(record, context, content)

    def _refuse(self, record: KafkaRecord, content: Any, model: int, error: str) -> list[Message]:
        if not isinstance(content, dict):
            return []
        annotation = refusal(content, fields_of(record, self._config.fields), model, error)
        return self._fitting(record, content, annotation)[:1]

    def _fitting(self, record: KafkaRecord, content: Any, annotation: Annotation) -> list[Message]:
        """The forms of an answer with an error that the topic can hold, the fullest first."""
        forms = error_forms(annotation, content if self._config.tag.enrich else None)
        messages = (Message("annotations", record.key, form) for form in forms)
        return [message for message in messages if message.size <= self._limit]

    def _encode(self, question: _Question, annotation: Annotation) -> Message:
        self._observe(annotation)
        whole = enrich(question.content, annotation) if self._config.tag.enrich else annotation
        message = Message("annotations", question.record.key, msgspec.json.encode(whole))
        if message.size <= self._limit:
            return message
        self._metrics.oversized.inc()
        error = (
            f"The annotation takes {message.size:,} bytes and its topic holds {self._limit:,}, so "
            "its mentions are left out. Send the text in pieces."
        )
        short = msgspec.structs.replace(annotation, mentions=[], error=error)
        if fitting := self._fitting(question.record, question.content, short):
            return fitting[0]
        raise InputError("The id is too long for the annotations topic.")

    def _observe_nouns(self, passages: Passages, tagger: Tagger) -> None:
        known = tagger.finder.has_senses(passages)[passages.classes == NOUN]
        self._metrics.nouns.inc(len(known))
        self._metrics.unknown_nouns.inc(int((~known).sum()))

    def _observe(self, annotation: Annotation) -> None:
        metrics = self._metrics
        metrics.contexts.inc()
        for mention in annotation.mentions:
            outcome = "tagged" if mention.sense else "unsure" if mention.scores else "unknown"
            metrics.mentions[outcome].inc()
            if len(mention.scores) > 1:
                metrics.confidence.observe(mention.confidence)
