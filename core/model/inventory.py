"""What a model knows of words. It needs no store, no parser and no compiled code."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from heapq import merge
from typing import Any

import msgspec
import numpy as np
import zstandard

from sensestream.core.arrays import Floats, Ids, Ints, bounds_of
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Neighbour, Pos, Sense
from sensestream.core.model.catalogue import ENTRIES, RULES, Catalogue, Rule, sense_id
from sensestream.core.model.files import Blobs, Folder
from sensestream.core.model.renaming import Renaming
from sensestream.core.nesting import decode_stored
from sensestream.core.text.words import CLASSES, NOUN, SUFFIXES, spell, unspell

_POS_NAMES = {word_class: pos for pos, word_class in CLASSES.items()}
_AMPLE = 100
_ID = re.compile(r"(.+?#?)#(.+)", re.S)


def about(number: float) -> int:
    """To two figures."""
    return int(float(f"{number:.2g}"))


def spell_id(typed: str) -> tuple[str, str] | None:
    """The word and the sense id in what a user typed, if that is an id. Either may hold a #."""
    found = _ID.fullmatch(typed.strip())
    if not found:
        return None
    lemma, word_class = unspell(found[1])
    name = spell(lemma, word_class or NOUN)
    return name, f"{name}#{found[2]}"


class Retired(msgspec.Struct):
    """A sense id that is no longer given out."""

    label: str
    model: int
    """The first model without it."""
    into: list[str]
    """The senses that took over its uses; none if it faded."""


def pack_senses(senses: list[Sense]) -> bytes:
    return zstandard.compress(msgspec.json.encode(senses), 1)


def unpack_senses(packed: bytes) -> list[Sense]:
    return decode_stored(zstandard.decompress(packed), list[Sense]) if packed else []


class _Entries(Sequence[bytes]):
    def __init__(self, size: int, entry: Callable[[int], bytes]) -> None:
        self._rows, self._entry = range(size), entry

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: Any) -> Any:
        return self._entry(self._rows[row])


