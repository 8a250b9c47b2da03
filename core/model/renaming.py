"""Induced senses under the names that users gave them, merged where they share one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple, Self, TypeVar

from msgspec.structs import replace

from sensestream.core.messages import Sense

T = TypeVar("T")


class Renaming(NamedTuple):
    """Of one word."""

    ids: list[str]
    """As shown, commonest first."""
    members: list[list[int]]
    """For each, its places among the induced senses."""

    @classmethod
    def of(
        cls,
        induced: Sequence[str],
        shares: Sequence[float],
        names: Mapping[str, str],
        heirs: Callable[[str], list[str]],
    ) -> Self:
        """A retired sense's name passes to its heirs, unless they have one of their own."""
        lost = [id for id in names if id not in induced]
        shown = {heir: names[id] for id in lost for heir in heirs(id)} | dict(names)
        groups: dict[str, list[int]] = {}
        for place, id in enumerate(induced):
            groups.setdefault(shown.get(id, id), []).append(place)
        ids = sorted(groups, key=lambda id: -sum(shares[place] for place in groups[id]))
        return cls(ids, [groups[id] for id in ids])

    def apply(self, induced: Sequence[Sense]) -> list[Sense]:
        groups = ([induced[place] for place in members] for members in self.members)
        return [_merge(id, group) for id, group in zip(self.ids, groups, strict=True)]


def _merge(id: str, senses: Sequence[Sense]) -> Sense:
    related = {near.word: near for near in _in_turn(sense.related for sense in senses)}
    return replace(
        senses[0],
        sense=id,
        share=round(sum(sense.share for sense in senses), 4),
        clues=list(dict.fromkeys(_in_turn(sense.clues for sense in senses))),
        related=list(related.values()),
        examples=_in_turn(sense.examples for sense in senses),
    )


def _in_turn(lists: Iterable[list[T]]) -> list[T]:
    """As many items as the longest list has, taken from each in turn."""
    rounds = list(zip_longest(*lists))
    return [item for items in rounds for item in items if item is not None][: len(rounds)]
