"""Finds one word's uses in stored documents, and their senses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Floats, Ints, Mask, ordinals
from sensestream.core.text.forms import Forms
from sensestream.core.text.hashing import mix_all
from sensestream.core.text.passages import Passages
from sensestream.core.text.targets import Targets
from sensestream.core.text.words import NOUN
from .subject import Lemma, Subject
from .timeline import View


class FoundUses(NamedTuple):
    """The uses in some documents, as columns."""

    passages: Passages
    first: Ints
    last: Ints
    documents: Ints
    ordinals: Ints
    """Of a Lemma: how many uses of its head come earlier in the document."""
    senses: Ints
    """Indexes into the subject's senses, or -1."""
    confidences: Floats

    def among(self, chosen: Ints | Mask) -> "FoundUses":
        columns: tuple[Array, ...] = self[1:]
        return FoundUses(self.passages, *(column[chosen] for column in columns))


def find_uses(view: View, subject: Subject) -> Iterator[FoundUses]:
    """In the order of the subject's documents, which are read a batch at a time."""
    for batch in view.snapshot.batches(subject.documents.tolist()):
        first, last, earlier = _match(batch.passages, subject.pattern)
        if not len(last):
            continue
        owners = _owners(batch.passages, last)
        passages, places = batch.passages.around(last)  # the rest has no bearing on the senses
        first = np.maximum(places - (last - first), 0)
        targets = Targets(first, places, np.full(len(last), subject.row))
        senses, confidences = np.full(len(last), len(subject.senses) - 1), np.ones(len(last))
        if len(subject.senses) > 1:
            probabilities = view.weigh(passages, targets)[0].reshape(len(last), -1)
            senses, confidences = probabilities.argmax(axis=1), probabilities.max(axis=1)
        documents = batch.numbers.astype(np.int64)[owners]
        found = FoundUses(passages, *targets[:2], documents, earlier, senses, confidences)
        yield found if subject.only is None else found.among(senses == subject.only)


def _match(passages: Passages, pattern: Lemma | Forms) -> tuple[Ints, Ints, Ints]:
    """Each use's first and last token, and its ordinal."""
    if isinstance(pattern, Forms):
        first, last, _ = pattern.find(passages, passages.classes == NOUN)
        return first, last, np.zeros_like(last)
    last = np.flatnonzero(passages.words == pattern.head)
    earlier, kept = ordinals(_owners(passages, last)), last >= 0
    for distance, form in enumerate(pattern.modifiers[::-1], 1):
        token = np.maximum(last - distance, 0)
        kept &= (passages.forms[token] == form) & (last >= distance)
        kept &= passages.sentences[token] == passages.sentences[last]
    return last[kept] - len(pattern.modifiers), last[kept], earlier[kept]


def _owners(passages: Passages, tokens: Ints) -> Ints:
    return np.searchsorted(passages.document_bounds, tokens, "right") - 1


def shuffled(documents: Ints) -> Ints:
    """An order that has nothing to do with time, and changes little as documents arrive."""
    return np.argsort(mix_all(documents.astype(np.uint64), np.uint64(1)))
