"""A word's entry in a model: its senses as induced, as a user renamed them, or as taught."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from sensestream.core.arrays import Floats
from sensestream.core.messages import Sense
from sensestream.core.text.words import SenseId
from .format import InducedArrays, Rule, TaughtArrays, unpack_rules, unpack_senses

T = TypeVar("T")
SenseLabels = list[tuple[str, str]]
"""The id and the label of each sense."""


class InducedEntry:
    def __init__(self, stored: InducedArrays, row: int) -> None:
        self._stored, self._row = stored, row

    @property
    def word(self) -> str:
        return str(self._stored.names[self._row].decode())

    def senses(self) -> list[Sense]:
        return unpack_senses(self._stored.senses[self._row])

    def outline(self) -> SenseLabels:
        """Quicker than `senses`, which reads the examples too."""
        word, numbers, labels = self.word, self._stored.numbers, self._stored.labels
        rows = range(*self._stored.sense_bounds[self._row : self._row + 2])
        return [(str(SenseId(word, str(numbers[row]))), labels[row].decode()) for row in rows]

    def priors(self) -> Floats:
        """How likely each sense is before any evidence."""
        return self._stored.shares[slice(*self._stored.sense_bounds[self._row : self._row + 2])]


class RenamedEntry:
    """Induced senses that share a name are merged. A retired sense's name passes to its heirs."""

    def __init__(
        self, induced: InducedEntry, names: Mapping[str, str], heirs: Callable[[str], list[str]]
    ) -> None:
        self._induced, self.word = induced, induced.word
        ids, shares = [id for id, _ in induced.outline()], induced.priors().tolist()
        inherited = {heir: names[id] for id in names if id not in ids for heir in heirs(id)}
        self.shown_as = {id: names.get(id) or inherited.get(id, id) for id in ids}
        """By induced id."""
        groups: dict[str, list[int]] = {}
        for place, shown in enumerate(self.shown_as.values()):
            groups.setdefault(shown, []).append(place)
        by_share = sorted(groups, key=lambda id: -sum(shares[place] for place in groups[id]))
        self.members = {id: groups[id] for id in by_share}
        """For each id that is shown, commonest first, its places among the induced senses."""

    def senses(self) -> list[Sense]:
        induced = self._induced.senses()
        return [_merge(id, [induced[at] for at in own]) for id, own in self.members.items()]

    def outline(self) -> SenseLabels:
        induced = self._induced.outline()
        return [(id, induced[own[0]][1]) for id, own in self.members.items()]

    def priors(self) -> Floats:
        return np.array([self._induced.priors()[own].sum() for own in self.members.values()])


class TaughtEntry:
    def __init__(self, stored: TaughtArrays, place: int) -> None:
        self._stored, self._place = stored, place
        self.taught = stored.catalogue.words[place]
        self.word = self.taught.word

    def senses(self) -> list[Sense]:
        return unpack_senses(self._stored.senses[self._place])

    def outline(self) -> SenseLabels:
        return [(str(SenseId.taught(self.word, label)), label) for label in self.taught.names]

    def priors(self) -> Floats:
        return np.array(self.taught.priors, np.float32)

    def rules(self) -> list[Rule]:
        """Its decision list, strongest rule first. The last is the default."""
        return unpack_rules(self._stored.rules[self._place])

    def weights(self) -> bytes:
        return bytes(self._stored.weights[self._place])


WordEntry = InducedEntry | RenamedEntry | TaughtEntry


def _merge(id: str, senses: Sequence[Sense]) -> Sense:
    related = {near.word: near for near in _in_turn(sense.related for sense in senses)}
    return replace(
        senses[0],
        sense=id,
        share=round(sum(sense.share for sense in senses), 4),
        clues=list(dict.fromkeys(_in_turn(sense.clues for sense in senses))),
        phrases=list(dict.fromkeys(_in_turn(sense.phrases for sense in senses))),
        in_names=all(sense.in_names for sense in senses),
        related=list(related.values()),
        examples=_in_turn(sense.examples for sense in senses),
    )


def _in_turn(lists: Iterable[list[T]]) -> list[T]:
    """As many items as the longest list has, taken from each in turn."""
    rounds = list(zip_longest(*lists))
    return [item for items in rounds for item in items if item is not None][: len(rounds)]
