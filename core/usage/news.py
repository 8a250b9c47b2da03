"""A page of events, with counts of all that were chosen: by kind, and along the timeline."""

from collections import Counter
from collections.abc import Collection
from itertools import pairwise
from typing import Literal, get_args

import numpy as np

from sensestream.core.messages import EventKind, SenseEvent
from sensestream.core.model.inventory import Inventory
from sensestream.core.store.versions import from_ms, to_ms
from .events import labels_of_heirs, strongest, with_new_ids
from .messages import News, NewsPeriod, took_off
from .periods import FINE_PERIODS, covering_step

NewsOrder = Literal["strongest", "latest"]
"""`latest` goes by when each began."""


def news_page(
    events: list[SenseEvent],
    inventory: Inventory,
    kinds: Collection[EventKind],
    order: NewsOrder,
    page: slice,
) -> News:
    """`events` are of all kinds, oldest first."""
    counts = Counter(event.event for event in events)
    chosen = strongest([event for event in events if event.event in kinds], None)
    if order == "latest":
        chosen.sort(key=lambda event: took_off(event) or event.time, reverse=True)
    shown = [with_new_ids(event, inventory) for event in chosen[page]]
    return News(
        events=shown,
        labels=labels_of_heirs(shown, inventory),
        total=len(chosen),
        more=page.stop < len(chosen),
        kinds={kind: counts[kind] for kind in get_args(EventKind)},
        periods=_periods(chosen),
    )


def _periods(events: list[SenseEvent]) -> list[NewsPeriod]:
    dated = [(to_ms(began), event.event) for event in events if (began := took_off(event))]
    if not dated:
        return []
    times = np.array([time for time, _ in dated])
    step = covering_step(times, FINE_PERIODS)
    numbers = step.number(times)
    bounds = step.start(np.arange(numbers.min(), numbers.max() + 2)).tolist()
    periods = [NewsPeriod(step.title(a), from_ms(a), from_ms(b), {}) for a, b in pairwise(bounds)]
    for at, (_, kind) in zip((numbers - numbers.min()).tolist(), dated, strict=True):
        periods[at].kinds[kind] = periods[at].kinds.get(kind, 0) + 1
    return periods
