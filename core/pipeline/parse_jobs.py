"""The work that `learn` hands to a parsing process, and that process itself."""

import os
import pickle
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from sensestream.core.messages import Document
from sensestream.core.process import tune_process
from sensestream.core.reading.records import Token
from sensestream.core.store.versions import GIVEN, Stamp, Version, make_versions
from sensestream.core.text.cleaning import clean_word
from sensestream.core.text.packing import TOKEN, Lexicon
from sensestream.core.text.parser import Parser
from sensestream.core.text.tokens import mark_starts, token_row

_CHARACTERS = 400_000  # about a second's parsing
_DOCUMENTS = 4000


@dataclass
class Job:
    """Some documents, in the order read."""

    pipeline: str
    documents: list[Document] = field(default_factory=list)
    stamps: list[Stamp] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    given: dict[int, list[Token]] = field(default_factory=dict)
    """The parses that came with the documents, by index."""

    def run(self, threads: int = 1) -> tuple[list[Version], bool]:
        """The documents' versions, and whether they seem to be in another language."""
        texts = [d.text for index, d in enumerate(self.documents) if index not in self.given]
        parsed = iter(_parser(self.pipeline).parse(texts, threads=threads) if texts else ())
        parses = [
            _pack_given(document.text, self.given[index]) if index in self.given else next(parsed)
            for index, document in enumerate(self.documents)
        ]
        versions = make_versions(self.documents, self.stamps, parses)
        for version, source in zip(versions, self.sources, strict=True):
            version.source = source
        for index in self.given:
            versions[index].parser = GIVEN
        return versions, bool(texts) and _parser(self.pipeline).is_foreign(texts)


_parser = cache(Parser)

Entry = tuple[Document, Stamp, str, list[Token] | None]
"""A document with its stamp, its source and any parse that came with it."""


def fill_jobs(pipeline: str, entries: Iterable[Entry]) -> Iterator[Job]:
    """Each job is handed over as soon as it is full."""
    job, characters = Job(pipeline), 0
    for document, stamp, source, parse in entries:
        if parse is not None:
            job.given[len(job.documents)] = parse
        job.documents.append(document)
        job.stamps.append(stamp)
        job.sources.append(source)
        characters += len(document.text)
        if characters >= _CHARACTERS or len(job.documents) >= _DOCUMENTS:
            yield job
            job, characters = Job(pipeline), 0
    if job.documents:
        yield job


def _pack_given(text: str, parse: Sequence[Token]) -> bytes:
    lexicon = Lexicon()
    rows = []
    for index, t in enumerate(parse):
        form, arc = clean_word(text[t.start : t.end]), (t.label, t.start, t.end, t.head - index)
        rows.append(token_row(lexicon, form, clean_word(t.lemma), t.upos, t.xpos, arc))
    tokens = np.array(rows, TOKEN)
    after_break = (
        i for i in range(1, len(parse)) if "\n" in text[parse[i - 1].end : parse[i].start]
    )
    mark_starts(tokens, [0, *after_break])
    return lexicon.pack(tokens, np.array([0, len(tokens)]))[0]


def answer_jobs() -> None:
    """Run pickled jobs from standard input until the parent closes it, or dies."""
    tune_process()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a pipeline prints must not land among the answers
    while True:
        try:
            job = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            return
        try:
            answer: object = job.run()
        except Exception as error:
            answer = error
        pickle.dump(answer, answers)
        answers.flush()
