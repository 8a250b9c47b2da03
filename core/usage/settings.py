"""Settings of a word's history."""

from dataclasses import dataclass

from sensestream.core.settings import setting


@dataclass(frozen=True)
class HistorySettings:
    """History."""

    period: str | None = setting(
        None, "hour, day, week, month, quarter, year, decade or such as 10d. By default, what fits."
    )
