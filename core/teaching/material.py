"""Reads what users teach from, and sorts it into a lesson for each word."""

import re
import tomllib
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from sensestream.core.errors import InputError
from sensestream.core.messages import Context, Document, Pos
from sensestream.core.reading.labelled.files import bare_name, read_labelled
from sensestream.core.reading.settings import ReadSettings
from sensestream.core.reading.streams import open_text
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import tokens_at
from sensestream.core.text.words import CLASSES, NOUN, SenseId, Word, plural, split_suffix
from .lessons import Lesson, Seed, tidy
from .uses import check_span

_LISTED_FAULTS = 5
_LEAST_VOTES, _MAJORITY = 4, 0.8
_SHAPE = 'Give each sense a table: [apple.fruit], then collocates = ["pie", "tree"].'


class WordSeed(NamedTuple):
    seed: Seed
    lemma: str | None
    word_class: int | None


class _WordTable(msgspec.Struct):
    pos: Pos | None = None
    aliases: list[str] | str = []


class _SenseTable(msgspec.Struct, forbid_unknown_fields=True):
    collocates: list[str] | str = []
    definition: list[str] | str = []
    examples: list[str] | str = []


@dataclass
class Material:
    entries: list[WordSeed] = field(default_factory=list)
    aliases: dict[str, list[str]] = field(default_factory=dict)
    """By lemma."""

    @property
    def seeds(self) -> list[Seed]:
        return [entry.seed for entry in self.entries]

    def read(self, path: Path, reading: ReadSettings, key: Path | None = None) -> None:
        """A TOML file of seeds, or labelled contexts. One bad record refuses the whole file."""
        if bare_name(path).lower().endswith(".toml"):
            with open_text(path, reading.encoding) as file:
                text = file.read()
            try:
                self.add_table(tomllib.loads(text), str(path), text)
            except tomllib.TOMLDecodeError as error:
                raise InputError(f"{path} is not valid TOML: {error}.") from None
            return
        labelled = read_labelled(path, reading, key=key)
        if faults := sorted(labelled.rejected, key=lambda fault: fault.line or 0):
            more = len(faults) - _LISTED_FAULTS
            listed = " ".join(map(str, faults[:_LISTED_FAULTS]))
            raise InputError(listed + f" And {more:,} more." * (more > 0))
        for use in labelled.instances:
            if not use.context:
                raise InputError(f"{path} is a key, with no text. Give it as --key, with its XML.")
            self.add_example(use.context, use.senses, f"{path}, line {use.line}")

    def add_example(self, context: Context, senses: Iterable[str], where: str) -> None:
        """A sense may be given as its id, such as `apple#company`."""
        lemma, word_class = split_suffix(context.word) if context.word else (None, None)
        written = Word.parse(context.text[slice(*context.span)]).lemma if context.span else ""
        names = []
        for sense in senses:
            if id := SenseId.parse(sense):
                owner = Word.parse(id.word)
                if owner.lemma == lemma or (not lemma and written.startswith(owner.lemma[:3])):
                    lemma, word_class, sense = owner.lemma, word_class or owner.word_class, id.name
            names.append(tidy(sense))
        seed = Seed("example", names, context.text, where, context.span, context.id or "")
        seed.document = str(context.meta.get("document") or context.id or Document(seed.text).id)
        if not (names and all(names)):
            raise seed.fault("The use has no sense.")
        if not (lemma or context.span):
            raise seed.fault('There is no "span" or "word" to say which word is meant.')
        word_class = CLASSES[context.pos] if context.pos else word_class
        self.entries.append(WordSeed(seed, lemma, word_class))

    def add_table(self, words: Mapping[str, Any], source: str, text: str = "") -> None:
        """Seeds in the shape of the TOML file. Its `text` is for the line numbers."""
        lines = _Lines(source, text)
        for word, table in words.items():
            place = lines.after(word)
            if not isinstance(table, Mapping):
                raise InputError(f'{place}: "{word}" is not a table. {_SHAPE}')
            own, (lemma, named) = _convert(table, _WordTable, place), split_suffix(word)
            self.aliases.setdefault(lemma, []).extend(_listed(own.aliases))
            senses = (name for name in table if name not in _WordTable.__struct_fields__)
            seeds = [seed for name in senses for seed in _seeds(name, table[name], lines)]
            if not (lemma and (seeds or own.aliases)):
                raise InputError(f'{place}: "{word}" has no senses. {_SHAPE}')
            word_class = CLASSES[own.pos] if own.pos else named
            self.entries += [WordSeed(seed, lemma, word_class) for seed in seeds]

    def trace(self, snapshot: Snapshot | None) -> int:
        """Keep an example's `document` only if the store has it there. Returns how many examples
        were left out, as being of an erased one."""
        given, self.entries = self.entries, []
        for entry in given:
            seed = entry.seed
            if not (snapshot and seed.document and snapshot.has_erased(seed.document)):
                self.entries.append(entry)
                if not (snapshot and snapshot.has_sentence(seed.document, seed.text)):
                    seed.document = ""
        return len(given) - len(self.entries)

    def lessons(self) -> list[Lesson]:
        """The seeds must have been parsed, since a span alone names its word by its lemma."""
        passages = Passages.unpack([seed.parse for seed in self.seeds])
        seen = [_seen(entry, passages, index) for index, entry in enumerate(self.entries)]
        aliases = {
            lemma: [Word.parse(alias).lemma for alias in own] for lemma, own in self.aliases.items()
        }
        owners = {plural(lemma): lemma for lemma, _ in seen}
        owners |= {alias: lemma for lemma, own in aliases.items() for alias in own}
        lemmas = [e.lemma or owners.get(s, s) for e, (s, _) in zip(self.entries, seen, strict=True)]
        votes: dict[str, Counter[int]] = {lemma: Counter() for lemma in lemmas}
        named: dict[str, set[int]] = {lemma: set() for lemma in lemmas}
        for entry, lemma, (_, tagged) in zip(self.entries, lemmas, seen, strict=True):
            named[lemma] |= {entry.word_class} if entry.word_class else set()
            votes[lemma].update([tagged] if tagged else [])
        lessons: dict[str, Lesson] = {}
        for entry, lemma in zip(self.entries, lemmas, strict=True):
            word = str(Word(lemma, entry.word_class or _usual_class(named[lemma], votes[lemma])))
            own = [alias for alias in dict.fromkeys(aliases.get(lemma, ())) if alias]
            lessons.setdefault(word, Lesson(word, aliases=own)).seeds.append(entry.seed)
        for lemma in aliases.keys() - votes.keys():
            lessons[lemma] = Lesson(lemma, aliases=aliases[lemma])
        return list(lessons.values())


