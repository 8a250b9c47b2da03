"""The two sets of documents that a comparison is of."""

from collections import defaultdict

import numpy as np

from sensestream.core.arrays import Ints
from sensestream.core.errors import InputError, UsageError
from sensestream.core.reading.fields import listed, locate, value_at
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.versions import from_ms
from .time_ranges import TimeRange
from .timeline import Timeline


def by_time(timeline: Timeline, typed: tuple[str, str]) -> list[Ints]:
    before, after = ranges = (
        TimeRange.parse(typed[0], "--before"),
        TimeRange.parse(typed[1], "--after"),
    )
    if before.end > after.start:
        raise UsageError("--before must end before --after starts, as in 2020..2024 and 2025.")
    if not len(timeline.times):
        raise InputError("No document has a time, so there are no time ranges to compare.")
    sides = [timeline.numbers_in(time_range) for time_range in ranges]
    for flag, numbers in zip(("--before", "--after"), sides, strict=True):
        if not len(numbers):
            first, last = (from_ms(time).date() for time in timeline.times[[0, -1]])
            raise InputError(f"{flag} holds no document: they are dated {first} to {last}.")
    return sides


def by_field(snapshot: Snapshot, field: str, values: tuple[str, str]) -> list[Ints]:
    """`field` is a dotted path within `meta`. A document that has a list is on the side of each."""
    if values[0].casefold() == values[1].casefold():
        raise UsageError(f'--before and --after are both "{values[0]}".')
    found, path = defaultdict[str, list[int]](list), field.removeprefix("meta.")
    for number, version in snapshot.documents():
        meta = version.meta
        value = value_at(meta, locate(meta, field) or locate(meta, path))
        for own in value if isinstance(value, list) else [] if value is None else [value]:
            found[str(own).strip().casefold()].append(number)
    for value in values:
        if value.casefold() not in found:
            commonest = sorted(found, key=lambda own: -len(found[own]))
            raise InputError(
                f'No document has "{value}" in {field}. Its values: {listed(commonest)}.'
            )
    return [np.unique(found[value.casefold()]) for value in values]
