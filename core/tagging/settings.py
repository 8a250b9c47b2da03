"""Settings of tagging."""

from dataclasses import dataclass

from sensestream.core.errors import UsageError
from sensestream.core.methods.registry import MethodTagSettings
from sensestream.core.settings import setting


@dataclass(frozen=True)
class ModelChoice:
    """Model."""

    model: int | None = setting(None, "Use this model and not the newest.")


@dataclass(frozen=True)
class TagSettings(MethodTagSettings, ModelChoice):
    """Tagging."""

    min_confidence: float = setting(0.0, "Give no sense where the confidence is lower.")
    explain: bool = setting(False, "Add the clues that decided each mention.")
    only: tuple[str, ...] = setting((), "Keep only the mentions of this sense. May be repeated.")
    discourse: bool = setting(True, "Let a text's mentions of one word inform one another.")
    enrich: bool = setting(False, "Answer with the input record, with its senses added.")

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise UsageError(f"--min-confidence is {self.min_confidence}; it must be from 0 to 1.")
