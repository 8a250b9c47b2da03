"""A use of a word whose sense is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sensestream.core.messages import Context
from sensestream.core.reading.records import Rejected

Graded = Mapping[str, float]
"""One use's senses and how well each applies, on any scale. Empty for an abstention."""


@dataclass(frozen=True)
class Instance:
    """One labelled use, from a file of contexts or from a key."""

    item: str
    """The word as keys spell it, such as `bank.n`. Senses are compared within an item."""
    id: str
    senses: Graded
    context: Context | None = None
    """A key has none."""
    line: int = 0
    answer: Graded | None = None
    """A system's answer, where the file holds one beside the gold."""

    @property
    def sense(self) -> str | None:
        return best(self.senses)


@dataclass
class Labelled:
    """What a file holds."""

    instances: list[Instance] = field(default_factory=list)
    rejected: list[Rejected] = field(default_factory=list)
    key: Path | None = None
    unlabelled: int = 0
    """Uses that were left out because the key lacks them."""


def best(senses: Graded) -> str | None:
    """The sense with the highest grade; of equals, the first."""
    return max(senses, key=senses.__getitem__, default=None)


def item_of(context: Context) -> str:
    start, end = context.span or (0, 0)
    return f"{(context.word or context.text[start:end]).lower()}.{(context.pos or 'noun')[0]}"
