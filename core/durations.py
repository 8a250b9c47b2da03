"""Lengths of time as people type them: 90s, 15m, 12h, 30d, 2w, 1y."""

import re
from datetime import timedelta

from sensestream.core.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800, "y": 31_557_600}
_DURATION = re.compile(r"(\d{1,6}(?:\.\d+)?) ?([smhdwy])")


def parse_duration(text: str, flag: str) -> timedelta:
    match = _DURATION.fullmatch(text.strip())
    if not match or not float(match[1]):
        raise UsageError(
            f'{flag} is "{text}"; give a positive number and a unit: 90s, 15m, 12h, 30d, 2w or 1y.'
        )
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])
