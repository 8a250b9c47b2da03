"""Settings of teaching."""

from dataclasses import dataclass

from sensestream.core.errors import UsageError
from sensestream.core.model.format import ClassifierName
from sensestream.core.settings import setting


@dataclass(frozen=True)
class TeachSettings:
    """Teaching."""

    classifier: ClassifierName = setting(
        "ridge", "What tags the word: a ridge regression, or the weaker but plainer decision list."
    )
    bootstrap: bool = setting(True, "Learn from the store's own uses too, by Yarowsky's algorithm.")
    threshold: float = setting(0.8, "How sure bootstrapping must be of a use to learn from it.")
    one_sense_per_discourse: bool = setting(
        True, "While bootstrapping, spread a document's prevailing sense to its other uses."
    )

    def __post_init__(self) -> None:
        if not 0.5 <= self.threshold < 1:
            raise UsageError(f"--threshold is {self.threshold}; it must be from 0.5 to under 1.")
