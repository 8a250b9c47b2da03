"""Settings of the contextual method."""

import re
from dataclasses import dataclass
from pathlib import Path

from sensestream.core.durations import parse_duration
from sensestream.core.methods.grounded.settings import GroundedSettings
from sensestream.core.settings import setting


@dataclass(frozen=True, kw_only=True)
class ContextualSettings(GroundedSettings):
    """With --method contextual."""

    encoder: str | None = setting(
        None, "A masked language model: its name on the hub, or a folder. By default, DistilBERT."
    )
    watch: str | None = setting(
        None, 'A file of words, one a line, that are always contextual. "" is none.'
    )
    budget: str = setting("10min", "About how long a rebuild may encode. 0s is watched words only.")

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.budget_seconds
        # Later rebuilds remember these, and may be run from another folder.
        if self.watch:
            object.__setattr__(self, "watch", str(Path(self.watch).absolute()))
        if self.encoder and Path(self.encoder).is_dir():
            object.__setattr__(self, "encoder", str(Path(self.encoder).resolve()))

    @property
    def asks_for_contextual(self) -> bool:
        return bool(self.encoder or self.watch) or self.budget != ContextualSettings.budget

    @property
    def budget_seconds(self) -> float:
        if re.fullmatch(r"0+ ?(s|m|min|h)?", self.budget.strip()):
            return 0
        return parse_duration(self.budget, "--budget").total_seconds()
