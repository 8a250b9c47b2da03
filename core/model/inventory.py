"""What a model knows of words. It needs no store, no parser and no compiled code."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

import msgspec
import zstandard

from sensestream.core.arrays import Ints
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Neighbour, Pos, Sense
from sensestream.core.model.folder import Blobs, Folder
from sensestream.core.text.words import CLASSES, NOUN, SUFFIXES, spell, unspell

_POS_NAMES = {word_class: pos for pos, word_class in CLASSES.items()}
_AMPLE = 100


def about(number: float) -> int:
    """To two figures."""
    return int(float(f"{number:.2g}"))


class Retired(msgspec.Struct):
    """A sense id that is no longer given out."""

    label: str
    model: int
    """The first model without it."""
    into: list[str]
    """The senses that took over its uses; none if it faded."""


def pack_senses(senses: list[Sense]) -> bytes:
    return zstandard.compress(msgspec.json.encode(senses), 1)


_decode_senses = msgspec.json.Decoder(list[Sense]).decode


def unpack_senses(packed: bytes) -> list[Sense]:
    return _decode_senses(zstandard.decompress(packed)) if packed else []


class Inventory:
    """Words are rows, in the order of their ids. A word's senses are rows too, commonest first."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.notice, self.basis = folder.manifest.notice, folder.manifest.basis
        self._names = Blobs(folder, "words.names")
        self._alphabetical = folder["words.alphabetical"]
        self.counts: Ints = folder["words.counts"]
        self.sense_bounds: Ints = folder["words.senses"]

    @cached_property
    def entries(self) -> Blobs:
        """Each word's senses, packed."""
        return Blobs(self.folder, "words.entries")

    @cached_property
    def retired(self) -> dict[str, Retired]:
        return msgspec.json.decode(self.folder["senses.retired"].data, type=dict[str, Retired])

    @cached_property
    def _labels(self) -> Blobs:
        return Blobs(self.folder, "senses.labels")

    def name(self, row: int) -> str:
        return str(self._names[row].decode())

    def row(self, name: str) -> int:
        """The row of a word as we spell it, or -1."""
        return next((row for row in self._from(name) if self.name(row) == name), -1)

    def starting_with(self, prefix: str) -> Iterator[int]:
        for row in self._from(prefix, len(self._alphabetical)):
            if not self.name(row).startswith(prefix):
                break
            yield row

    def _from(self, name: str, most: int = 1) -> Iterator[int]:
        at = bisect_left(
            self._alphabetical, name.encode(errors="replace"), key=self._names.__getitem__
        )
        return map(int, self._alphabetical[at : at + most])

    def has_senses(self, row: int) -> bool:
        return row >= 0 and bool(self.sense_bounds[row + 1] > self.sense_bounds[row])

    def outline(self, row: int) -> list[tuple[str, str]]:
        """The ids and labels of a word's senses, without reading their examples."""
        name, numbers = self.name(row), self.folder["senses.numbers"]
        senses = range(self.sense_bounds[row], self.sense_bounds[row + 1])
        return [(f"{name}#{numbers[sense]}", self._labels[sense].decode()) for sense in senses]

    def resolve(self, word: str, pos: Pos | None = None) -> int:
        """The row of a word as a user typed it. A noun, unless only another class has senses."""
        lemma, named = unspell(word)
        classes = [CLASSES[pos]] if pos else [named] if named else list(SUFFIXES)
        rows = [self.row(spell(lemma, word_class)) for word_class in classes]
        best = max(rows, key=lambda row: (self.has_senses(row), row >= 0))
        if best < 0:
            raise UnknownWordError(f'Model {self.notice.model} has not seen "{word}".')
        return best

    def senses(self, word: str, pos: Pos | None = None) -> list[Sense]:
        """A word's senses, or the one that an id names. An error says why there are none."""
        name, _, number = word.strip().rpartition("#")
        if name and number:
            return [self._sense(name, number)]
        row = self.resolve(word, pos)
        if not self.has_senses(row):
            raise UnknownWordError(self.why_none(row))
        return unpack_senses(self.entries[row])

    def _sense(self, word: str, number: str) -> Sense:
        lemma, word_class = unspell(word)
        name = spell(lemma, word_class or NOUN)
        id, row = f"{name}#{number}", self.row(name)
        senses = unpack_senses(self.entries[row]) if row >= 0 else []
        for sense in senses:
            if sense.sense == id:
                return sense
        if id in self.retired:
            raise UnknownWordError(self._fate(id))
        current = ", ".join(sense.sense for sense in senses) or "none"
        raise UnknownWordError(f"Model {self.notice.model} has no {id}. Its senses: {current}.")

    def successors(self, id: str) -> list[str]:
        """The senses of today that a retired id leads to; a living id leads to itself."""
        if id not in self.retired:
            return [id]
        later = (found for heir in self.retired[id].into for found in self.successors(heir))
        return list(dict.fromkeys(later))

    def _fate(self, id: str) -> str:
        retired, heirs = self.retired[id], self.successors(id)
        fate = f"its uses are now {', '.join(heirs)}" if heirs else "no sense took its place"
        return f"{id} ({retired.label}) was retired in model {retired.model}: {fate}."

    def why_none(self, row: int) -> str:
        name, count, settings = self.name(row), int(self.counts[row]), self.basis.settings
        pos = _POS_NAMES[unspell(name)[1] or NOUN]
        if pos not in settings["pos"]:
            return f'"{name}" has no senses: rebuild with --pos {settings["pos"]},{pos} for them.'
        needed = settings["min_uses"]
        if count >= needed:
            return (
                f'"{name}" has no senses: its {count:,} uses are in too few different documents '
                "and sentences."
            )
        more = about(self.basis.tokens * (needed / count - 1))
        return (
            f'"{name}" has no senses: it was seen {count} times, and needs {needed}. '
            f"That takes about {more:,} more words of such text."
        )

    def why_one(self, name: str) -> str:
        count = int(self.counts[self.row(name)])
        if count < _AMPLE:
            return f"One sense: in {count:,} uses, a second would not yet stand out from chance."
        return f"One sense: its {count:,} uses are alike. A finer rebuild may tell more apart."

    def neighbours(self, row: int, most: int | None = None) -> list[Neighbour]:
        bounds = self.folder["thesaurus.bounds"]
        own = slice(bounds[row], bounds[row + 1])
        rows = self.folder["thesaurus.neighbours"][own][:most].tolist()
        scores = self.folder["thesaurus.scores"][own][:most].tolist()
        return [Neighbour(self.name(r), round(s, 3)) for r, s in zip(rows, scores, strict=True)]

    def similar(self, word: str, most: int = 20, pos: Pos | None = None) -> list[Neighbour]:
        row = self.resolve(word, pos)
        neighbours = self.neighbours(row, most)
        if not neighbours:
            raise UnknownWordError(
                f'"{self.name(row)}" shares no feature with another word yet.'
                if self.has_senses(row)
                else self.why_none(row)
            )
        return neighbours
