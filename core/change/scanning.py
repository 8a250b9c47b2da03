"""Scans a whole timeline for the stretches in which something became far commoner."""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ints, kernel
from .trends import MIN_DOCUMENTS, MIN_RATIO

SIGNIFICANT = 15.0
"""A log-likelihood ratio. Chance must seldom give it in any rebuild's thousands of scans."""
_ONSET, _ONSET_PART = 5.0, 0.1
"""An earlier step is the start of a rise if it is this clear, and this part of the final rate."""
_STEPS, _FEWEST = 32, 2 * MIN_DOCUMENTS


class Rise(NamedTuple):
    """Periods `began` to `end`, which is excluded, against all before them."""

    began: int
    end: int
    strength: float
    """The log-likelihood ratio."""

    @property
    def sides(self) -> tuple[slice, slice]:
        """The periods before it, and its own."""
        return slice(self.began), slice(self.began, self.end)


def period_cuts(times: Ints, since: int) -> Ints:
    """Cuts sorted times into periods: by equal time, by equal numbers of documents, and ever finer
    towards the end, so that the latest batch stands apart. Each cut is a document's time."""
    count = len(times)
    low, high = times[[count // 100, -1 - count // 100]]
    by_time = np.searchsorted(times, np.linspace(low, high, _STEPS + 1))
    latest = count - (count / _STEPS / 2 ** np.arange(1, 12)).astype(np.int64)
    places = [by_time, np.arange(_STEPS) * count // _STEPS, latest[latest <= count - _FEWEST]]
    chosen = np.concatenate([*places, np.searchsorted(times, [since])])
    cuts = np.unique(times[chosen.clip(max=count - 1)])
    return np.asarray(cuts[cuts > times[0]])


def find_rises(counts: Ints, totals: Ints, least: float = SIGNIFICANT) -> list[Rise]:
    """Of `counts` among `totals`, period by period. The strongest, then any before it began.

    The stretch that differs most is usually late in a rise. So its start is moved back over each
    earlier step up, unless that step lasted long enough to be a rise of its own. A step's first
    stragglers may come years before its bulk, so those under a tenth of the final rate are cut off.
    """
    sums, wholes = _sums(counts), _sums(totals)
    rises, stop = [], len(counts)
    while (best := Rise(*_strongest(sums, wholes, stop, MIN_DOCUMENTS, 0))).strength >= least:
        began, rate = best.began, _rate(sums, wholes, best.began, best.end)
        while (step := Rise(*_strongest(sums, wholes, began, 3, began))).strength >= _ONSET:
            short = wholes[began] - wholes[step.began] <= wholes[best.end] - wholes[began]
            if not short or _rate(sums, wholes, step.began, began) < _ONSET_PART * rate:
                break
            began = step.began
        surplus = (sums - _ONSET_PART * rate * wholes)[began : best.began + 1]
        rises.append(best._replace(began=began + int(surplus.argmin())))
        stop = began
    return rises


def find_fall(counts: Ints, totals: Ints) -> Rise | None:
    """One that lasts to the present: in time run backwards, a rise that lasts to the start."""
    sums, wholes = _sums(counts[::-1]), _sums(totals[::-1])
    start, _, strength = _strongest(sums, wholes, len(counts), MIN_DOCUMENTS, len(counts))
    return Rise(len(counts) - start, len(counts), strength) if strength >= SIGNIFICANT else None


def _sums(counts: Ints) -> Array:
    return np.append(0, np.cumsum(counts)).astype(np.float64)


def _rate(sums: Array, wholes: Array, start: int, end: int) -> float:
    return float((sums[end] - sums[start]) / max(wholes[end] - wholes[start], 1))


@kernel
def _strongest(
    sums: Array, wholes: Array, stop: int, fewest: int, ending: int
) -> tuple[int, int, float]:
    """Among the stretches before `stop`: any, or those that have this `ending`. O(periods²)."""
    best = 0, 0, 0.0
    for start in range(1, stop):
        before, of_before = sums[start], wholes[start]
        for end in range(max(start + 1, ending), stop + 1):
            count, of = sums[end] - before, wholes[end] - of_before
            if count >= fewest and of_before and count * of_before >= MIN_RATIO * before * of:
                strength = _fit(count, of) + _fit(before, of_before) - _fit(sums[end], wholes[end])
                best = (start, end, strength) if strength > best[2] else best
    return best


@kernel
def _fit(count: float, of: float) -> float:
    """The log-likelihood of a count at its own rate."""
    rest = of - count
    return (count * np.log(count / of) if count > 0 else 0.0) + (
        rest * np.log(rest / of) if rest > 0 else 0.0
    )
