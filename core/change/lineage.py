"""Gives new senses the ids of the old ones whose uses they share, and says what changed."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import get_args

import numpy as np
from msgspec.structs import replace
from scipy.optimize import linear_sum_assignment

from sensestream.core.arrays import Floats
from sensestream.core.messages import EventKind, NewsKind, Prevalence, Sense, SenseEvent, subject_of
from sensestream.core.model.format import Retired
from sensestream.core.model.induced import Change, WordSenses
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.ledger import Ledger
from sensestream.core.store.versions import from_ms, to_ms
from sensestream.core.text.words import SenseId

_SAME = 0.3
"""An id passes only to a sense that has at least this share of its uses."""
_ROOTED = 0.1
"""And only if those are at least this share of the new sense's own."""
_HEIR = 0.15
"""A sense that takes this share of an old one's uses is among its heirs."""
_NEVER = Prevalence(0.0, 0, 0)


class Lineage:
    """Collects the ids, retirements and events of one new model, word by word."""

    def __init__(self, ledger: Ledger, previous: Inventory | None) -> None:
        self.model, self.time = ledger.next_model(), datetime.now(UTC).replace(microsecond=0)
        self._last, self._floor = ledger.last_senses()
        self.retired = dict(previous.stored.retired) if previous else {}
        self.last_senses: dict[str, int] = {}
        self.events: list[SenseEvent] = []
        self.revised: dict[int, SenseEvent] = {}
        """Earlier events whose rise has gone on, by their number."""
        self.words_lost = 0
        for id in self.retired:  # a model may have outlived its ledger
            self._note(id)
        self._told: dict[str, dict[int, SenseEvent]] = {}
        for number, event in ledger.events(*get_args(NewsKind)).items():
            subject = subject_of(event.event, event.word, event.sense)
            self._told.setdefault(subject, {})[number] = event

    def name(self, word: str, old: list[Sense], new: WordSenses) -> None:
        """Fill in the ids of `new`."""
        for sense in old:
            self._note(sense.sense)
        overlap = new.overlap if new.overlap is not None else _by_related(old, new.senses)
        flow = overlap / np.maximum(overlap.sum(axis=1, keepdims=True), 1e-9)
        sizes = new.counts.uses if new.counts else 0
        successor = _match(np.where((flow >= _SAME) & (overlap >= _ROOTED * sizes), overlap, 0))
        for before, after in successor.items():
            new.senses[after].sense = old[before].sense
        born = [index for index, sense in enumerate(new.senses) if not sense.sense]
        for index in born:
            number = max(self._last.get(word, 0), self._floor) + 1
            self._last[word] = self.last_senses[word] = number
            new.senses[index].sense = str(SenseId(word, str(number)))
        self.tell(new.changes, new.senses)
        emerged = {change.sense for change in new.changes if change.kind == "emerged"}
        explained = set(emerged)
        for before, sense in enumerate(old):
            heirs = [int(i) for i in np.argsort(-flow[before]) if flow[before, i] >= _HEIR]
            heirs = heirs or [int(i) for i in np.argsort(-flow[before])[:1] if flow[before, i]]
            if before in successor:
                heirs = [successor[before], *(i for i in heirs if i in born and i not in emerged)]
            explained.update(heirs)
            self._report_fate(sense, [new.senses[i] for i in heirs], new, heirs)
        for index in born:
            if index not in explained and old:
                sense = new.senses[index]
                self._report("discovered", sense, _NEVER, _prevalence(new, [index]))

    def retire_all(self, old: list[Sense]) -> None:
        """The word has no senses any more."""
        self.words_lost += 1
        for sense in old:
            self._note(sense.sense)
            self.retired[sense.sense] = Retired(sense.label, self.model, [])

    def _note(self, id: str) -> None:
        word, number = SenseId.induced(id)
        if int(number) > self._last.get(word, 0):
            self._last[word] = self.last_senses[word] = int(number)

    def _report_fate(
        self, old: Sense, heirs: list[Sense], new: WordSenses, rows: list[int]
    ) -> None:
        into = [heir.sense for heir in heirs]
        if into == [old.sense]:
            return
        if old.sense not in into:
            self.retired[old.sense] = Retired(old.label, self.model, into)
        before = Prevalence(old.share, 0, 0)
        if heirs:
            kind: EventKind = "split" if old.sense in into or len(into) > 1 else "merged"
            event = self._report(kind, old, before, _prevalence(new, rows))
            event.into, event.examples = into, [e for heir in heirs for e in heir.examples[:2]]
        elif not self._has_faded(old.sense):
            self._report("faded", old, before, _prevalence(new, [])).examples = []

    def _has_faded(self, sense: str) -> bool:
        return [event.event for event in self._told.get(sense, {}).values()][-1:] == ["faded"]

    def tell(self, changes: Sequence[Change], senses: Sequence[Sense]) -> None:
        """Those of one word. Each is told once."""
        for change in sorted(changes, key=lambda change: change.since):
            sense = senses[change.sense]
            if change.kind != "faded":
                self._tell_rise(change, sense)
            elif not self._has_faded(sense.sense):
                _describe(self._report(change.kind, sense, change.before, change.after), change)

    def _tell_rise(self, change: Change, sense: Sense) -> None:
        """A stream tells of a rise while it is still small, so its event follows it as it grows."""
        told = self._told.get(subject_of(change.kind, sense.word, sense.sense), {})
        unended = {
            number: event
            for number, event in told.items()
            if event.event != "faded"
            and number not in self.revised
            and change.since < to_ms(event.until or event.time)
        }
        if not unended:
            _describe(self._report(change.kind, sense, change.before, change.after), change)
        for number, event in unended.items():
            if to_ms(event.since or event.time) < change.until:
                self.revised[number] = _revise(event, change, sense)
                return

    def _report(
        self, kind: EventKind, sense: Sense, before: Prevalence, after: Prevalence
    ) -> SenseEvent:
        about = sense.word, sense.sense, sense.label
        event = SenseEvent(kind, *about, self.model, self.time, before, after, sense.examples)
        event.phrases = sense.phrases
        self.events.append(event)
        return event


