"""What a user taught of one word, as the ledger keeps it."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

import msgspec
import xxhash
import zstandard

from sensestream.core.errors import InputError
from sensestream.core.messages import Span
from sensestream.core.model.format import TaughtWord
from sensestream.core.model.induced import Change
from .settings import TeachSettings

OTHER = "other"
"""The sense of all else, where just one is taught."""
AUTO = "--auto"
"""Where the seeds come from that no user wrote."""


class Seed(msgspec.Struct, omit_defaults=True):
    kind: Literal["example", "collocate", "definition"]
    senses: list[str]
    """An example may fit several."""
    text: str
    where: str
    """Its file and line, for messages."""
    span: Span | None = None
    id: str = ""
    parse: bytes = b""
    pipeline: str = ""
    """What made the parse."""
    document: str = ""
    """The stored document that an example quotes. Erasing that takes the example too."""

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.where}: {cause}")


class Lesson(msgspec.Struct):
    """Either seeds of the user's own senses, or names for the induced ones."""

    word: str
    seeds: list[Seed] = []
    aliases: list[str] = []
    names: dict[str, str] = {}
    """The id under which an induced sense is shown, or one that had another name."""
    settings: TeachSettings = msgspec.field(default_factory=TeachSettings)

    @property
    def senses(self) -> list[str]:
        """In the order of their first seeds."""
        senses = list(dict.fromkeys(sense for seed in self.seeds for sense in seed.senses))
        return [*senses, OTHER] if len(senses) == 1 else senses

    def drop_examples(self, erased: Callable[[str], bool]) -> int:
        """Drop those of erased documents, and say how many. `other` alone teaches nothing."""
        kept = [seed for seed in self.seeds if not (seed.document and erased(seed.document))]
        lost = len(self.seeds) - len(kept)
        if lost:
            self.seeds = kept if any(seed.senses != [OTHER] for seed in kept) else []
        return lost

    def pack(self) -> bytes:
        return zstandard.compress(msgspec.msgpack.encode(self), 1)

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        return msgspec.msgpack.decode(zstandard.decompress(packed), type=cls)


def tidy(name: str) -> str:
    """A sense's name, the same however its spaces and accents were typed."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def digest(packed: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(packed)


@dataclass
class Trained:
    """A word's part of a model, and how its training went."""

    word: TaughtWord
    senses: bytes
    rules: bytes
    weights: bytes
    residuals: Sequence[int] = ()
    unmatched: Sequence[Seed] = ()
    changes: Sequence[Change] = ()
    """Only a rebuild looks for them."""
