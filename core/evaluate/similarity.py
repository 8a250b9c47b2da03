"""A thesaurus against people's ratings of word pairs, such as SimLex-999 and WordSim-353."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from sensestream.core.errors import InputError, UnknownWordError
from sensestream.core.messages import Neighbour
from sensestream.core.reading.streams import open_text

_WORD = r"""["']?([^\W\d_][\w'-]*)["']?"""
_GAP = r"\s*[\t,; ]\s*"
RATED_PAIR = re.compile(
    rf"""{_WORD}{_GAP}{_WORD}{_GAP}(?:"?([A-Z])"?{_GAP})?"?(-?\d+(?:[.,]\d+)?)"?(?:{_GAP}["\d.,-]*)*+"""
)
"""Two words, perhaps a part of speech, a rating, and any further numbers."""


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float


class SimilarityReport(Struct):
    pairs: int
    known: int
    """Pairs of two nouns that the thesaurus has. The correlation is over these."""
    linked: int
    """Known pairs in which one word is among the other's neighbours. The rest score 0."""
    spearman: float | None


def read_pairs(path: Path, encoding: str | None = None) -> list[RatedPair]:
    """The file's pairs, without those that it marks as other than nouns."""
    pairs, started = [], False
    with open_text(path, encoding) as text:
        for number, line in enumerate(map(str.strip, text), 1):
            if found := RATED_PAIR.fullmatch(line):
                started = True
                first, second, pos, rating = found.groups()
                # Where commas part the columns, "7,8" is two of them.
                rating = rating.split(",")[0] if line.count(",", 0, found.start(4)) else rating
                if pos in (None, "N"):
                    value = float(rating.replace(",", "."))
                    pairs.append(RatedPair(first.lower(), second.lower(), value))
            elif started and line.strip("\t,; ") and not line.startswith("#"):
                raise InputError(f"{path}, line {number}: Expected two words and a rating.")
    return pairs


def score_similarity(
    pairs: Sequence[RatedPair], similar: Callable[[str], Iterable[Neighbour]]
) -> SimilarityReport:
    """`similar` gives a noun's whole thesaurus entry, or raises UnknownWordError."""
    from scipy.stats import spearmanr

    @cache
    def entry(word: str) -> dict[str, float]:
        try:
            return {neighbour.word: neighbour.score for neighbour in similar(word)}
        except UnknownWordError:
            return {}

    known = [pair for pair in pairs if entry(pair.first) and entry(pair.second)]
    ratings = [pair.rating for pair in known]
    scores = [
        math.inf if a == b else max(entry(a).get(b, 0), entry(b).get(a, 0)) for a, b, _ in known
    ]
    varied = len(set(scores)) > 1 and len(set(ratings)) > 1
    spearman = float(spearmanr(ratings, scores).statistic) if varied else None
    return SimilarityReport(len(pairs), len(known), sum(score > 0 for score in scores), spearman)
