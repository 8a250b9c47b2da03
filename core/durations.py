"""Lengths of time as people type them: 90s, 15min, 12h, 30d, 2w, 6mo, 1y."""

import re
from datetime import timedelta

from .errors import UsageError

_YEAR = 31_557_600
_SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 604800}
_SECONDS |= {"mo": _YEAR // 12, "y": _YEAR}
_DURATION = re.compile(rf"(\d{{1,6}}(?:\.\d+)?) ?({'|'.join(_SECONDS)})")


def parse_duration(text: str, flag: str, *, bare_m: bool = True) -> timedelta:
    """`bare_m` takes 6m for minutes. Turn it off wherever months could be meant."""
    match = _DURATION.fullmatch(text.strip())
    if not match or not float(match[1]):
        raise UsageError(
            f'{flag} is "{text}"; give a positive number and a unit: '
            "90s, 15min, 12h, 30d, 2w, 6mo or 1y."
        )
    if match[2] == "m" and not bare_m:
        raise UsageError(
            f'{flag} is "{text}", which could be minutes or months. '
            f"Write {match[1]}min or {match[1]}mo."
        )
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])
