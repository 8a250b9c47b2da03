"""When a change in a sense's share is more than chance."""

from collections.abc import Sequence
from datetime import timedelta
from typing import TypeVar

import numpy as np
from scipy.special import betaln

from sensestream.core.arrays import Ints
from sensestream.core.model.induced import Movement

T = TypeVar("T")

MIN_DOCUMENTS = 8
MIN_RATIO = 3
EMERGED_P, FADED_P = 1e-4, 1e-3
"""A sense shows its absence only in the few recent documents, so less is asked of fading."""

_RATIO_TOGETHER, _TOGETHER_P = 5, 1e-4
_LEAST_GROWTH = 2.0
_RECENT_SHARE = 1 / 6
_HOUR_MS = 3_600_000
_OUTLIERS = 0.01


def recent_since(times: Ints, window: timedelta | None) -> int | None:
    """Where the recent period starts, given the sorted times. None if they make no history.

    Quantiles and not extremes, so that a wrong date moves nothing.
    """
    if len(times) < 2 * MIN_DOCUMENTS:
        return None
    spare = max(1, int(_OUTLIERS * len(times)))
    earliest, latest = int(times[spare]), int(times[-1 - spare])
    if latest - earliest <= _HOUR_MS:
        return None
    if window is not None:
        since = latest - int(window.total_seconds() * 1000)
    else:
        since = int(times[int(len(times) * (1 - _RECENT_SHARE))])
    if since <= earliest:  # times come in a few lumps, such as years: take the later lumps
        since = int(times[np.searchsorted(times, earliest, "right")]) if window is None else since
    return since if since > earliest else None


def fisher_p(count: int, of: int, other: int, of_other: int) -> float:
    """The chance of a first share this far above the second, by Fisher's exact test.

    Importing scipy.stats, which has it, would take longer than a small comparison does.
    """
    both = count + other
    first = np.arange(count, min(of, both) + 1)
    chosen = np.array([first, both - first, np.full_like(first, both)])
    among = np.array([[of], [of_other], [of + of_other]])
    ways = -betaln(among - chosen + 1, chosen + 1) - np.log(among + 1)
    return float(min(np.exp(ways[0] + ways[1] - ways[2]).sum(), 1))


def movement(documents: Ints, of_documents: Ints, emerged_p: float = EMERGED_P) -> Movement | None:
    """Judge one sense by its documents before and after, among all those of its word.

    Documents and not uses, so that one long text proves nothing.
    """
    before, after = zip(documents.tolist(), of_documents.tolist(), strict=True)
    if _is_significant(*after, *before, emerged_p):
        return "emerged"
    return "faded" if _is_significant(*before, *after, FADED_P) else None


def faded_together(documents: Ints) -> list[int]:
    """A meaning that was cut into small senses may fade with none of them proving it alone.

    `documents` is (before and after, senses). The senses are picked for their fall, so more is
    asked of them than of one.
    """
    (before, after), (of_before, of_after) = documents, documents.sum(axis=1).tolist()
    fell = (before >= MIN_DOCUMENTS) & (before * of_after >= _RATIO_TOGETHER * after * of_before)
    counts = int(before[fell].sum()), of_before, int(after[fell].sum()), of_after
    proven = fell.sum() > 1 and _is_significant(*counts, _TOGETHER_P)
    return np.flatnonzero(fell).tolist() if proven else []


def _is_significant(count: int, of: int, other: int, of_other: int, p: float) -> bool:
    large = count >= MIN_DOCUMENTS and count * of_other >= MIN_RATIO * other * of
    return large and fisher_p(count, of, other, of_other) < p


def news(moved: Sequence[tuple[T, float]]) -> list[T]:
    """When one sense's share rises, the others' must fall. The news is the one that itself moved.

    Each comes with how many times commoner it is in all the text, on the side of its larger share.
    """
    enough = min(max((growth for _, growth in moved), default=0), _LEAST_GROWTH)
    return [sense for sense, growth in moved if growth >= enough]