class Inventory:
    """Words are rows, in the order of their ids. A word's senses are rows too, commonest first.

    What users taught or named stands in place of a word's induced senses, unless `taught` is
    False. A taught word that the method never saw gets a row after all the others.
    """

    def __init__(self, folder: Folder, *, taught: bool = True) -> None:
        self.folder = folder
        self.notice, self.basis = folder.manifest.notice, folder.manifest.basis
        self._names = Blobs(folder, "words.names")
        self._alphabetical = folder["words.alphabetical"]
        self.counts: Ints = folder["words.counts"]
        self.sense_bounds: Ints = folder["words.senses"]
        self.catalogue = Catalogue.load(folder) if taught else Catalogue()
        self.taught: dict[int, int] = {}
        """A taught word's row, and its place in the catalogue."""
        self.renamed: dict[int, Renaming] = {}
        self._added: dict[str, int] = {}
        if self.catalogue.words or self.catalogue.names:
            self._lay_over()

    def _lay_over(self) -> None:
        induced, seen = self.induced, len(self.counts)
        for place, word in enumerate(self.catalogue.words):
            if (row := induced.row(word.word)) < 0:
                row = self._added[word.word] = seen + len(self._added)
            self.taught[row] = place
        for name, names in self.catalogue.names.items():
            if induced.has_senses(row := induced.row(name)):
                ids, shares = [id for id, _ in induced.outline(row)], induced.priors_of(row)
                self.renamed[row] = Renaming.of(ids, shares, names, induced.successors)
        added = [self.catalogue.words[self.taught[row]].uses for row in self._added.values()]
        self.counts = np.append(self.counts, np.array(added, self.counts.dtype))
        sizes = np.pad(np.diff(self.sense_bounds), (0, len(added)))
        for row in (*self.taught, *self.renamed):
            sizes[row] = len(self.priors_of(row))
        self.sense_bounds = bounds_of(sizes)

    @cached_property
    def induced(self) -> "Inventory":
        """The same model as its method left it."""
        return Inventory(self.folder, taught=False)

    @cached_property
    def ids(self) -> Ids:
        """Each row's word id."""
        added = [self.catalogue.words[self.taught[row]].id for row in self._added.values()]
        return np.append(self.folder["words.ids"], np.array(added, np.uint64))

    @cached_property
    def priors(self) -> Floats:
        """How likely each sense is before any evidence, laid out by `sense_bounds`."""
        shares, bounds = self.folder["senses.shares"], self.folder["words.senses"]
        pieces, done = [], 0
        for row in sorted({*self.taught, *self.renamed}):
            start, end = bounds[np.minimum([row, row + 1], len(bounds) - 1)]
            pieces += [shares[done:start], np.array(self.priors_of(row), np.float32)]
            done = end
        return np.concatenate([*pieces, shares[done:]])

    def priors_of(self, row: int) -> list[float]:
        if row in self.taught:
            return self.catalogue.words[self.taught[row]].priors
        shares = self.folder["senses.shares"][slice(*self.folder["words.senses"][row : row + 2])]
        if row in self.renamed:
            return [float(shares[members].sum()) for members in self.renamed[row].members]
        return list(shares.tolist())

    @cached_property
    def entries(self) -> Sequence[bytes]:
        """Each word's senses, packed."""
        induced = Blobs(self.folder, "words.entries")

        def entry(row: int) -> Any:
            if row in self.taught:
                return Blobs(self.folder, ENTRIES)[self.taught[row]]
            if row in self.renamed:
                return pack_senses(self.renamed[row].apply(unpack_senses(induced[row])))
            return induced[row]

        return _Entries(len(self.counts), entry) if self.taught or self.renamed else induced

    @cached_property
    def retired(self) -> dict[str, Retired]:
        return msgspec.json.decode(self.folder["senses.retired"].data, type=dict[str, Retired])

    @cached_property
    def _labels(self) -> Blobs:
        return Blobs(self.folder, "senses.labels")

    def name(self, row: int) -> str:
        if row in self.taught:
            return self.catalogue.words[self.taught[row]].word
        return str(self._names[row].decode())

    def row(self, name: str) -> int:
        """The row of a word as we spell it, or -1."""
        seen = (row for row in self._from(name) if self.name(row) == name)
        return next(seen, self._added.get(name, -1))

    def starting_with(self, prefix: str) -> Iterator[int]:
        added = (self._added[name] for name in sorted(self._added) if name >= prefix)
        for row in merge(self._from(prefix, len(self._alphabetical)), added, key=self.name):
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
        if row in self.taught:
            names = self.catalogue.words[self.taught[row]].names
            return [(sense_id(name, label), label) for label in names]
        senses = range(*self.folder["words.senses"][row : row + 2])
        own = [(f"{name}#{numbers[sense]}", self._labels[sense].decode()) for sense in senses]
        if row in self.renamed:
            return [(id, own[places[0]][1]) for id, places in zip(*self.renamed[row], strict=True)]
        return own

    @cached_property
    def aliases(self) -> dict[str, list[int]]:
        """The rows of the taught words that go by each lemma or alias."""
        aliases: dict[str, list[int]] = {}
        for row, place in self.taught.items():
            word = self.catalogue.words[place]
            for alias in (unspell(word.word)[0], *word.aliases):
                aliases.setdefault(alias, []).append(row)
        return aliases

    def rules(self, word: str, pos: Pos | None = None) -> list[Rule]:
        """A taught word's decision list, strongest rule first. The last is the default."""
        row = self.resolve(word, pos)
        if row not in self.taught:
            raise UnknownWordError(
                f'"{self.name(row)}" has no rules: only a word from "sensestream teach" does.'
            )
        packed = Blobs(self.folder, RULES)[self.taught[row]]
        return msgspec.json.decode(zstandard.decompress(packed), type=list[Rule])

    def resolve(self, word: str, pos: Pos | None = None) -> int:
        """The row of a word as a user typed it. A taught one, else a noun, else any."""
        lemma, named = unspell(word)
        classes = [CLASSES[pos]] if pos else [named] if named else list(SUFFIXES)
        rows = [self.row(spell(lemma, word_class)) for word_class in classes]
        rows += [
            row
            for row in self.aliases.get(lemma, ())
            if (unspell(self.name(row))[1] or NOUN) in classes
        ]
        best = max(rows, key=lambda row: (row in self.taught, self.has_senses(row), row >= 0))
        if best < 0:
            raise UnknownWordError(f'Model {self.notice.model} has not seen "{word}".')
        return best

    def senses(self, word: str, pos: Pos | None = None) -> list[Sense]:
        """A word's senses, or the one that an id names. An error says why there are none."""
        if id := spell_id(word):
            return [self._sense(*id)]
        row = self.resolve(word, pos)
        if not self.has_senses(row):
            raise UnknownWordError(self.why_none(row))
        return unpack_senses(self.entries[row])

    def _sense(self, name: str, id: str) -> Sense:
        """An induced id means the same even while a lesson hides it."""
        row, hidden = self.row(name), self.induced.row(name)
        senses = unpack_senses(self.entries[row]) if row >= 0 else []
        for sense in senses + (unpack_senses(self.induced.entries[hidden]) if hidden >= 0 else []):
            if sense.sense == id:
                return sense
        if id in self.retired:
            raise UnknownWordError(self._fate(id))
        current = ", ".join(sense.sense for sense in senses) or "none"
        raise UnknownWordError(f"Model {self.notice.model} has no {id}. Its senses: {current}.")

    def successors(self, id: str) -> list[str]:
        """The senses of today that a retired or renamed id leads to; any other leads to itself."""
        name = id.rpartition("#")[0]
        if renaming := self.renamed.get(self.row(name)) if self.renamed else None:
            induced = [own for own, _ in self.induced.outline(self.row(name))]
            for shown, places in zip(*renaming, strict=True):
                if id == shown or id in (induced[place] for place in places):
                    return [shown]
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
        if (row := self.row(name)) in self.renamed and len(self.renamed[row].members[0]) > 1:
            return "One sense: its induced senses were merged."
        count = int(self.counts[row])
        if count < _AMPLE:
            return f"One sense: in {count:,} uses, a second would not yet stand out from chance."
        return f"One sense: its {count:,} uses are alike. A finer rebuild may tell more apart."

    def what_shares_measure(self, name: str) -> str:
        if self.row(name) in self.taught:
            return "Shares are of the uses that were read to teach it, at most 8 a document."
        if self.notice.method == "paper":
            return "Shares are of the word's neighbours in the thesaurus, and not of its uses."
        return (
            "Shares are of a sample of at most 3 uses a document, so a sense that fills a few "
            "documents has more of the concordance."
        )

    def neighbours(self, row: int, most: int | None = None) -> list[Neighbour]:
        bounds = self.folder["thesaurus.bounds"]
        own = slice(bounds[row], bounds[row + 1]) if row + 1 < len(bounds) else slice(0)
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
