"""What a model knows of words. It needs no store, no parser and no compiled code."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from heapq import merge

import numpy as np

from sensestream.core.arrays import Floats, Ids, Ints, bounds_of
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Neighbour, Pos, Sense
from sensestream.core.text.queries import FEW_USES, Standing, look_up, spelt_alike
from sensestream.core.text.words import NOUN, SenseId, Word
from .entries import InducedEntry, RenamedEntry, TaughtEntry, WordEntry
from .files import ModelArrays
from .format import TAUGHT, InducedArrays, TaughtArrays

_LAST_LETTER = "\U0010ffff"


def roughly(number: float) -> int:
    """To two figures."""
    return int(float(f"{number:.2g}"))


class Inventory:
    """A model's words, by row, with their senses and neighbours.

    What users taught or named stands in place of a word's induced senses, unless `lessons` is
    False. A taught word that the method never saw gets a row after all the others.
    """

    def __init__(self, arrays: ModelArrays, *, lessons: bool = True) -> None:
        self.arrays, self.stored = arrays, InducedArrays(arrays)
        self.notice, self.provenance = arrays.manifest.notice, arrays.manifest.provenance
        self.counts: Ints = self.stored.counts
        self.sense_bounds: Ints = self.stored.sense_bounds
        self.taught: dict[int, TaughtEntry] = {}
        self.renamed: dict[int, RenamedEntry] = {}
        self.new_ids: dict[str, str] = {}
        """For each id that naming or merging has replaced, the id that is shown today."""
        self._added: dict[str, int] = {}
        if lessons and arrays.parts(TAUGHT):
            self._add_lessons(TaughtArrays(arrays))

    def _add_lessons(self, lessons: TaughtArrays) -> None:
        for place, word in enumerate(lessons.catalogue.words):
            if (row := self.induced.row(word.word)) < 0:
                row = self._added[word.word] = len(self.counts) + len(self._added)
            self.taught[row] = TaughtEntry(lessons, place)
        for name, names in lessons.catalogue.names.items():
            if (row := self.row(name)) not in self.taught:
                if not self.induced.has_senses(row):
                    continue
                induced = InducedEntry(self.stored, row)
                self.renamed[row] = RenamedEntry(induced, names, self.induced.successors)
                names = names | self.renamed[row].shown_as
            shown = dict(self.entry(row).outline())
            self.new_ids |= {a: b for a, b in names.items() if b in shown and a not in shown}
        added = [self.taught[row].taught.uses for row in self._added.values()]
        self.counts = np.append(self.counts, np.array(added, self.counts.dtype))
        sizes = np.pad(np.diff(self.sense_bounds), (0, len(added)))
        for row in (*self.taught, *self.renamed):
            sizes[row] = len(self.entry(row).priors())
        self.sense_bounds = bounds_of(sizes)

    def entry(self, row: int) -> WordEntry:
        return self.taught.get(row) or self.renamed.get(row) or InducedEntry(self.stored, row)

    def name(self, row: int) -> str:
        return self.entry(row).word

    @cached_property
    def induced(self) -> "Inventory":
        """The same model as its method left it."""
        return Inventory(self.arrays, lessons=False)

    @cached_property
    def ids(self) -> Ids:
        """Each row's word id."""
        added = [self.taught[row].taught.id for row in self._added.values()]
        return np.append(self.stored.ids, np.array(added, np.uint64))

    @cached_property
    def sizes(self) -> Ints:
        """Each row's number of senses."""
        return np.diff(self.sense_bounds)

    @cached_property
    def priors(self) -> Floats:
        """Those of every entry, laid out by `sense_bounds`."""
        shares, bounds = self.stored.shares, self.stored.sense_bounds
        pieces, done = [], 0
        for row in sorted({*self.taught, *self.renamed}):
            start, end = bounds[np.minimum([row, row + 1], len(bounds) - 1)]
            pieces += [shares[done:start], self.entry(row).priors()]
            done = end
        return np.concatenate([*pieces, shares[done:]])

    @cached_property
    def aliases(self) -> dict[str, list[int]]:
        """The rows of the taught words that go by each lemma or alias."""
        aliases: dict[str, list[int]] = {}
        for row, entry in self.taught.items():
            for alias in (Word.parse(entry.word).lemma, *entry.taught.aliases):
                aliases.setdefault(alias, []).append(row)
        return aliases

    def row(self, word: Word | str) -> int:
        """The row of a word as we spell it, or -1."""
        name = str(word)
        seen = self.stored.alphabetical[self._place_of(name) :][:1].tolist()
        return int(seen[0]) if seen and self.name(seen[0]) == name else self._added.get(name, -1)

    def starting_with(self, prefix: str) -> Ints:
        """The rows of such words, in alphabetical order, but for those known only by a lesson."""
        start, end = self._place_of(prefix), self._place_of(prefix + _LAST_LETTER)
        return self.stored.alphabetical[start:end]

    def alphabetical(self) -> Iterator[int]:
        added = (self._added[name] for name in sorted(self._added))
        return merge(self.stored.alphabetical.tolist(), added, key=self.name)

    def _place_of(self, name: str) -> int:
        encoded = name.encode(errors="replace")
        return bisect_left(self.stored.alphabetical, encoded, key=self.stored.names.__getitem__)

    def has_senses(self, row: int) -> bool:
        return row >= 0 and bool(self.sense_bounds[row + 1] > self.sense_bounds[row])

    def standing(self, word: Word) -> Standing:
        """A taught word's aliases stand for it."""
        row = self.row_or_alias(word)
        if row < 0:
            return Standing(0)
        return Standing(int(self.counts[row]), self.has_senses(row), row in self.taught)

    def row_or_alias(self, word: Word) -> int:
        for row in self.aliases.get(word.lemma, ()):
            if Word.parse(self.name(row)).word_class == word.word_class:
                return row
        return self.row(word)

    def look_up(self, typed: str, pos: Pos | None = None) -> Word | None:
        """The word that a user means, as we spell it, if the model has seen it."""
        word = look_up(typed, pos, self.provenance.language, self.standing)
        return word and Word.parse(self.name(self.row_or_alias(word)))

    def resolve(self, typed: str, pos: Pos | None = None) -> int:
        """The row of the word that a user means."""
        if word := self.look_up(typed, pos):
            return self.row(word)
        raise UnknownWordError(
            f'Model {self.notice.model} has not seen "{typed}".{self.did_you_mean(typed)}'
        )

    def spelt_like(self, typed: str) -> list[str]:
        """The commonest words with senses that a typo may stand for."""
        lemma, lengths = Word.parse(typed[:100]).lemma, self.stored.names.lengths()
        near = (self.sizes[: len(lengths)] > 0) & (abs(lengths - len(lemma.encode())) <= 3)
        counts = {self.name(row): int(self.counts[row]) for row in np.flatnonzero(near).tolist()}
        return spelt_alike(lemma, counts)

    def did_you_mean(self, typed: str) -> str:
        """A question that names those words, if there are any."""
        found = self.spelt_like(typed)
        return f" Did you mean {' or '.join(found)}?" if found else ""

    def other_classes(self, word: str) -> dict[str, int]:
        """The same lemma in its other parts of speech, as they can be typed, with their counts.

        The few uses that a tagger gets wrong are not worth naming.
        """
        own = Word.parse(word)
        counts = {other: self.standing(other).uses for other in Word.readings(own.lemma)}
        least = max(counts.pop(own) // 100, FEW_USES)
        return {
            str(other) + ".n" * (other.word_class == NOUN): count
            for other, count in counts.items()
            if count >= least or self.standing(other).has_senses
        }

    def senses(self, typed: str, pos: Pos | None = None) -> list[Sense]:
        """A word's senses, or the one that an id names. An error says why there are none."""
        if id := SenseId.parse(typed):
            return [self._sense(id.word, str(id))]
        row = self.resolve(typed, pos)
        if not self.has_senses(row):
            raise UnknownWordError(self._why_none(row))
        return self.entry(row).senses()

    def senses_of(self, word: str) -> list[Sense]:
        """Of a word as we spell it. There may be none."""
        return self.entry(row).senses() if (row := self.row(word)) >= 0 else []

    def _sense(self, word: str, id: str) -> Sense:
        """An induced id means the same even while a lesson hides it."""
        shown, model = self.senses_of(word), self.notice.model
        for sense in shown + self.induced.senses_of(word):
            if sense.sense == id:
                return sense
        if retired := self.stored.retired.get(id):
            heirs = self.successors(id)
            fate = f"its uses are now {', '.join(heirs)}" if heirs else "no sense took its place"
            raise UnknownWordError(
                f"{id} ({retired.label}) was retired in model {retired.model}: {fate}."
            )
        if id in self.new_ids:
            return self._sense(word, self.new_ids[id])
        current = ", ".join(sense.sense for sense in shown) or "none"
        raise UnknownWordError(f"Model {model} has no {id}. Its senses: {current}.")

    def successors(self, id: str) -> list[str]:
        """The senses of today that a retired or renamed id leads to; any other leads to itself."""
        for entry in self.renamed.values():
            if id in entry.members or id in entry.shown_as:
                return [id if id in entry.members else entry.shown_as[id]]
        if not (retired := self.stored.retired.get(id)):
            return [self.new_ids.get(id, id)]
        return list(dict.fromkeys(last for heir in retired.into for last in self.successors(heir)))

    def also(self, word: str) -> str:
        """A sentence on the word's other parts of speech, if it has any."""
        others = [f"{name} ({count:,} uses)" for name, count in self.other_classes(word).items()]
        return f"There is also {' and '.join(others)}." if others else ""

    def _why_none(self, row: int) -> str:
        name = self.name(row)
        typo = self.did_you_mean(name) if self.counts[row] < FEW_USES else ""
        return f"{self._what_it_lacks(row)} {self.also(name)}".rstrip() + typo

    def _what_it_lacks(self, row: int) -> str:
        name, count, settings = self.name(row), int(self.counts[row]), self.provenance.settings
        if (pos := Word.parse(name).pos) not in settings["pos"]:
            return f'"{name}" has no senses: rebuild with --pos {settings["pos"]},{pos} for them.'
        needed = settings["min_uses"]
        if count >= needed:
            return (
                f'"{name}" has no senses: its {count:,} uses are in too few different sentences, '
                "or in too few places."
            )
        more = roughly(self.provenance.tokens * (needed / count - 1))
        return (
            f'"{name}" has no senses: it was seen {count} times, and needs {needed}. '
            f"That takes about {more:,} more words of such text."
        )

    def thesaurus_entry(self, row: int) -> tuple[Ints, Floats]:
        """The rows of a word's neighbours and their similarities, nearest first."""
        own = slice(*self.stored.neighbour_bounds.take([row, row + 1], mode="clip"))
        return self.stored.neighbours[own], self.stored.similarities[own]

    def neighbours(self, row: int, most: int | None = None) -> list[Neighbour]:
        rows, scores = (column[:most].tolist() for column in self.thesaurus_entry(row))
        return [Neighbour(self.name(r), round(s, 3)) for r, s in zip(rows, scores, strict=True)]

    def similar(self, word: str, most: int = 20, pos: Pos | None = None) -> list[Neighbour]:
        row = self.resolve(word, pos)
        neighbours = self.neighbours(row, most)
        if not neighbours:
            raise UnknownWordError(
                f'"{self.name(row)}" shares no feature with another word yet.'
                if self.has_senses(row)
                else self._why_none(row)
            )
        return neighbours
