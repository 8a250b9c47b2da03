"""Reads documents, skips those that the store already holds, and parses and counts the rest."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from sensestream.core.batching import batched
from sensestream.core.messages import Document, ModelNotice
from sensestream.core.progress import SILENT, Progress
from sensestream.core.reading.records import Item, Read, Rejected, Skipped, Summary
from sensestream.core.store.layout import Head
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Stamp, fingerprint
from sensestream.core.store.writer import check_pipeline
from sensestream.core.text.pipelines import find_pipeline, pipeline_name, where_is
from sensestream.core.text.settings import DEFAULT_PIPELINE
from .parse_jobs import Entry, fill_jobs
from .pool import run_jobs
from .repeated_ids import RepeatedIds, is_known_by_text, repeated_id
from .settings import LearnSettings

_DROPPED_AT_ONCE = 4000
_PROBLEMS_KEPT = 100


@dataclass
class Learnt(Summary):
    """What was read, and what became of it."""

    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    erased: int = 0
    """Left out, since they had been erased."""
    tokens: int = 0
    model: ModelNotice | None = None
    problems: list[str] = field(default_factory=list)
    """The first of the rejected records and skipped files."""


def add_documents(
    store: Store,
    items: Iterable[Item[Document]],
    settings: LearnSettings,
    progress: Progress = SILENT,
) -> Learnt:
    """Each job commits by itself, so a run that is cut short goes on where it stopped."""
    totals = store.totals()
    named = settings.pipeline or where_is(totals.pipeline, totals.pipeline_folder)
    folder = find_pipeline(named or DEFAULT_PIPELINE)
    pipeline = pipeline_name(folder)
    check_pipeline(totals, pipeline)
    intake = _Intake(store, settings, progress)
    warned = False
    jobs = fill_jobs(str(folder), intake.entries(items))
    for versions, foreign in run_jobs(jobs, settings.workers):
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
    for numbers in batched(intake.recut, lambda _: 1, _DROPPED_AT_ONCE):
        with store.write() as writer:
            writer.expire(numbers)
    if intake.recut:
        progress.note(
            f"Documents dropped, as the same text under another --unit: {len(intake.recut):,}."
        )
    if intake.learnt.erased:
        progress.warn(
            f"Documents that were left out, as they had been erased: {intake.learnt.erased:,}. "
            "To learn them again, give --replace."
        )
    return intake.learnt


class _Intake:
    def __init__(self, store: Store, settings: LearnSettings, progress: Progress) -> None:
        self._store, self._settings, self._progress = store, settings, progress
        self.learnt = Learnt()
        self.in_flight: dict[str, Head] = {}
        self.recut: list[int] = []
        """The stored documents whose text has now come again in another unit."""
        self._clashed: set[str] = set()
        self._was_empty = not store.totals().documents

    def entries(self, items: Iterable[Item[Document]]) -> Iterator[Entry]:
        for item, mark, head in self._new(items):
            stamp = Stamp.now(head.stamp if head else None)
            self.in_flight[item.value.id] = Head(stamp, 0, mark, item.source)
            yield item.value, stamp, item.source, item.parse

    def _new(
        self, items: Iterable[Item[Document]]
    ) -> Iterator[tuple[Read[Document], bytes, Head | None]]:
        """The documents to parse, each with its fingerprint and with what is held for its id."""
        with closing(RepeatedIds()) as ids:
            for item in items:
                if not isinstance(item, Read):
                    self._reject(item)
                    continue
                mark, head = fingerprint(item.value), self._head(item.value.id)
                if item.recut is not None and not self._was_empty:
                    ids.note_other_ids(item)
                if self._admit(item, mark, head, ids):
                    yield item, mark, head
            for item in ids.postponed():
                yield item, fingerprint(item.value), self._head(item.value.id)
            heads = ((self._head(id), source) for id, source in ids.recut())
            self.recut = [h.number for h, source in heads if h and h.number and h.source == source]

    def _head(self, id: str) -> Head | None:
        if id in self.in_flight:
            return self.in_flight[id]
        with self._store.read() as snapshot:
            return snapshot.head(id)

    def _admit(
        self, item: Read[Document], mark: bytes, head: Head | None, ids: RepeatedIds
    ) -> bool:
        """Whether to parse it now. If not, it is accounted for."""
        learnt, replace = self.learnt, self._settings.replace
        by_text = is_known_by_text(item.value)
        # Copies of a text with no id are one document, which keeps the earliest of their times.
        time = item.value.time if by_text and item.source and not replace else None
        first_line = item.source and ids.first_line(item, mark, by_text=by_text, time=time)
        differs = head is not None and head.fingerprint not in (b"", mark)
        if first_line and not (by_text or replace):
            self._reject(repeated_id(item, first_line))
            return False
        if head and differs and not (by_text or replace) and self._clashes(item, head):
            return False
        learnt.add(item)
        if head and head.erased and not replace:
            learnt.erased += 1
        elif first_line and by_text:
            learnt.unchanged += 1
        else:
            learnt.replaced += replace and ids.withdraw(item.value.id)
            learnt.unchanged += bool(time) and ids.withdraw(item.value.id)
            same = head is not None and head.fingerprint == mark
            if same or (head and differs and self._is_held_earlier(item, head, time)):
                learnt.unchanged += 1
            elif differs and item.source and (replace or time):
                ids.postpone(item)  # a later row may put back what the store holds
            else:
                return True
        return False

    def _is_held_earlier(self, item: Read[Document], head: Head, time: datetime | None) -> bool:
        """From another file. Its own file may be read again to correct the time."""
        if time is None or head.source == item.source:
            return False
        with self._store.read() as snapshot:
            held = snapshot.document(head.number)
        return bool(held and held.time and held.time <= time)

    def _clashes(self, item: Read[Document], head: Head) -> bool:
        if not head.source or item.source in ("", head.source):
            return False
        clash = Rejected(
            item.source,
            item.line,
            f'The id "{item.value.id}" belongs to another document, from {head.source}. Keep '
            "both with --id-prefix, or let this file's stand with --replace. Its other clashes "
            "are only counted.",
        )
        self._reject(clash, quietly=item.source in self._clashed)
        self._clashed.add(item.source)
        return True

    def _reject(self, problem: Rejected | Skipped, *, quietly: bool = False) -> None:
        self.learnt.add(problem)
        if not quietly:
            self._progress.warn(str(problem))
            if len(self.learnt.problems) < _PROBLEMS_KEPT:
                self.learnt.problems.append(str(problem))
