"""Which word a user means, and which stored documents may use it."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ids, Ints, Mask
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Pos
from sensestream.core.model.inventory import Inventory, spell_id
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.forms import Forms, spellings
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.passages import word_ids
from sensestream.core.text.words import CLASSES, NOUN, SUFFIXES, is_wordlike, spell, unspell


class Lemma(NamedTuple):
    """A word's id and, in a phrase, the forms that stand before it."""

    head: np.uint64
    modifiers: Ids


class Subject(NamedTuple):
    """A word or phrase, and the documents that may use it."""

    word: str
    row: int
    senses: list[tuple[str, str]]
    """Ids and labels, in the model's order. Empty for a word that is too rare."""
    only: int | None
    """The one of them that was asked for."""
    pattern: "Lemma | Forms"
    """A taught word is known by how it and its aliases are written, whatever their tags."""
    documents: Ints
    counts: Ints
    """In each of those documents, the uses of the word by which the store found it."""

    @property
    def is_single(self) -> bool:
        """Whether each use that the store counts is one of the word's, and no other is."""
        return isinstance(self.pattern, Lemma) and not len(self.pattern.modifiers)

    def among(self, chosen: Ints | Mask | slice) -> "Subject":
        return self._replace(documents=self.documents[chosen], counts=self.counts[chosen])


def identify(snapshot: Snapshot, inventory: Inventory, typed: str, pos: Pos | None) -> Subject:
    """A word with no senses and no suffix is of the class that the store has it in most often."""
    sense = inventory.senses(typed)[0] if spell_id(typed) else None
    lemma, named = unspell(sense.word if sense else typed)
    asked = named or NOUN if sense else CLASSES[pos] if pos else named
    classes = [asked] if asked else list(SUFFIXES)
    with suppress(UnknownWordError):
        if inventory.has_senses(row := inventory.resolve(typed, pos)) and not sense:
            lemma, named = unspell(inventory.name(row))
            classes = [named or NOUN]
    *modifiers, last = lemma.split() or [""]
    classes = classes[:1] if modifiers else classes
    heads = {word_class: word_ids([last], word_class) for word_class in classes}
    found = {word_class: _postings(snapshot, head) for word_class, head in heads.items()}
    word_class = max(classes, key=lambda own: int(found[own][1].sum()))
    word, (documents, counts) = spell(lemma, word_class), found[word_class]
    row = inventory.row(word)
    senses = inventory.outline(row) if inventory.has_senses(row) else []
    if not len(documents) and not senses:
        raise UnknownWordError(
            f'The store has no use of "{typed}". It knows nouns, verbs and adjectives by their '
            'lemma: "mouse", not "mice".'
        )
    only = _place(sense.sense, [id for id, _ in senses]) if sense else None
    if row in inventory.taught:
        aliases = inventory.catalogue.words[inventory.taught[row]].aliases
        written = _written(snapshot, word, aliases)
        return Subject(word, row, senses, only, Forms([(word, aliases)]), *written)
    pattern = Lemma(heads[word_class][0], hash_strings(modifiers))
    return Subject(word, row, senses, only, pattern, documents, counts)


def _postings(snapshot: Snapshot, words: Ids) -> tuple[Ints, Ints]:
    """The documents that use any of these words, and how often."""
    _, items, counts = snapshot.tally("postings").of_keys(words)
    documents, places = np.unique(items.astype(np.int64), return_inverse=True)
    return documents, np.bincount(places, counts, len(documents)).astype(np.int64)


def _written(snapshot: Snapshot, word: str, aliases: list[str]) -> tuple[Ints, Ints]:
    """Each spelling is sought by its rarest word. One like "C#" has none that the store lists."""
    keys: list[Ids] = []
    for tokens in spellings(word, aliases):
        ids = np.array([word_ids(tokens, word_class) for word_class in SUFFIXES]).T
        sizes = [len(_postings(snapshot, own)[0]) for own in ids]
        if not any(map(is_wordlike, tokens)):
            keys.clear()
            break
        keys += [ids[sizes.index(min(filter(None, sizes)))]] if any(sizes) else []
    if keys:
        return _postings(snapshot, np.concatenate(keys))
    every = np.arange(1, snapshot.totals.numbered + 1)
    return every, np.ones_like(every)


def _place(id: str, shown: list[str]) -> int:
    if id not in shown:
        raise UnknownWordError(f"What was taught stands in place of {id}: {', '.join(shown)}.")
    return shown.index(id)
