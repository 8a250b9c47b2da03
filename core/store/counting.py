"""The counts of some documents: a pure function of their parses."""

from typing import Literal, get_args

import numpy as np

from sensestream.core.arrays import Ids
from sensestream.core.text.features import dependency_features, trigram_features
from sensestream.core.text.passages import Passages
from .blocks import Block, checksum

Table = Literal["dependencies", "trigrams", "postings"]
"""(feature, word) pairs in the first two; (word, document number) in postings."""
TABLES: tuple[Table, ...] = get_args(Table)

_LANE = 2**64


def count(passages: Passages, numbers: Ids, sign: int) -> dict[Table, Block]:
    """`sign` is 1 to add these documents, and -1 to take them out."""
    dependencies, trigrams = dependency_features(passages), trigram_features(passages)
    words = passages.words.take(trigrams.tokens)
    pairs: dict[Table, tuple[Ids, Ids]] = {
        "dependencies": (dependencies.ids, passages.words.take(dependencies.tokens)),
        "trigrams": (trigrams.ids, words),
        "postings": (words, numbers.take(passages.documents.take(trigrams.tokens))),
    }
    return {
        table: Block(keys, items, np.full(len(keys), sign, np.int32))
        for table, (keys, items) in pairs.items()
    }


def add_to_digest(digest: str, table: Table, block: Block) -> str:
    """Postings stay out, as document numbers follow arrival. Trigrams count every word too."""
    if table == "postings":
        return digest
    lanes = zip((digest[:16], digest[16:]), checksum(*block), strict=True)
    return "".join(f"{(int(held, 16) + int(more)) % _LANE:016x}" for held, more in lanes)
