"""How often each of a word's senses was used, period by period."""

from itertools import pairwise

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, ordinals
from sensestream.core.store.versions import from_ms
from .finding import find_uses, shuffled
from .messages import History, Period, SenseCount, SenseName
from .periods import Step, period_bounds, usual_step
from .subject import Subject
from .timeline import View

_DOCUMENTS, _LEAST_A_PERIOD = 1200, 50
"""A word in more documents than this is tagged in a sample of each period's."""


def history(view: View, subject: Subject, period: str | None) -> History:
    """`subject` has senses. The totals of a single word are exact, even where it is sampled."""
    snapshot, timeline = view.snapshot, view.timeline
    shown = [i for i in range(len(subject.senses)) if subject.only in (None, i)]
    names = [SenseName(*subject.senses[i]) for i in shown]
    step, documents = Step.parse(period) if period else None, snapshot.totals.documents
    if not len(timeline.times):
        reason = "No document has a time. Give each a time field, or name one with --time-field."
        return History(subject.word, period, names, [], documents, reason)
    if not (step := step or usual_step(timeline.times)):
        reason = "The documents' times lie within one hour, which is no history."
        return History(subject.word, period, names, [], documents, reason)
    bounds = period_bounds(timeline.times, step)
    edges = np.searchsorted(timeline.times, bounds)
    tokens = [timeline.tokens_of(snapshot, timeline.numbers[a:b]).sum() for a, b in pairwise(edges)]
    counts, estimated = _count(view, subject._replace(only=None), bounds)
    periods = []
    for at, (start, end) in enumerate(pairwise(bounds.tolist())):
        own, size = counts[at].tolist(), int(tokens[at])
        senses = [
            SenseCount(
                subject.senses[i][0],
                round(own[i] / sum(own), 4) if sum(own) else None,
                round(own[i]),
                round(1e6 * own[i] / max(size, 1), 2),
            )
            for i in shown
        ]
        when = step.title(start), from_ms(start), from_ms(end)
        periods.append(Period(*when, size, round(sum(own)), bool(estimated[at]), senses))
    left_out = documents - int(edges[-1] - edges[0])
    return History(subject.word, step.name, names, periods, left_out, None)


def _count(view: View, subject: Subject, bounds: Ints) -> tuple[Floats, Mask]:
    """(periods, senses), and which periods were sampled."""
    size = len(bounds) - 1

    def period_of(documents: Ints) -> Ints:
        return np.searchsorted(bounds, view.timeline.times_of(documents), "right") - 1

    subject = subject.among(shuffled(subject.documents))
    subject = subject.among(np.isin(period_of(subject.documents), np.arange(size)))
    subject = subject.among(np.argsort(period_of(subject.documents), kind="stable"))
    periods = period_of(subject.documents)
    ranks = ordinals(periods)
    # A phrase may be in few of the documents found for it, and a sample of them would say little.
    budget = _DOCUMENTS if subject.is_single else len(periods)
    cut = np.sort(ranks)[budget] if len(periods) > budget else len(periods)
    drawn = ranks < max(cut, _LEAST_A_PERIOD)
    counts = np.zeros((size, len(subject.senses)))
    for found in find_uses(view, subject.among(drawn)):
        np.add.at(counts, (period_of(found.documents), found.senses), 1)
    whole = np.bincount(periods, subject.counts, size)
    read = np.bincount(periods[drawn], subject.counts[drawn], size)
    return counts * (whole / np.maximum(read, 1))[:, None], read < whole
