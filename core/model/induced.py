"""What a method is given in a rebuild, and what it hands back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

from sensestream.core.arrays import Floats, Ints
from sensestream.core.encoding.settings import Device
from sensestream.core.messages import Example, Prevalence, Sense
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

    @property
    def language(self) -> str:
        return language_of(self.snapshot.totals.pipeline)


class StratumCounts(NamedTuple):
    """A word's drawn uses, a row for each stratum and a column for each sense."""

    uses: Ints
    documents: Ints
    of_documents: Ints
    """The documents with any of its senses, in each stratum."""

    def prevalence(self, stratum: int, sense: int) -> Prevalence:
        share = round(float(self.uses[stratum, sense] / self.uses[stratum].sum()), 4)
        return Prevalence(
            share, int(self.documents[stratum, sense]), int(self.of_documents[stratum])
        )


@dataclass(slots=True)
class WordSenses:
    senses: list[Sense]
    """Commonest first. Their `sense` is empty until the rebuild gives them ids."""
    overlap: Floats | None = None
    """(the previous model's senses, these): the uses that each pair shares. Without it, senses
    are matched by their related words."""
    counts: StratumCounts | None = None
    since: datetime | None = None
    """Where the recent period starts."""
    movements: Mapping[int, tuple[Movement, list[Example]]] = field(default_factory=dict)
    """The senses that have emerged or faded, with examples from where they are common."""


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
