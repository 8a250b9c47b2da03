"""How often each of a word's senses was used, period by period."""

from itertools import pairwise

import numpy as np

from sensestream.core.store.versions import from_ms
from .counting import count_senses
from .messages import History, Period, SenseCount, SenseName
from .periods import Step, period_bounds, periods_at, usual_step
from .subject import Subject
from .timeline import View


def history(view: View, subject: Subject, period: str | None, most: int) -> History:
    """`subject` has senses. With no `period`, there are about `most` periods or fewer.

    The totals of a single word are exact, even where it is sampled.
    """
    snapshot, timeline = view.snapshot, view.timeline
    shown = [i for i in range(len(subject.senses)) if subject.only in (None, i)]
    names = [SenseName(*subject.senses[i]) for i in shown]
    step, documents = Step.parse(period) if period else None, snapshot.totals.documents
    if not len(timeline.times):
        reason = "No document has a time. Give each a time field, or name one when you learn them."
        return History(subject.word, period, names, [], documents, reason)
    if not (step := step or usual_step(timeline.times, most)):
        reason = "The documents' times lie within one hour, which is no history."
        return History(subject.word, period, names, [], documents, reason)
    bounds = period_bounds(timeline.times, step)
    edges = np.searchsorted(timeline.times, bounds)
    tokens = [timeline.tokens_of(snapshot, timeline.numbers[a:b]).sum() for a, b in pairwise(edges)]
    counts, estimated = count_senses(
        view, subject, lambda numbers: periods_at(bounds, timeline.times_of(numbers)), len(tokens)
    )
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
