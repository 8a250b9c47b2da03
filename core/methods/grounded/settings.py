"""Settings of the default method."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from sensestream.core.durations import parse_duration
from sensestream.core.model.method import InductionSettings
from sensestream.core.settings import setting

Granularity = Literal["coarse", "default", "fine"]


@dataclass(frozen=True, kw_only=True)
class GroundedSettings(InductionSettings):
    """With --method grounded."""

    granularity: Granularity = setting("default", "How readily two kinds of use are two senses.")
    phrases: bool = setting(True, 'Make compounds such as "hot dog" words of their own.')
    ego_seeds: bool = setting(True, "Start one clustering of each word from its ego network.")
    recent: str | None = setting(
        None, "Look for change in this last period, such as 30d. By default, the newest sixth."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.recent_window

    @property
    def recent_window(self) -> timedelta | None:
        return parse_duration(self.recent, "--recent", bare_m=False) if self.recent else None
