"""Which word a user means, and which stored documents may use it."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ids, Ints, Mask
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Pos
from sensestream.core.store.searching import documents_with
from sensestream.core.text.forms import Forms
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.passages import word_ids
from sensestream.core.text.words import SenseId, Word
from .timeline import View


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


def find_subject(view: View, typed: str, pos: Pos | None) -> Subject:
    """A word with no senses and no suffix is of the class that the store has it in most often."""
    snapshot, inventory = view.snapshot, view.inventory
    sense = inventory.senses(typed)[0] if SenseId.parse(typed) else None
    words = [Word.parse(sense.word)] if sense else Word.readings(typed, pos)
    with suppress(UnknownWordError):
        if inventory.has_senses(row := inventory.resolve(typed, pos)) and not sense:
            words = [Word.parse(inventory.name(row))]
    *modifiers, last = words[0].lemma.split() or [""]
    heads = {own: word_ids([last], own.word_class) for own in (words[:1] if modifiers else words)}
    found = {own: snapshot.postings(head) for own, head in heads.items()}
    likeliest = max(found, key=lambda own: int(found[own][1].sum()))
    word, (documents, counts) = str(likeliest), found[likeliest]
    row = inventory.row(word)
    senses = inventory.entry(row).outline() if inventory.has_senses(row) else []
    if not len(documents) and not senses:
        raise UnknownWordError(
            f'The store has no use of "{typed}". It knows nouns, verbs and adjectives by their '
            'lemma: "mouse", not "mice".'
        )
    only = _place(sense.sense, [id for id, _ in senses]) if sense else None
    if row in inventory.taught:
        aliases = inventory.taught[row].taught.aliases
        written = documents_with(snapshot, word, aliases)
        return Subject(word, row, senses, only, Forms([(word, aliases)]), *written)
    pattern = Lemma(heads[likeliest][0], hash_strings(modifiers))
    return Subject(word, row, senses, only, pattern, documents, counts)


def _place(id: str, shown: list[str]) -> int:
    if id not in shown:
        raise UnknownWordError(f"What was taught stands in place of {id}: {', '.join(shown)}.")
    return shown.index(id)
