"""A thesaurus against people's ratings of word pairs, such as SimLex-999 and WordSim-353."""

import csv
import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from sensestream.core.errors import InputError
from sensestream.core.messages import Neighbour
from sensestream.core.model.inventory import Inventory
from sensestream.core.reading.streams import open_text

_POS_MARKS = ("N", "V", "A")


class RatedPair(NamedTuple):
    first: str
    second: str
    rating: float
    pos: str = "N"


class SimilarityReport(Struct):
    pairs: int
    known: int
    """Pairs of two nouns that the thesaurus has. The correlation is over these."""
    linked: int
    """Known pairs in which one word is among the other's neighbours. The rest score 0."""
    spearman: float | None


def read_pairs(path: Path, encoding: str | None = None) -> list[RatedPair]:
    """The file's pairs, without those that it marks as other than nouns."""
    pairs, may_be_header = [], True
    with open_text(path, encoding) as text:
        for number, line in enumerate(text, 1):
            if not line.strip('\n\t,;" ') or line.startswith(("#", "sep=")):
                continue
            if pair := rated_pair(line):
                pairs.append(pair)
                may_be_header = False
            elif not may_be_header:
                raise InputError(f"{path}, line {number}: Expected two words and a rating.")
            elif len(list(filter(None, re.split(r'[\t,;"\n]', line)))) > 2:  # and not a title
                may_be_header = False
    return [pair for pair in pairs if pair.pos == "N"]


def rated_pair(line: str) -> RatedPair | None:
    """Two words, perhaps SimLex's N, V or A, and a rating. Later columns do not matter."""
    delimiter = next((mark for mark in "\t;," if mark in line), " ")
    (cells,) = csv.reader([line.strip("\n ")], delimiter=delimiter, skipinitialspace=True)
    cells = [cell.strip() for cell in cells]
    pos = cells.pop(2) if len(cells) > 3 and cells[2].upper() in _POS_MARKS else "N"
    try:
        first, second, rating = cells[0], cells[1], float(cells[2].replace(",", "."))
    except (IndexError, ValueError):
        return None
    words = all(word[:1].isalpha() and len(word.split()) <= 3 for word in (first, second))
    valid = words and math.isfinite(rating)
    return RatedPair(first.lower(), second.lower(), rating, pos.upper()) if valid else None


def nouns_of(inventory: Inventory) -> Callable[[str], list[Neighbour]]:
    """A model's thesaurus, as `score_similarity` asks for it."""
    return lambda word: inventory.neighbours(row) if (row := inventory.row(word)) >= 0 else []


def score_similarity(
    pairs: Sequence[RatedPair], similar: Callable[[str], Iterable[Neighbour]]
) -> SimilarityReport:
    """`similar` gives a noun's whole thesaurus entry: none if it is unknown."""
    from scipy.stats import spearmanr

    @cache
    def entry(word: str) -> dict[str, float]:
        return {neighbour.word: neighbour.score for neighbour in similar(word)}

    known = [pair for pair in pairs if entry(pair.first) and entry(pair.second)]
    ratings = [pair.rating for pair in known]
    scores = [
        math.inf if a == b else max(entry(a).get(b, 0), entry(b).get(a, 0)) for a, b, *_ in known
    ]
    varied = len(set(scores)) > 1 and len(set(ratings)) > 1
    spearman = float(spearmanr(ratings, scores).statistic) if varied else None
    return SimilarityReport(len(pairs), len(known), sum(score > 0 for score in scores), spearman)
