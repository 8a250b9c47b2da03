"""What tags uses with a model, and what it says of them before that becomes mentions."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol, TypeVar

from sensestream.core.arrays import Floats, Mask
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets

T = TypeVar("T")


class Verdicts(NamedTuple):
    probabilities: Floats
    """Target after target, one for each of its word's senses, in the inventory's order."""
    informed: Mask
    """Whether a target's context had any evidence. If not, its probabilities are ignored."""
    clues: list[list[str]] | None = None
    """For each target, what spoke for its likeliest sense."""


class Classifier(Protocol):
    def classify(self, passages: Passages, targets: Targets, *, explain: bool) -> Verdicts:
        """Every target's word has two senses or more."""


def choose_clues(pulls: Iterable[tuple[T, float]], most: int = 5) -> list[T]:
    """The features that speak most for the likeliest sense against the next, each once."""
    ranked = sorted(pulls, key=lambda pair: -pair[1])
    return list(dict.fromkeys(feature for feature, pull in ranked if pull > 0))[:most]
