"""Finds the documents that may use a word, going by how it is written and not by its tags."""

from collections.abc import Sequence

import numpy as np

from sensestream.core.arrays import Ids, Ints
from sensestream.core.text.forms import spellings
from sensestream.core.text.passages import word_ids
from sensestream.core.text.words import CLASSES, is_wordlike
from .snapshot import Snapshot


def documents_with(snapshot: Snapshot, word: str, aliases: Sequence[str]) -> tuple[Ints, Ints]:
    """Their numbers, and how often each has the token that it was found by.

    Each spelling is sought by its rarest token. The store lists content words only, so for a
    word such as "C#" every document is a candidate.
    """
    keys: list[Ids] = []
    for tokens in spellings(word, aliases):
        if not any(map(is_wordlike, tokens)):
            keys.clear()
            break
        ids = np.array([word_ids(tokens, word_class) for word_class in CLASSES.values()]).T
        sizes = [len(snapshot.postings(own)[0]) for own in ids]
        keys += [ids[sizes.index(min(filter(None, sizes)))]] if any(sizes) else [ids[0]]
    if keys:
        return snapshot.postings(np.concatenate(keys))
    every = np.arange(1, snapshot.totals.numbered + 1)
    return every, np.ones_like(every)
