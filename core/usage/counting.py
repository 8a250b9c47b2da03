"""How often each of a word's senses is used, from a sample where the word is common."""

from collections.abc import Callable

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, ordinals
from .finding import find_uses, shuffled
from .messages import UseCount
from .subject import Subject
from .timeline import View

_DOCUMENTS, _LEAST_A_GROUP = 1200, 50
"""A word in more documents than this is tagged in a sample of each group's."""


def count_senses(
    view: View, subject: Subject, group_of: Callable[[Ints], Ints], size: int
) -> tuple[Floats, Mask]:
    """(groups, senses), and which groups were sampled.

    `group_of` sorts documents into `size` groups, and may leave some outside them.
    """
    subject = subject._replace(only=None).among(shuffled(subject.documents))
    subject = subject.among(np.isin(group_of(subject.documents), np.arange(size)))
    subject = subject.among(np.argsort(group_of(subject.documents), kind="stable"))
    groups = group_of(subject.documents)
    ranks = ordinals(groups)
    # A phrase may be in few of the documents found for it, and a sample of them would say little.
    budget = _DOCUMENTS if subject.is_single else len(groups)
    cut = np.sort(ranks)[budget] if len(groups) > budget else len(groups)
    drawn = ranks < max(cut, _LEAST_A_GROUP)
    counts = np.zeros((size, max(len(subject.senses), 1)))
    for found in find_uses(view, subject.among(drawn)):
        np.add.at(counts, (group_of(found.documents), found.senses), 1)
    whole = np.bincount(groups, subject.counts, size)
    read = np.bincount(groups[drawn], subject.counts[drawn], size)
    return counts * (whole / np.maximum(read, 1))[:, None], read < whole


def count_uses(view: View, subject: Subject) -> UseCount:
    """Only a sense's count can be an estimate."""
    if subject.only is None:
        subject = subject._replace(senses=[])  # which spares the tagging
    (counts,), (sampled,) = count_senses(view, subject, np.zeros_like, 1)
    estimated = bool(sampled) and len(subject.senses) > 1
    return UseCount(subject.word, round(counts[subject.only or 0]), estimated)
