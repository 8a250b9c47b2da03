"""What a method hands back to the rebuild."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from sensestream.core.arrays import Floats, Ints
from sensestream.core.messages import Example, Sense
from sensestream.core.model.folder import Parts
from sensestream.core.senses.vocabulary import Vocabulary
from sensestream.core.thesaurus.similarity import Thesaurus


class Trend(NamedTuple):
    """A word's senses before and in the recent stretch, among the uses that were drawn."""

    since: datetime
    uses: Floats
    """(2, senses)"""
    documents: Ints
    """(2, senses)"""
    of_documents: Ints
    """(2,)"""
    examples: dict[int, list[Example]]
    """For a sense that has emerged, recent uses; for one that has faded, earlier ones."""


@dataclass(slots=True)
class WordSenses:
    senses: list[Sense]
    """Commonest first. Their `sense` is empty until the rebuild gives them ids."""
    overlap: Floats | None = None
    """(the previous model's senses, these): the uses that each pair shares. Without it, senses
    are matched by their related words."""
    documents: Ints | None = None
    """The number of documents that each sense was drawn from."""
    trend: Trend | None = None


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
