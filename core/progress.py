"""How long jobs report on themselves, to a progress bar or to metrics."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float], None]


class Progress:
    """Reports nothing. Subclasses draw or measure."""

    @contextmanager
    def stage(self, name: str, total: float | None = None, unit: str = "") -> Iterator[Advance]:
        """Enclose one step of a job. Call the result with each amount of work done."""
        yield lambda amount: None

    def note(self, message: str) -> None:
        """Tell the user what the job did on the way."""

    def warn(self, message: str) -> None:
        """Tell the user of something that does not stop the job."""


SILENT = Progress()
