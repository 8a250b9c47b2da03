"""Time ranges as people type them: 2025, 2025-03, 2024..2025-06, 30d.., ..2020."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sensestream.core.durations import parse_duration
from sensestream.core.errors import UsageError
from sensestream.core.store.versions import to_ms

Moment = str | datetime | None
EARLIEST, LATEST = -(2**62), 2**62

_CALENDAR = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?")
_AGO = re.compile(r"[\d.]+ ?[a-z]+")


class TimeRange(NamedTuple):
    """Milliseconds since 1970, `end` excluded."""

    start: int = EARLIEST
    end: int = LATEST

    def holds(self, time: int) -> bool:
        return self.start <= time < self.end

    @classmethod
    def between(
        cls, since: Moment, until: Moment, flags: tuple[str, str] = ("--since", "--until")
    ) -> "TimeRange":
        """Both ends are included whole: until 2025 is until that year is over."""
        start = _bounds(since, flags[0]).start if since else EARLIEST
        end = _bounds(until, flags[1]).end if until else LATEST
        if start >= end:
            raise UsageError(f'The time range from "{since}" to "{until}" ends before it starts.')
        return cls(start, end)

    @classmethod
    def parse(cls, text: str, flag: str) -> "TimeRange":
        since, dots, until = (part.strip() for part in text.partition(".."))
        if not since and not until:
            raise UsageError(
                f'{flag} is "{text}"; give a time range such as 2025 or 2020..2024-06.'
            )
        if not dots and not _AGO.fullmatch(since):
            until = since
        return cls.between(since, until, (flag, flag))


def _bounds(moment: str | datetime, flag: str) -> TimeRange:
    try:
        if isinstance(moment, str):
            text = moment.strip()
            if found := _CALENDAR.fullmatch(text):
                return _calendar(*(int(part) for part in found.groups() if part))
            if _AGO.fullmatch(text):
                moment = datetime.now(UTC) - parse_duration(text, flag, bare_m=False)
            else:
                moment = datetime.fromisoformat(text)
    except (ValueError, OverflowError):
        raise UsageError(
            f'{flag} has "{moment}"; write a time like 2025, 2025-03, 2025-03-01 or '
            "2025-03-01T10:00Z, or like 30d for 30 days ago."
        ) from None
    return TimeRange(to_ms(moment), to_ms(moment) + 1)


def _calendar(year: int, month: int | None = None, day: int | None = None) -> TimeRange:
    start = datetime(year, 1 if month is None else month, 1 if day is None else day)
    if day is not None:
        end = start + timedelta(days=1)
    elif month is not None:
        end = datetime(year + month // 12, month % 12 + 1, 1)
    else:
        end = datetime(year + 1, 1, 1)
    return TimeRange(to_ms(start), to_ms(end))