class _Lines:
    """`tomllib` keeps no places, so each key and value is looked for in the text, in turn."""

    def __init__(self, source: str, text: str) -> None:
        self._source, self._text, self._at = source, re.sub(r"(?m)^\s*?#.*", _blank, text), 0
        self._ends = [end.start() for end in re.finditer("\n", self._text)]

    def after(self, key: str) -> str:
        """The place of a key, from which the next search starts."""
        self._at = self._find(key)
        return self.of(key)

    def of(self, value: str) -> str:
        line = bisect_left(self._ends, self._find(value)) + 1
        return f"{self._source}, line {line}" if self._text else self._source

    def _find(self, value: str) -> int:
        start = re.split(r'["\\\n]', value.strip())[0]
        pattern = re.compile(rf"(?<!\w){re.escape(start)}(?!\w)")
        found = pattern.search(self._text, self._at) or pattern.search(self._text)
        return found.start() if found else self._at


def _blank(comment: re.Match[str]) -> str:
    return "\n" * comment[0].count("\n")


def _convert(table: Any, shape: Any, place: str) -> Any:
    try:
        return msgspec.convert(table, shape)
    except msgspec.ValidationError as error:
        known = ", ".join(shape.__struct_fields__)
        raise InputError(f"{place}: {error}. The table may have: {known}.") from None


def _listed(value: list[str] | str) -> list[str]:
    return [value] if isinstance(value, str) else value


def _seeds(name: str, table: Any, lines: _Lines) -> Iterator[Seed]:
    place = lines.after(name)
    if not isinstance(table, Mapping):
        raise InputError(f'{place}: "{name}" is not a table. {_SHAPE}')
    sense = _convert(table, _SenseTable, place)
    given: list[tuple[Any, str]] = [("collocate", text) for text in _listed(sense.collocates)]
    given += [("definition", text) for text in _listed(sense.definition)]
    given += [("example", text) for text in _listed(sense.examples)]
    if not (tidy(name) and given and all(text.strip() for _, text in given)):
        raise InputError(f'{place}: The sense "{name}" lacks a name or seeds, or has an empty one.')
    for kind, text in given:
        yield Seed(kind, [tidy(name)], Context(text).text, lines.of(text))


def _seen(entry: WordSeed, passages: Passages, index: int) -> tuple[str, int]:
    """An example's lemma, and its class by the tagger; 0 where that is not known or needed."""
    seed = entry.seed
    if seed.kind != "example" or (entry.lemma and entry.word_class):
        return entry.lemma or "", 0
    if not seed.span:
        begin, end = passages.document_bounds[index : index + 2]
        content = begin + passages.classes[begin:end].nonzero()[0]
        lemmas = passages.strings("lemma", content)
        classes = dict(zip(lemmas, passages.classes[content].tolist(), strict=True))
        return entry.lemma or "", classes.get(entry.lemma or "", 0)
    first, last = tokens_at(passages, index, seed.span)
    check_span(seed, passages, first, last, whole=first < last and not entry.lemma)
    if first < last or not passages.classes[last]:
        return entry.lemma or Word.parse(seed.text[slice(*seed.span)]).lemma, NOUN
    return entry.lemma or passages.string("lemma", last), int(passages.classes[last])


def _usual_class(named: set[int], votes: Counter[int]) -> int:
    """A noun, unless the user or nearly all the examples say otherwise: taggers mistake names."""
    if len(named) == 1:
        return next(iter(named))
    word_class, count = votes.most_common(1)[0] if votes else (NOUN, 0)
    return word_class if count >= max(_LEAST_VOTES, _MAJORITY * votes.total()) else NOUN
