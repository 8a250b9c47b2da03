"""The ways in which a user changes the lessons."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from sensestream.core.errors import InputError, UnknownWordError, UsageError
from sensestream.core.messages import Context
from sensestream.core.model.inventory import Inventory
from sensestream.core.progress import SILENT, Progress
from sensestream.core.text.words import SenseId, Word
from .lessons import OTHER, Lesson, tidy
from .material import Material
from .seeds import choose_seeds
from .settings import TeachSettings
from .teacher import Teacher

PackedLessons = Mapping[str, bytes]
"""The ledger's lessons, packed."""
Changes = dict[str, Lesson | None]
"""By word; None withdraws a lesson."""


def from_material(
    material: Material,
    settings: TeachSettings,
    teacher: Teacher,
    held: PackedLessons,
    *,
    add: bool,
    progress: Progress,
) -> Changes:
    if erased := material.trace(teacher.snapshot):
        progress.warn(f"Left out {erased:,} of the examples, as their documents were erased.")
    teacher.parse(material.seeds)
    changes: Changes = {}
    for lesson in material.lessons():
        if add and lesson.word in held:
            old = Lesson.unpack(held[lesson.word])
            seeds = {(s.kind, s.text, s.span): s for s in (*old.seeds, *lesson.seeds)}
            lesson.seeds = list(seeds.values())
            lesson.aliases = list(dict.fromkeys([*old.aliases, *lesson.aliases]))
            lesson.names = old.names
        if not lesson.seeds:
            raise InputError(f'"{lesson.word}" has aliases but no senses. Give some, or use --add.')
        changes[lesson.word] = replace(lesson, settings=settings)
    if not changes:
        raise InputError("There is nothing to teach: no word is given.")
    return changes


def from_corrections(
    word: str, examples: Sequence[tuple[Context, str]], teacher: Teacher, held: PackedLessons
) -> Changes:
    """Add examples to a word's lesson, each with a sense id of today or a new sense's name.

    An induced sense becomes a taught one, to which its id then leads.
    """
    inventory, material = Inventory(teacher.model), Material()
    names = _names_to_teach(inventory, word, {OTHER, *(tidy(sense) for _, sense in examples)})
    for number, (context, sense) in enumerate(examples, 1):
        id = SenseId.parse(sense)
        is_id = id and id.word == word
        name = names[_current(inventory, sense)[1]] if is_id else _name(sense, word)
        own = replace(context, word=word, pos=Word.parse(word).pos)
        material.add_example(own, [name], f"Example {number}")
    settings = Lesson.unpack(held[word]).settings if word in held else TeachSettings()
    changes = from_material(material, settings, teacher, held, add=True, progress=SILENT)
    moves = {id: str(SenseId.taught(word, name)) for id, name in names.items()}
    for lesson in filter(None, changes.values()):
        _note_moves(lesson, moves, inventory)
    return changes


def _names_to_teach(inventory: Inventory, word: str, taken: set[str]) -> dict[str, str]:
    """By the ids of today. A sense with only a number takes a word of its label."""
    row = inventory.row(word)
    labels = dict(inventory.entry(row).outline()) if inventory.has_senses(row) else {}
    if row in inventory.taught:
        return labels
    names = {id: id.removeprefix(f"{word}#") for id in labels}
    for id, name in names.items():
        if name.isdecimal():
            free = (own for own in labels[id].split(", ") if own not in (*names.values(), *taken))
            names[id] = next(free, "") or f"sense {name}"
    return names


def from_statistics(typed: str, senses: int, settings: TeachSettings, teacher: Teacher) -> Changes:
    word = Word.parse(typed)
    if senses < 2 or not word.lemma:
        raise UsageError(f'--auto needs a word and 2 senses or more, not "{typed}" and {senses}.')
    lesson = Lesson(str(word), settings=settings)
    lesson.seeds = choose_seeds(
        lesson.word, teacher.trainer.stored(lesson), teacher.trainer.space, senses
    )
    return {lesson.word: lesson}


def rename(
    groups: Sequence[tuple[Sequence[str], str | None]], teacher: Teacher, held: PackedLessons
) -> Changes:
    """Show each group of sense ids as one sense, under this name or else under its first id."""
    inventory, lessons = Inventory(teacher.model), dict[str, Lesson]()
    moves: dict[str, dict[str, str]] = {}
    for typed, name in groups:
        words, ids = zip(*(_current(inventory, id) for id in typed), strict=True)
        if len(set(words)) > 1:
            raise UsageError(f"{' and '.join(typed)} are senses of different words.")
        word = words[0]
        lessons.setdefault(word, Lesson.unpack(held[word]) if word in held else Lesson(word))
        shown = ids[0] if name is None else str(SenseId(word, _name(name, word)))
        moves.setdefault(word, {}).update(dict.fromkeys(ids, shown))
    for word, lesson in lessons.items():
        if lesson.seeds:
            _relabel(lesson, moves[word], inventory)
        _note_moves(lesson, moves[word], inventory)
    return dict(lessons)


def _name(typed: str, word: str) -> str:
    name = tidy(typed).removeprefix(f"{word}#")
    if not name or name.isdecimal():
        raise UsageError(f'"{typed}" cannot name a sense: numbers are for the induced ones.')
    return name


def _current(inventory: Inventory, typed: str) -> tuple[str, str]:
    """A sense's word, and the id under which it is shown today."""
    if not (found := SenseId.parse(typed)):
        raise UsageError(f'"{typed}" is not a sense id such as bass#2.')
    word, id = found.word, str(found)
    inventory.senses(id)  # says why, if there is no such sense
    (shown,) = inventory.successors(id)
    if shown not in dict(inventory.entry(inventory.row(word)).outline()):
        raise UsageError(f'"{word}" is taught, which hides {id}. First run teach --remove {word}.')
    return word, shown


def _relabel(lesson: Lesson, moves: Mapping[str, str], inventory: Inventory) -> None:
    labels = dict(inventory.entry(inventory.row(lesson.word)).outline())
    names = {
        labels[old]: labels.get(new, new[len(lesson.word) + 1 :]) for old, new in moves.items()
    }
    if OTHER in names and not any(OTHER in seed.senses for seed in lesson.seeds):
        raise UsageError(
            f"{SenseId.taught(lesson.word, OTHER)} has no seeds to rename. Teach it some."
        )
    for seed in lesson.seeds:
        seed.senses = list(dict.fromkeys(names.get(sense, sense) for sense in seed.senses))


def _note_moves(lesson: Lesson, moves: Mapping[str, str], inventory: Inventory) -> None:
    """Every id that a sense has had leads to its new one. Names that have passed to heirs are
    written down under the heirs' own ids."""
    renamed = inventory.renamed.get(inventory.row(lesson.word))
    heirs = {id: to for id, to in renamed.shown_as.items() if to in moves} if renamed else {}
    earlier = lesson.names | heirs
    lesson.names = {id: moves.get(shown, shown) for id, shown in earlier.items()} | dict(moves)


def withdraw(words: Sequence[str], held: PackedLessons) -> Changes:
    changes: Changes = {}
    for typed in words:
        spelt = map(str, Word.readings(typed))
        if not (word := next((word for word in spelt if word in held), None)):
            there = ", ".join(list(held)[:30]) + ", …" * (len(held) > 30) or "none"
            raise UnknownWordError(f'Nothing was taught of "{typed}". Taught words: {there}.')
        changes[word] = None
    return changes
