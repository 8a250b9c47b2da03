"""Settings of a rebuild."""

from dataclasses import asdict, dataclass
from datetime import timedelta
from typing import Any, Literal

from sensestream.core.durations import parse_duration
from sensestream.core.errors import UsageError
from sensestream.core.paper.settings import PaperSettings
from sensestream.core.settings import setting
from sensestream.core.text.words import CLASSES

Method = Literal["grounded", "paper"]
Granularity = Literal["coarse", "default", "fine"]

_HOUSEKEEPING = ("keep", "keep_models", "full")


@dataclass(frozen=True)
class RebuildSettings(PaperSettings):
    """Rebuilding."""

    method: Method = setting("grounded", "How senses are induced.")
    seed: int = setting(0, "The same store and seed give the same first model.")
    pos: str = setting("noun", "The parts of speech that get senses: any of noun,verb,adj.")
    granularity: Granularity = setting("default", "How readily two kinds of use are two senses.")
    min_uses: int = setting(20, "A word needs this many uses to get senses.")
    phrases: bool = setting(True, 'Make compounds such as "hot dog" words of their own.')
    ego_seeds: bool = setting(True, "Start one clustering of each word from its ego network.")
    recent: str | None = setting(
        None, "Look for change in this last stretch, such as 30d. By default, the newest sixth."
    )
    full: bool = setting(False, "Redo every word, and not only those whose evidence has changed.")
    keep: str | None = setting(None, "First erase documents older than this, such as 90d.")
    keep_models: int = setting(5, "Prune all but this many newest models.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := sorted({name.strip() for name in self.pos.split(",")} - set(CLASSES)):
            raise UsageError(f'--pos has "{unknown[0]}"; choose among {", ".join(CLASSES)}.')
        for flag, value, least in (
            ("--seed", self.seed, 0),
            ("--min-uses", self.min_uses, 2),
            ("--keep-models", self.keep_models, 1),
        ):
            if value < least:
                raise UsageError(f"{flag} is {value}; it must be {least} or more.")
        _ = self.recent_window, self.retention

    @property
    def classes(self) -> list[int]:
        return sorted({CLASSES[name] for name in CLASSES if name in self.pos})

    @property
    def recent_window(self) -> timedelta | None:
        return parse_duration(self.recent, "--recent") if self.recent else None

    @property
    def retention(self) -> timedelta | None:
        return parse_duration(self.keep, "--keep") if self.keep else None

    def shaping(self) -> dict[str, Any]:
        """The settings that decide what a model holds."""
        return {key: value for key, value in asdict(self).items() if key not in _HOUSEKEEPING}
