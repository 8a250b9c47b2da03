"""One word's or sense's rise and fall, by the measure that its events use."""

from itertools import pairwise

import numpy as np

from sensestream.core.arrays import Array, Ints
from sensestream.core.store.versions import from_ms
from .counting import count_senses
from .finding import find_uses
from .messages import Point, Trend
from .periods import FINE_PERIODS, period_bounds, periods_at, usual_step
from .subject import Subject
from .timeline import View


def trend(view: View, subject: Subject) -> Trend:
    """A sense's uses among its word's; a word's documents among all, which takes no tagging."""
    times = view.timeline.times
    if not len(times) or not (step := usual_step(times, FINE_PERIODS)):
        return Trend(subject.word, None, [])
    bounds = period_bounds(times, step)
    size = len(bounds) - 1

    def period_of(documents: Ints) -> Ints:
        return periods_at(bounds, view.timeline.times_of(documents))

    counts: Array
    if subject.only is None:
        periods = period_of(_documents_with(view, subject))
        counts = np.bincount(periods[(periods >= 0) & (periods < size)], minlength=size)
        totals = np.diff(np.searchsorted(times, bounds))
    else:
        senses = count_senses(view, subject, period_of, size)[0]
        counts, totals = senses[:, subject.only], senses.sum(axis=1)
    rows = zip(pairwise(bounds.tolist()), counts.tolist(), totals.tolist(), strict=True)
    points = [
        Point(step.title(start), from_ms(start), from_ms(end), round(count), round(total))
        for (start, end), count, total in rows
    ]
    return Trend(subject.word, step.name, points)


def _documents_with(view: View, subject: Subject) -> Ints:
    if subject.is_single:
        return subject.documents
    found = find_uses(view, subject._replace(senses=[]))
    return np.unique(np.concatenate([subject.documents[:0], *(own.documents for own in found)]))
