"""A word's uses, in order, reading no more of the store than the page needs."""

import heapq
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import asdict

from sensestream.core.arrays import bounds_of
from sensestream.core.messages import Example, Span
from sensestream.core.store.quoting import Quoter
from sensestream.core.text.packing import WORDLIKE
from .finding import FoundUses, find_uses
from .messages import Concordance, Order, Use
from .subject import Lemma, Subject
from .timeline import UNDATED, View

_SORTED_WORDS, _LOOK_AHEAD = 3, 6
_SURE = 0.9


class Hit(NamedTuple):
    """A use before it is quoted. Spans are in the document's text."""

    place: int
    """Its document's place in time."""
    document: int
    span: Span
    sentence: Span
    sense: int
    confidence: float
    beside: list[str]
    """The words on the side that the uses are sorted by."""


_KEYS: dict[Order, Callable[[Hit], Any]] = {
    "newest": lambda hit: (hit.place, hit.span),
    "oldest": lambda hit: (hit.place, hit.span),
    "confidence": lambda hit: -hit.confidence,
    "doubt": lambda hit: hit.confidence,
    "sense": lambda hit: (hit.sense, -hit.confidence),
    "left": lambda hit: (not hit.beside, hit.beside),
    "right": lambda hit: (not hit.beside, hit.beside),
}


class Concordancer:
    def __init__(self, view: View, subject: Subject, order: Order) -> None:
        self._view, self._order, timeline = view, order, view.timeline
        times, sign = timeline.times_of(subject.documents), 1 if order == "oldest" else -1
        by_time = np.lexsort([sign * subject.documents, sign * times, times == UNDATED])
        self._subject = subject.among(by_time)
        self._places = np.zeros(timeline.totals.numbered + 1, np.int64)
        self._places[self._subject.documents] = np.arange(len(by_time))

    def page(self, offset: int, limit: int | None, sample: int | None, seed: int) -> Concordance:
        """By time, the cost is that of the page. Other orders read all the word's documents."""
        subject, key = self._subject, _KEYS[self._order]
        total = int(subject.counts.sum()) if subject.is_single and subject.only is None else None
        needed = None if limit is None else offset + limit + 1
        if sample is not None:
            hits = sorted(self._sample(sample, seed), key=key)
            total = len(hits)
        elif self._order in ("newest", "oldest"):
            hits = list(islice(self._in_order(needed), needed))
        elif needed is None:
            hits = sorted(self._in_order(None), key=key)
        else:
            hits = heapq.nsmallest(needed, self._in_order(None), key=key)
        more = needed is not None and len(hits) >= needed
        total = total if more else len(hits)
        uses = self._quote(hits[offset:][:limit])
        return Concordance(subject.word, uses, more, total, len(subject.senses))

    def first_sure_use(self) -> Example | None:
        """Or else the surest, so that a slip of the tagger does not antedate a sense."""
        best = None
        for hit in self._in_order(100):
            best = best if best and best.confidence >= hit.confidence else hit
            if hit.confidence >= _SURE:
                break
        return best and Quoter(self._view.snapshot, None).quote(
            best.document, best.span, best.sentence
        )

    def _in_order(self, expected: int | None) -> Iterator[Hit]:
        """Read the documents that may hold the `expected` uses, then twice as many, and so on."""
        bounds, start = bounds_of(self._subject.counts), 0
        reach = expected or int(bounds[-1])
        while start < len(bounds) - 1:
            end = max(int(np.searchsorted(bounds, reach)), start + 1)
            part = self._subject.among(slice(start, end))
            for found in find_uses(self._view, part):
                yield from self._hits(found)
            start, reach = end, 2 * reach

    def _sample(self, size: int, seed: int) -> list[Hit]:
        """Each use is as likely as any other, however long its document."""
        bounds, rng = bounds_of(self._subject.counts), np.random.default_rng(seed)
        if not isinstance(self._subject.pattern, Lemma):  # the store cannot number its uses
            hits = list(self._in_order(None))
            return [hits[index] for index in rng.permutation(len(hits))[:size]]
        turns = rng.permutation(int(bounds[-1]))
        drawn: dict[int, Hit] = {}
        start, end = 0, size
        while len(drawn) < size and start < len(turns):
            due = np.flatnonzero((turns >= start) & (turns < end))
            part = self._subject.among(np.unique(np.searchsorted(bounds, due, "right") - 1))
            for found in find_uses(self._view, part):
                own = turns[bounds[self._places[found.documents]] + found.ordinals]
                kept = own < end
                drawn.update(zip(own[kept].tolist(), self._hits(found.among(kept)), strict=True))
            start, end = end, 4 * end
        return [drawn[turn] for turn in sorted(drawn)[:size]]

    def _hits(self, found: FoundUses) -> Iterator[Hit]:
        passages, first, last = found[:3]
        opening, closing = passages.sentence_edges(first, last)

        def words(origin: int, edge: int, step: int) -> list[str]:
            tokens = np.arange(origin + step, edge + step, step)[:_LOOK_AHEAD]
            tokens = tokens[passages.flags[tokens] & WORDLIKE != 0]
            return passages.strings("form", tokens[:_SORTED_WORDS])

        beside: list[list[str]] = [[]] * len(last)
        if self._order == "left":
            beside = [words(a, b, -1) for a, b in zip(first, opening, strict=True)]
        elif self._order == "right":
            beside = [words(a, b, 1) for a, b in zip(last, closing, strict=True)]
        return map(
            Hit,
            self._places[found.documents].tolist(),
            found.documents.tolist(),
            map(tuple, passages.spans(first, last).tolist()),
            map(tuple, passages.spans(opening, closing).tolist()),
            found.senses.tolist(),
            found.confidences.tolist(),
            beside,
        )

    def _quote(self, hits: list[Hit]) -> list[Use]:
        quoter, subject, uses = Quoter(self._view.snapshot, None), self._subject, {}
        for index, hit in sorted(enumerate(hits), key=lambda pair: pair[1].document):
            quoted = quoter.quote(hit.document, hit.span, hit.sentence)
            sense, label = subject.senses[hit.sense] if subject.senses else (None, None)
            confidence = round(hit.confidence, 4) if sense else None
            uses[index] = Use(
                **asdict(quoted),
                word=subject.word,
                sense=sense,
                label=label,
                confidence=confidence,
                offset=hit.span[0] - quoted.span[0],
                sentence=hit.sentence,
            )
        return [uses[index] for index in range(len(hits))]