def _describe(event: SenseEvent, change: Change) -> None:
    event.before, event.after = change.before, change.after
    event.since, event.until = from_ms(change.since), from_ms(change.until)
    event.began, event.score = from_ms(change.began), round(float(change.score), 1)
    event.nature, event.examples = change.nature, change.examples


def _revise(event: SenseEvent, change: Change, sense: Sense) -> SenseEvent:
    """It keeps its examples for as long as they lie within the rise."""
    revised = replace(event, sense=sense.sense, label=sense.label, phrases=sense.phrases)
    _describe(revised, change)
    times = [to_ms(example.time) for example in event.examples if example.time]
    if times and change.since <= min(times) and max(times) < change.until:
        revised.examples = event.examples
    return revised


def _match(allowed: Floats) -> dict[int, int]:
    """The pairing of old and new senses that keeps the most uses under their id."""
    pairs = zip(*linear_sum_assignment(allowed, maximize=True), strict=True)
    return {int(old): int(new) for old, new in pairs if allowed[old, new] > 0}


def _by_related(old: list[Sense], new: list[Sense]) -> Floats:
    """Where no uses were drawn, senses are known by their related words."""
    words = [[{related.word for related in sense.related} for sense in side] for side in (old, new)]
    shared = np.array([[len(a & b) for b in words[1]] for a in words[0]], float)
    shared += len(old) == len(new) == 1
    return shared.reshape(len(old), len(new))


def _prevalence(word: WordSenses, rows: list[int]) -> Prevalence:
    share = round(sum(word.senses[row].share for row in rows), 4)
    if word.counts is None:
        return Prevalence(share, 0, 0)
    of = word.counts.of_documents
    return Prevalence(share, min(int(word.counts.documents[rows].sum()), of), of)
