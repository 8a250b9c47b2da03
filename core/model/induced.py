"""What a method is given in a rebuild, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from sensestream.core.arrays import Floats, Ints
from sensestream.core.encoding.settings import Device
from sensestream.core.messages import Example, Nature, NewsKind, Prevalence, Sense
from sensestream.core.progress import Progress
from sensestream.core.store.quoting import Quoter
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.vocabulary import Vocabulary
from sensestream.core.text.pipelines import language_of
from sensestream.core.thesaurus.similarity import Thesaurus
from .files import Parts
from .inventory import Inventory

Movement = Literal["emerged", "faded"]

BACKGROUND, EARLIER, RECENT = range(3)
STRATA = 3
"""Uses are drawn apart from the undated, the earlier and the recent documents."""
PER_SEGMENT = 3
"""Uses of a word that are drawn from one segment, so that no short text outvotes the rest."""


@dataclass(frozen=True)
class Periods:
    """A store's timeline."""

    cuts: Ints
    since: int
    """Where the recent documents start."""
    end: int
    """Just past the last document's time."""
    sources_vary: bool
    sizes: Ints
    """The documents in each."""

    def __len__(self) -> int:
        return len(self.cuts) + 1

    def of(self, times: Ints) -> Ints:
        return np.searchsorted(self.cuts, times, "right")


@dataclass(frozen=True, kw_only=True)
class InductionJob:
    snapshot: Snapshot
    quoter: Quoter
    progress: Progress
    previous: Inventory | None
    """The newest model of the method's family, without its lessons."""
    same_settings: bool
    """Whether that was made with these settings."""
    full: bool
    """Whether every word is to be done again, even if little has changed."""
    device: Device
    periods: Periods | None
    """None if the documents make no history."""

    @property
    def language(self) -> str:
        return language_of(self.snapshot.totals.pipeline)


class SampleCounts(NamedTuple):
    """A word's drawn uses and their documents, for each sense."""

    uses: Ints
    documents: Ints
    of_documents: int
    """The documents with any of its senses."""


@dataclass(slots=True)
class Change:
    """News of a word or of one of its senses, which is an event unless it has been told."""

    kind: NewsKind
    sense: int
    """Among the word's. If the word itself took off, the one that most of those uses have."""
    before: Prevalence
    after: Prevalence
    since: int
    until: int
    """These two bound `after`, in milliseconds."""
    began: int
    score: float
    uses: Ints
    """Those that show it."""
    nature: Nature | None = None
    examples: list[Example] = field(default_factory=list)


@dataclass(slots=True)
class WordSenses:
    senses: list[Sense]
    """Commonest first. Their `sense` is empty until the rebuild gives them ids."""
    overlap: Floats | None = None
    """(the previous model's senses, these): the uses that each pair shares. Without it, senses
    are matched by their related words."""
    counts: SampleCounts | None = None
    changes: Sequence[Change] = ()


@dataclass
class Induced:
    vocabulary: Vocabulary
    """With every lemma filled in."""
    thesaurus: Thesaurus
    words: dict[int, WordSenses]
    """By row of the vocabulary, which is the word's row in the model."""
    parts: Parts
    """The arrays of the method's classifier."""
    kept: dict[int, int] = field(default_factory=dict)
    """Words whose senses stand as they were: their row here, and in the previous model."""
