"""Times as people write them, turned into UTC. What could mean two things is refused."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta

from sensestream.core.errors import InputError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_COUNTS = {
    "seconds": (_EPOCH, timedelta(seconds=1)),
    "milliseconds": (_EPOCH, timedelta(milliseconds=1)),
    "spreadsheet": (datetime(1899, 12, 30, tzinfo=UTC), timedelta(days=1)),
}
NAMED_FORMATS = ("day-first", "month-first", *_COUNTS)

_NO_TIME = frozenset({"", "-", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "\\n"})
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([-/. ]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_ZONE_HOURS = {"UT": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6}
_ZONE_HOURS |= {"PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
_LONGEST = 100
_FEWEST_DAYS = 10_000
"""A spreadsheet's 1927. A smaller number is a duration or a count."""


class AmbiguousTimeError(InputError):
    """The value is a time, and only --time-format can say which."""


def to_time(value: object, format: str | None = None) -> datetime | None:
    """The moment that `value` names, or None for a blank. With no zone it is taken as UTC."""
    if value is None:
        return None
    try:
        if isinstance(value, datetime):
            moment = value
        elif isinstance(value, date):
            moment = datetime(value.year, value.month, value.day)
        elif (text := str(value).strip()).lower() in _NO_TIME:
            return None
        else:
            moment = _parse(text, format)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        fix = f'does not fit --time-format "{format}"' if format else "is not a date"
        raise InputError(
            f'The time "{str(value)[:_LONGEST]}" {fix}. Write it like 2026-03-01, '
            "give its pattern with --time-format, or name another field with --time-field."
        ) from None


def is_time(value: object, format: str | None = None) -> bool:
    """Whether the value is a time or a blank, though it may be unclear which time."""
    try:
        to_time(value, format)
    except InputError as error:
        return isinstance(error, AmbiguousTimeError)
    return True


def _parse(text: str, format: str | None) -> datetime:
    if len(text) > _LONGEST:
        raise ValueError(text)
    if format and format not in NAMED_FORMATS:
        with suppress(ValueError):
            return datetime.strptime(text, format)
        return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        return _from_number(text, format)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return _from_words(text, format)


def _from_number(text: str, format: str | None) -> datetime:
    number = float(text)
    if format in _COUNTS:
        origin, step = _COUNTS[format]
        return origin + number * step
    if number.is_integer() and 1000 <= number < 3000:
        return datetime(int(number), 1, 1)
    if len(text) in (8, 14) and text.isdigit():
        with suppress(ValueError):
            return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if 0 < abs(number) < 1e8:
        raise (AmbiguousTimeError if number >= _FEWEST_DAYS else InputError)(
            f"The time {text} could count days or seconds. "
            "Say which with --time-format spreadsheet or --time-format seconds."
        )
    # 1e11 seconds is the year 5138, so a larger number counts thousandths, or finer still.
    per_second = next((scale for scale in (1, 1e3, 1e6) if abs(number) < 1e11 * scale), 1e9)
    return _EPOCH + timedelta(seconds=number / per_second)


def _from_words(text: str, format: str | None) -> datetime:
    from dateutil import parser

    if found := _YEAR_LAST.search(text):
        first, second, year = int(found[1]), int(found[3]), found[4]
        if format is None and found[2] == "." and len(year) == 4:
            format = "day-first"  # as in every country that writes dates with dots
            if second > 12:
                raise AmbiguousTimeError(
                    f'"{text}" has dots, but not the day first. Give --time-format month-first.'
                )
        if format is None and (len(year) == 2 or (first != second and max(first, second) <= 12)):
            raise AmbiguousTimeError(
                f'The day and month of "{text}" could be swapped. Say which comes first with '
                '--time-format day-first, month-first, or a pattern such as "%d/%m/%Y".'
            )
        if format and (second if format == "day-first" else first) > 12:
            raise ValueError(text)
    text = re.sub(r"(?:GMT|UTC)(?=[+-]\d)", "", text)  # dateutil reads GMT+1 as one hour behind
    day_first = bool(found) and format == "day-first"
    moment = parser.parse(text, default=datetime.min, dayfirst=day_first, tzinfos=_zone)
    if moment.year == datetime.min.year:  # it names no year
        raise ValueError(text)
    return moment


def _zone(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in _ZONE_HOURS:
        raise ValueError(name)
    return _ZONE_HOURS[name] * 3600
