"""Which word a user means, and which stored documents may use it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ids, Ints, Mask
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Pos
from sensestream.core.store.searching import documents_with
from sensestream.core.text.forms import Forms
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.lemma_table import singular
from sensestream.core.text.passages import word_ids
from sensestream.core.text.queries import Standing, look_up
from sensestream.core.text.words import NOUN, SenseId, Word, tokens_of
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
    """A word that has no senses is sought in the store, which may know more than the model."""
    snapshot, inventory = view.snapshot, view.inventory

    @cache
    def head_of(word: Word) -> tuple[Ids, Ints, Ints]:
        """Its last word's id, documents and counts. The plural of a name stands under its lemma."""
        *modifiers, last = tokens_of(word.lemma)
        lemmas = {last, singular(last) or last} if modifiers else {last}
        heads = [word_ids([lemma], word.word_class) for lemma in sorted(lemmas)]
        return max(((head, *snapshot.postings(head)) for head in heads), key=lambda h: h[2].sum())

    def standing(word: Word) -> Standing:
        if (known := inventory.standing(word)).has_senses:
            return known
        modifiers = tokens_of(word.lemma)[:-1]
        if modifiers and word.word_class != NOUN:
            return Standing(0)
        count = int(head_of(word)[2].sum())  # of a phrase, the store counts only the last word
        return Standing(min(count, 1) if modifiers else count)

    sense = inventory.senses(typed)[0] if SenseId.parse(typed) else None
    language = inventory.provenance.language
    meant = Word.parse(sense.word) if sense else look_up(typed, pos, language, standing)
    if meant is None:
        raise UnknownWordError(
            f'The store has no noun, verb or adjective "{typed}".{inventory.did_you_mean(typed)}'
        )
    row = inventory.row_or_alias(meant) if not sense else inventory.row(meant)
    word = inventory.name(row) if row >= 0 else str(meant)
    senses = inventory.entry(row).outline() if inventory.has_senses(row) else []
    asked = sense and inventory.new_ids.get(sense.sense, sense.sense)
    only = _place(asked, [id for id, _ in senses]) if asked else None
    if row in inventory.taught:
        aliases = inventory.taught[row].taught.aliases
        written = documents_with(snapshot, word, aliases)
        return Subject(word, row, senses, only, Forms([(word, aliases)]), *written)
    (head,), documents, counts = head_of(meant)
    pattern = Lemma(head, hash_strings(tokens_of(meant.lemma)[:-1]))
    return Subject(word, row, senses, only, pattern, documents, counts)


def _place(id: str, shown: list[str]) -> int:
    if id not in shown:
        raise UnknownWordError(f"What was taught stands in place of {id}: {', '.join(shown)}.")
    return shown.index(id)
