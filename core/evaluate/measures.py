"""How well two labellings of one word's uses agree, when their sense names are unrelated.

The fuzzy measures are those of SemEval-2013 task 13 (Jurgens and Klapaftis), with the conventions
of its scorers.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from math import comb

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints
from sensestream.core.reading.labelled.instances import Graded

_GRADES = 10
_CELLS_AT_ONCE = 1 << 20


def harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def adjusted_rand_index(gold: Sequence[Hashable], predicted: Sequence[Hashable]) -> float:
    """Agreement on which pairs of uses share a sense: 0 by chance, 1 at best. None is a sense."""
    both = _pairs(zip(gold, predicted, strict=True))
    in_gold, in_predicted, pairs = _pairs(gold), _pairs(predicted), comb(len(gold), 2)
    chance = 2 * in_gold * in_predicted
    best = pairs * (in_gold + in_predicted)
    return (2 * pairs * both - chance) / (best - chance) if best != chance else 1.0


def _pairs(labels: Iterable[Hashable]) -> int:
    return sum(comb(size, 2) for size in Counter(labels).values())


def fuzzy_nmi(gold: Sequence[Graded], predicted: Sequence[Graded]) -> float:
    """Normalised mutual information of graded senses; 0 when neither labelling has any.

    O(uses * gold senses * predicted senses).
    """
    first, second = _memberships(gold).T, _memberships(predicted).T
    entropy = max(sum(_entropy(_grade(sense)) for sense in side) for side in (first, second))
    if entropy <= 0:
        return 0.0
    return (_explained(first, second) + _explained(second, first)) / 2 / entropy


def _explained(senses: Floats, others: Floats) -> float:
    """Over all senses, the information on each that the most telling of the others gives."""
    total = 0.0
    for sense in senses:
        own = _grade(sense)
        candidates = (_grade(other) for other in others if not _opposed(sense, other))
        shared = (_entropy(own) + _entropy(x) - _entropy(own * _GRADES + x) for x in candidates)
        total += max(shared, default=0.0)
    return total


def _opposed(sense: Floats, other: Floats) -> bool:
    """Whether one tells of the other only by being its complement (Lancichinetti et al. 2009)."""
    neither, second, first, both = _surprises(2 * (sense > 0) + (other > 0), 4)
    return bool(both + neither < first + second)


def _grade(memberships: Floats) -> Ints:
    return np.searchsorted(np.arange(1, _GRADES) / _GRADES, memberships)


def _surprises(values: Ints, kinds: int = 0) -> Floats:
    shares = np.bincount(values, minlength=kinds) / len(values)
    return -shares * np.log2(np.where(shares > 0, shares, 1))


def _entropy(values: Ints) -> float:
    return float(_surprises(values).sum())


def fuzzy_bcubed(gold: Sequence[Graded], predicted: Sequence[Graded]) -> tuple[float, float]:
    """Precision and recall. For a set, average each over words, then take their harmonic mean.

    As in the task's scorer, precision is over the pairs that share a gold sense, and recall over
    those that share a predicted one; both are means over the uses that have a gold sense. Time is
    quadratic in the number of distinct labellings.
    """
    first, second = _memberships(gold), _memberships(predicted)
    kinds, counts = np.unique(np.hstack([first, second]), axis=0, return_counts=True)
    sides = np.hsplit(kinds, [first.shape[1]])
    sums = np.zeros(2)
    step = max(1, _CELLS_AT_ONCE // len(kinds))
    for start in range(0, len(kinds), step):
        rows = np.arange(start, min(start + step, len(kinds)))
        partners = np.tile(counts, (len(rows), 1))
        partners[np.arange(len(rows)), rows] -= 1  # a use is not paired with itself
        agreements = [_agreement(side[rows], side) for side in sides]
        common = np.minimum(*agreements)
        for i, agreement in enumerate(agreements):
            linked = agreement > 0
            kept = (partners * common / np.where(linked, agreement, 1)).sum(axis=1)
            sums[i] += counts[rows] @ (kept / np.maximum((partners * linked).sum(axis=1), 1))
    precision, recall = sums / max(sum(map(bool, gold)), 1)
    return float(precision), float(recall)


def _agreement(uses: Array, others: Array) -> Floats:
    """For each pair, the sum over their common senses of 1 less the difference in grade."""
    total = np.zeros((len(uses), len(others)))
    for mine, theirs in zip(uses.T, others.T, strict=True):
        total[np.ix_(mine > 0, theirs > 0)] += 1 - abs(mine[mine > 0, None] - theirs[theirs > 0])
    return total


def _memberships(uses: Sequence[Graded]) -> Floats:
    """Uses by senses, scaled so that each use's best sense has 1."""
    columns = {sense: i for i, sense in enumerate({sense: 0 for use in uses for sense in use})}
    table = np.zeros((len(uses), len(columns)))
    for row, use in zip(table, uses, strict=True):
        best = max(use.values(), default=0) or 1
        for sense, grade in use.items():
            # A sense that is listed with the grade 0 still counts as shared.
            row[columns[sense]] = max(grade / best, 1e-12)
    return table
