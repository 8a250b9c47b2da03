"""Cuts a store's time into periods."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ints
from sensestream.core.durations import parse_duration
from sensestream.core.errors import UsageError
from sensestream.core.store.versions import EARLIEST_MS, LATEST_MS, from_ms

MOST_PERIODS, USUAL_PERIODS, FINE_PERIODS = 1000, 24, 48
_DOCUMENTS_A_PERIOD, _OUTLIERS = 8, 0.01
_HOUR = 3_600_000
_FIRST_MONDAY = 4 * 24 * _HOUR
_MONTHS_BEFORE_1970 = 1970 * 12


class Step(NamedTuple):
    """A period's length: in calendar months, or else in milliseconds."""

    name: str
    months: int = 0
    ms: int = 0
    origin: int = 0

    @classmethod
    def parse(cls, text: str) -> "Step":
        if text in _STEPS:
            return _STEPS[text]
        if not text[:1].isdigit():
            raise UsageError(f'--period is "{text}"; choose among {", ".join(_STEPS)}, or as 10d.')
        length = parse_duration(text, "--period", bare_m=False)
        for unit, months in ("y", 12), ("mo", 1):
            if (number := text.removesuffix(unit).strip()).isdecimal():
                return cls(text, months=months * int(number))
        return cls(text, ms=max(int(length.total_seconds() * 1000), 1))

    def number(self, times: Ints) -> Ints:
        if not self.months:
            return (times - self.origin) // self.ms
        months = times.astype("M8[ms]").astype("M8[M]").astype(np.int64)
        return (months + _MONTHS_BEFORE_1970) // self.months

    def start(self, numbers: Ints) -> Ints:
        starts = numbers * self.ms + self.origin
        if self.months:
            months = numbers * self.months - _MONTHS_BEFORE_1970
            starts = months.astype("M8[M]").astype("M8[ms]").astype(np.int64)
        return starts.clip(EARLIEST_MS, LATEST_MS)

    def title(self, start: int) -> str:
        moment = from_ms(start)
        if self.months == 3:
            return f"{moment.year}-Q{moment.month // 3 + 1}"
        width = 4 if self.months >= 12 else 7 if self.months else 16 if self.ms % _DAY else 10
        return moment.isoformat(" ")[:width]


_DAY = 24 * _HOUR
_STEPS = {
    step.name: step
    for step in (
        Step("hour", ms=_HOUR),
        Step("day", ms=_DAY),
        Step("week", ms=7 * _DAY, origin=_FIRST_MONDAY),
        Step("month", months=1),
        Step("quarter", months=3),
        Step("year", months=12),
        Step("decade", months=120),
        Step("century", months=1200),
    )
}


def _bulk(times: Ints) -> Ints:
    """The first and last time, but for the few at either end that may be wrong."""
    spare = min(max(1, int(_OUTLIERS * len(times))), (len(times) - 1) // 3)
    return times[[spare, -1 - spare]]


def usual_step(times: Ints, most: int = USUAL_PERIODS) -> Step | None:
    """The finest step that gives a readable chart. None if the sorted times make no history."""
    bulk = _bulk(times)
    if bulk[1] - bulk[0] <= _HOUR:
        return None
    most = min(most, max(len(times) // _DOCUMENTS_A_PERIOD, 4))
    steps = list(_STEPS.values())
    sizes = [int(np.ptp(step.number(bulk))) + 1 for step in steps]
    at = next((at for at, size in enumerate(sizes) if size <= most), len(steps) - 1)
    # A year's twelve months are better than a year alone, and years alone than their quarters.
    at -= at > 0 and sizes[at] < 3
    while at + 1 < len(steps) and _filled(steps[at + 1], times) == _filled(steps[at], times):
        at += 1
    return steps[at]


def covering_step(times: Ints, most: int) -> Step:
    """The finest step, of a day or more, that holds all these times in so many periods."""
    steps = [step for step in _STEPS.values() if step.months or step.ms >= _DAY]
    return next((step for step in steps if np.ptp(step.number(times)) < most), steps[-1])


def _filled(step: Step, times: Ints) -> int:
    return int(np.count_nonzero(np.diff(step.number(times)))) + 1


def periods_at(bounds: Ints, times: Ints) -> Ints:
    """Each time's period; -1 before the first, and the number of periods after the last."""
    return np.searchsorted(bounds, times, "right") - 1


def period_bounds(times: Ints, step: Step) -> Ints:
    """Where each period starts and the last ends. They stop at a long gap outside the bulk."""
    first, last = step.number(_bulk(times)).tolist()
    filled = np.unique(step.number(times))
    gaps = np.flatnonzero(np.diff(filled) > max(3, (last - first) // 4))
    first = filled[gaps + 1][filled[gaps + 1] <= first].max(initial=filled[0])
    last = filled[gaps][filled[gaps] >= last].min(initial=filled[-1])
    if last - first >= MOST_PERIODS:
        raise UsageError(
            f'--period is "{step.name}", which makes {last - first + 1:,} periods; the limit is '
            f"{MOST_PERIODS:,}. Choose a longer one."
        )
    return step.start(np.arange(first, last + 2))
