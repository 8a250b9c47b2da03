"""What a model records of users' lessons. Reading it needs no compiled code."""

import re
from typing import Self

import msgspec

from sensestream.core.model.files import Folder
from sensestream.core.teaching.lessons import Seed
from sensestream.core.teaching.settings import ClassifierName

ONLY_TAUGHT = "taught"
"""The method of a model that holds nothing but lessons."""
PREFIX = "taught."
CATALOGUE, ENTRIES, RULES, WEIGHTS = (
    PREFIX + name for name in ("catalogue", "entries", "rules", "weights")
)
"""The last three are blobs, one for each of the catalogue's words."""

_INDUCED = re.compile(r"\d{1,3}")


def sense_id(word: str, name: str) -> str:
    """`apple#company`. A small number would pass for an induced sense's, so 2 is `apple#t2`."""
    return f"{word}#t{name}" if _INDUCED.fullmatch(name) else f"{word}#{name}"


class Rule(msgspec.Struct):
    """A line of a decision list. The last one, the default, has no test."""

    test: str | None
    sense: str
    strength: float
    """The smoothed log of the odds of this sense against the others, where the test holds."""
    uses: int
    """The labelled uses in which the test holds."""


class TaughtWord(msgspec.Struct):
    word: str
    id: int
    aliases: list[str]
    names: list[str]
    """Of its senses, commonest first."""
    priors: list[float]
    classifier: ClassifierName
    uses: int
    lesson: str = ""
    """A hash of the lesson that it was trained on."""


class Trained(msgspec.Struct):
    """A word's part of a model, and how its training went."""

    word: TaughtWord
    entries: bytes
    rules: bytes
    weights: bytes
    residuals: list[int] = []
    unmatched: list[Seed] = []


class Catalogue(msgspec.Struct):
    words: list[TaughtWord] = []
    names: dict[str, dict[str, str]] = {}
    """By word: the id under which an induced sense is shown. Senses that share one are merged."""

    @classmethod
    def load(cls, folder: Folder) -> Self:
        if CATALOGUE not in folder:
            return cls()
        return msgspec.json.decode(folder[CATALOGUE].data, type=cls)
