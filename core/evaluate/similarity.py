"""A thesaurus against people's ratings of word pairs, such as SimLex-999 and WordSim-353."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from msgspec import Struct

from sensestream.core.messages import Neighbour
from sensestream.core.model.inventory import Inventory
from sensestream.core.reading.labelled.pairs import RatedPair


class SimilarityReport(Struct):
    pairs: int
    known: int
    """Pairs of two nouns that the thesaurus has. The correlation is over these."""
    linked: int
    """Known pairs in which one word is among the other's neighbours. The rest score 0."""
    spearman: float | None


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
