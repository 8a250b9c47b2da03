"""Finds one word's uses in stored documents, and their senses."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ids, Ints, Mask, bounds_of
from sensestream.core.errors import UnknownWordError
from sensestream.core.messages import Pos
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.targets import Targets
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.passages import Passages, word_ids
from sensestream.core.text.words import CLASSES, NOUN, SUFFIXES, spell, unspell
from sensestream.core.usage.names import split_sense

Weigh = Callable[[Passages, Targets], tuple[Floats, Ints]]
"""The targets' probabilities, and each target's bounds in them."""


class Subject(NamedTuple):
    """A word or phrase, and the documents that may use it."""

    word: str
    row: int
    senses: list[tuple[str, str]]
    """Ids and labels, in the model's order. Empty for a word that is too rare."""
    only: int | None
    """The one of them that was asked for."""
    head: np.uint64
    """The id of its last word, by which the store finds it."""
    modifiers: Ids
    documents: Ints
    counts: Ints
    """Of the last word, in each of those documents."""

    @property
    def is_counted(self) -> bool:
        """Whether `counts` are of the very uses that were asked for."""
        return self.only is None and not len(self.modifiers)

    def among(self, chosen: Ints | Mask | slice) -> "Subject":
        return self._replace(documents=self.documents[chosen], counts=self.counts[chosen])


def identify(snapshot: Snapshot, inventory: Inventory, typed: str, pos: Pos | None) -> Subject:
    """A word that the model lacks is a noun, unless the store has it only as something else."""
    sense = inventory.senses(typed)[0] if split_sense(typed)[1] else None
    lemma, named = unspell(sense.word if sense else typed)
    asked = named or NOUN if sense else CLASSES[pos] if pos else named
    rows = {c: inventory.row(spell(lemma, c)) for c in ([asked] if asked else SUFFIXES)}
    *modifiers, last = lemma.split() or [""]
    for word_class in sorted(rows, key=lambda c: not inventory.has_senses(rows[c])):
        head, row = word_ids([last], word_class), rows[word_class]
        _, documents, counts = snapshot.tally("postings").of_keys(head)
        if len(documents) or inventory.has_senses(row):
            senses = inventory.outline(row) if inventory.has_senses(row) else []
            only = [id for id, _ in senses].index(sense.sense) if sense else None
            return Subject(
                *(spell(lemma, word_class), row, senses, only, head[0], hash_strings(modifiers)),
                *(documents.astype(np.int64), counts.astype(np.int64)),
            )
    raise UnknownWordError(
        f'The store has no use of "{typed}". It knows nouns, verbs and adjectives by their lemma: '
        '"mouse", not "mice".'
    )


class Excerpts(Passages):
    """Only the passages that hold some tokens: the rest has no bearing on their senses."""

    def __init__(self, whole: Passages, tokens: Ints) -> None:
        bounds = whole.passage_bounds
        kept, holder = np.unique(np.searchsorted(bounds, tokens, "right") - 1, return_inverse=True)
        sizes = np.diff(bounds)[kept]
        shifts = bounds[kept] - bounds_of(sizes)[:-1]
        taken = np.arange(sizes.sum()) + np.repeat(shifts, sizes)
        self.tokens = whole.tokens.take(taken)
        self.document_bounds = np.searchsorted(taken, whole.document_bounds)
        self._data, self.string_ids, self._bounds = whole._data, whole.string_ids, whole._bounds
        self.places: Ints = tokens - shifts[holder]
        """Where those tokens now are."""


class Found(NamedTuple):
    """The uses in some documents, as columns."""

    passages: Passages
    first: Ints
    last: Ints
    documents: Ints
    ordinals: Ints
    """How many uses of the last word come earlier in the document."""
    senses: Ints
    """Indexes into the subject's senses, or -1."""
    confidences: Floats

    def among(self, chosen: Ints | Mask) -> "Found":
        columns: tuple[Array, ...] = self[1:]
        return Found(self.passages, *(column[chosen] for column in columns))


def find_uses(snapshot: Snapshot, subject: Subject, weigh: Weigh) -> Iterator[Found]:
    """In the order of the subject's documents, which are read a batch at a time."""
    for batch in snapshot.batches(subject.documents.tolist()):
        whole = batch.passages
        last: Ints = np.flatnonzero(whole.words == subject.head)
        owners = np.searchsorted(whole.document_bounds, last, "right") - 1
        ordinals = np.arange(len(last)) - np.searchsorted(owners, owners)
        kept = np.ones(len(last), np.bool_)
        for distance, form in enumerate(subject.modifiers[::-1], 1):
            token = np.maximum(last - distance, 0)
            kept &= (whole.forms[token] == form) & (last >= distance)
            kept &= whole.sentences[token] == whole.sentences[last]
        if not kept.any():
            continue
        passages = Excerpts(whole, last[kept])
        last = passages.places
        targets = Targets(last - len(subject.modifiers), last, np.full(len(last), subject.row))
        senses, confidences = np.full(len(last), len(subject.senses) - 1), np.ones(len(last))
        if len(subject.senses) > 1:
            probabilities = weigh(passages, targets)[0].reshape(len(last), -1)
            senses, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
        documents = batch.numbers.astype(np.int64)[owners[kept]]
        found = Found(passages, *targets[:2], documents, ordinals[kept], senses, confidences)
        yield found if subject.only is None else found.among(senses == subject.only)


def shuffled(documents: Ints) -> Ints:
    """An order that has nothing to do with time, and changes little as documents arrive."""
    return np.argsort(documents.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15))
