"""Settings of `learn`."""

from dataclasses import dataclass

from sensestream.core.errors import UsageError
from sensestream.core.settings import setting
from sensestream.core.text.settings import ParseSettings


@dataclass(frozen=True)
class LearnSettings(ParseSettings):
    """Learning."""

    workers: int | None = setting(None, "Parse in this many processes. By default, one a core.")
    replace: bool = setting(
        False, "Let a document replace one with its id from another row or file, or an erased one."
    )

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"--workers is {self.workers}; it must be at least 1.")
