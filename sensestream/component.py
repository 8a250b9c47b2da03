"""`nlp.add_pipe("sensestream", config={"dir": "data"})`: senses from a pipeline's own parse.

spaCy imports this module for every pipeline that anyone loads, so the rest is imported on need.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.util import minibatch

from sensestream.core.errors import UsageError
from sensestream.core.settings import DEFAULT_DIR

_EXTENSIONS = "sense", "sense_label", "sense_confidence"


class SenseTagger:
    """Sets `token._.sense`, `sense_label` and `sense_confidence`, on every token of a phrase."""

    def __init__(self, dir: str, model: int | None, min_confidence: float, language: str) -> None:
        from sensestream.core.tagging.settings import TagSettings
        from sensestream.model import Model

        self.model = Model.open(dir, TagSettings(model=model, min_confidence=min_confidence))
        self._arguments = dir, self.model.number, min_confidence, language
        pipeline = self.model.inventory.provenance.pipeline
        learnt, published, _ = pipeline.partition("_")
        if published and learnt != language:
            raise UsageError(
                f'The model in {dir} was learnt with {pipeline}, and this pipeline is "{language}".'
            )
        for name in _EXTENSIONS:
            Token.set_extension(name, default=None, force=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the same model for itself."""
        return SenseTagger, self._arguments

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):  # type: ignore[no-untyped-call]
            self._annotate(batch)
            yield from batch

    def _annotate(self, docs: list[Doc]) -> None:
        from sensestream.core.messages import Context
        from sensestream.core.text.from_spacy import passages_of

        annotations = self.model.tag_parsed(passages_of(docs), [Context("")] * len(docs))
        for doc, annotation in zip(docs, annotations, strict=True):
            for mention in annotation.mentions:
                for token in doc.char_span(*mention.span) or ():
                    token._.sense, token._.sense_label = mention.sense, mention.label
                    token._.sense_confidence = mention.confidence


@Language.factory(
    "sensestream",
    default_config={"dir": str(DEFAULT_DIR), "model": None, "min_confidence": 0.0},
    requires=["token.pos", "token.lemma", "token.dep", "token.head"],
    assigns=[f"token._.{name}" for name in _EXTENSIONS],
)
def make_component(
    nlp: Language, name: str, dir: str, model: int | None, min_confidence: float
) -> SenseTagger:
    return SenseTagger(dir, model, min_confidence, nlp.lang or "")
