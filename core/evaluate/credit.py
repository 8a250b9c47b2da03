"""Credit for an answer in the gold's own sense names, by SENSEVAL's scheme (Melamed and Resnik)."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from sensestream.core.errors import InputError
from sensestream.core.reading.labelled.instances import Graded
from sensestream.core.reading.labelled.keys import fields_by_line, key_name

Grain = Literal["fine", "mixed", "coarse"]
SenseMap = Mapping[str, Mapping[str, float]]
"""A sense's ancestors, nearest first, each with the chance that a use of it has this sense."""


def read_sense_map(path: Path, encoding: str | None = None) -> SenseMap:
    """Lines of `sense [n parent]...`, where n is the parent's number of subsenses."""
    senses = {}
    for line, (sense, *chain) in fields_by_line(path, encoding):
        counts, parents = chain[::2], chain[1::2]
        if len(counts) != len(parents) or not all(n.isdecimal() and int(n) for n in counts):
            raise InputError(
                f"{path}, line {line}: Expected a sense, then a number and a sense for each parent."
            )
        ancestors, chance = {}, 1.0
        for count, parent in zip(counts, parents, strict=True):
            chance /= int(count)
            ancestors[parent] = chance
        senses[sense] = ancestors
    return senses


def credit(answer: Graded, gold: Graded, grain: Grain, senses: SenseMap) -> float:
    """The share of the answer's weight that falls on a right sense. Any gold sense is right."""
    right = {key_name(sense) for sense in gold}
    earned = sum(
        weight * _chance(key_name(sense), right, grain, senses) for sense, weight in answer.items()
    )
    return earned / (sum(answer.values()) or 1)


def _chance(answer: str, right: set[str], grain: Grain, senses: SenseMap) -> float:
    def lineage(sense: str) -> list[str]:
        return [sense, *senses.get(sense, ())]

    if grain == "fine":
        return answer in right
    if grain == "coarse":
        return any(lineage(answer)[-1] == lineage(sense)[-1] for sense in right)
    if not right.isdisjoint(lineage(answer)):  # a subsense of a right sense is right
        return 1.0
    topmost = (sense for sense in right if right.isdisjoint(lineage(sense)[1:]))
    return min(1.0, sum(senses.get(sense, {}).get(answer, 0.0) for sense in topmost))
