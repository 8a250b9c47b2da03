"""Reads documents, skips those that the store already holds, and parses and counts the rest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from sensestream.core.learn.jobs import Job
from sensestream.core.learn.pool import run_jobs
from sensestream.core.learn.settings import LearnSettings
from sensestream.core.messages import Document, ModelNotice
from sensestream.core.progress import SILENT, Progress
from sensestream.core.reading.records import Read, Rejected, Skipped, Summary
from sensestream.core.store.layout import Head
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, fingerprint
from sensestream.core.store.writer import check_pipeline
from sensestream.core.text.pipelines import identify, locate, where_is
from sensestream.core.text.settings import DEFAULT_PIPELINE

_JOB_CHARACTERS = 400_000  # about a second's parsing
_JOB_DOCUMENTS = 4000
_PROBLEMS_KEPT = 100


@dataclass
class Learnt(Summary):
    """What was read, and what became of it."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    tokens: int = 0
    model: ModelNotice | None = None
    problems: list[str] = field(default_factory=list)
    """The first of the rejected records and skipped files."""


def take_in(
    store: Store,
    items: Iterable[Read[Document] | Rejected | Skipped],
    settings: LearnSettings,
    progress: Progress = SILENT,
) -> Learnt:
    """Each job commits by itself, so a run that is cut short goes on where it stopped."""
    totals = store.totals()
    named = settings.pipeline or where_is(totals.pipeline, totals.pipeline_folder)
    folder = locate(named or DEFAULT_PIPELINE)
    pipeline = identify(folder)
    check_pipeline(totals, pipeline)
    intake = _Intake(store, settings, progress)
    warned = False
    for versions, foreign in run_jobs(intake.jobs(items, str(folder)), settings.workers):
        with store.write() as writer:
            if named and Path(named).resolve() == folder:
                writer.totals.pipeline_folder = str(folder)
            applied = writer.apply(versions, pipeline=pipeline)
        for version in versions:
            if intake.in_flight[version.id].stamp == version.stamp:
                del intake.in_flight[version.id]
        intake.learnt.added += applied.added
        intake.learnt.replaced += applied.replaced
        intake.learnt.unchanged += applied.unchanged + applied.stale
        intake.learnt.tokens += applied.tokens
        if foreign and not warned:
            warned = True
            progress.warn(
                f"{versions[0].source or 'The text'} does not read like the language of "
                f"{pipeline}. Learn it into another --dir, with a --pipeline for its language."
            )
    return intake.learnt


class _Intake:
    def __init__(self, store: Store, settings: LearnSettings, progress: Progress) -> None:
        self._store, self._settings, self._progress = store, settings, progress
        self.learnt = Learnt()
        self.in_flight: dict[str, Head] = {}
        self._clashed: set[str] = set()

    def jobs(
        self, items: Iterable[Read[Document] | Rejected | Skipped], pipeline: str
    ) -> Iterator[Job]:
        job = Job(pipeline)
        for item in items:
            if not isinstance(item, Read):
                self.learnt.add(item)
                self._report(item)
            elif stamp := self._admit(item):
                if item.parse is not None:
                    job.given[len(job.documents)] = item.parse
                job.documents.append(item.value)
                job.stamps.append(stamp)
                job.sources.append(item.source)
                job.characters += len(item.value.text)
                if job.characters >= _JOB_CHARACTERS or len(job.documents) >= _JOB_DOCUMENTS:
                    yield job
                    job = Job(pipeline)
        if job.documents:
            yield job

    def _admit(self, item: Read[Document]) -> Stamp | None:
        """A stamp for the document, unless it is known already or must not replace another."""
        document, mark = item.value, fingerprint(item.value)
        head = self.in_flight.get(document.id)
        if head is None:
            with self._store.read() as snapshot:
                head = snapshot.head(document.id)
        if head and head.fingerprint and head.fingerprint != mark and self._clashes(item, head):
            return None
        self.learnt.add(item)
        if head and head.fingerprint == mark:
            self.learnt.unchanged += 1
            return None
        stamp = Stamp.now(head.stamp if head else None)
        self.in_flight[document.id] = Head(stamp, 0, mark, item.source)
        return stamp

    def _clashes(self, item: Read[Document], head: Head) -> bool:
        if self._settings.replace or not head.source or item.source in ("", head.source):
            return False
        if item.value.id == Document(item.value.text).id:
            return False  # known by its text alone, so it is the same document
        clash = Rejected(
            item.source,
            item.line,
            f'The id "{item.value.id}" belongs to another document, from {head.source}. Keep '
            "both with --id-prefix, or let this file's stand with --replace. Its other clashes "
            "are only counted.",
        )
        self.learnt.add(clash)
        if item.source not in self._clashed:
            self._clashed.add(item.source)
            self._report(clash)
        return True

    def _report(self, problem: Rejected | Skipped) -> None:
        self._progress.warn(str(problem))
        if len(self.learnt.problems) < _PROBLEMS_KEPT:
            self.learnt.problems.append(str(problem))
