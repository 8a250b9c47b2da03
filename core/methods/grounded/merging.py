"""Joins the senses of a word that are one meaning: in two topics or slots, or in many names."""

import numpy as np

from sensestream.core.arrays import Floats, Ints, Mask, unit
from .clustering import Hints, membership, substantial, without_gaps

_ONE_MEANING = -0.105
_LIKENESS, _SIZE, _TIGHTNESS, _COMPANY = 0.59, -0.049, -0.441, 0.09
"""These weights are those that best predict how alike the contextual method finds two senses."""
_LEAST_SENSE, _ONE_POSITION = 0.03, 0.7
_IN_NAMES, _NAME_ALONE = 0.5, 0.4


def join_meanings(vectors: Floats, labels: Ints, hints: Hints, shift: float) -> Ints:
    """Labels come out with no gaps. O(uses * senses * width)."""
    while labels.max():
        scores = _sameness(vectors, labels, hints)
        scores[np.tril_indices(len(scores))] = -np.inf
        keep, drop = divmod(int(scores.argmax()), len(scores))
        if scores[keep, drop] < _ONE_MEANING + shift / 2:
            break
        labels = np.where(labels == drop, keep, labels - (labels > drop))
    if not labels.any():
        return labels
    labels = join_names(labels, hints)
    return to_nearest(
        vectors, labels, substantial(labels, hints, _LEAST_SENSE) & varied(labels, hints)
    )


def likeness(sums: Floats, sizes: Floats) -> Floats:
    """The mean similarity between two groups, over the geometric mean of that within each. Unlike
    a cosine of centres, it does not grow with the sample. `sums` are over all pairs of two uses."""
    means = sums / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    within = np.maximum(means.diagonal(), 1e-3)
    within[sizes < 2] = within.max()
    return np.asarray(means / np.sqrt(np.outer(within, within)))


def likeness_of_groups(members: Floats, vectors: Floats) -> Floats:
    """`likeness`, from the uses' unit vectors."""
    sums = members @ vectors
    return likeness(sums @ sums.T - np.diag(members @ vectors.any(axis=1)), members.sum(axis=1))


def _sameness(vectors: Floats, labels: Ints, hints: Hints) -> Floats:
    """(senses, senses). Two are likelier one if they are alike, if the smaller is small, if one is
    loose, and if they meet in the same texts, which seldom use a word in two meanings."""
    members = membership(labels)
    alike, sizes = likeness_of_groups(members, vectors), members.sum(axis=1)
    tightness = np.linalg.norm(members @ vectors, axis=1) / sizes
    segments = np.unique(hints.segments, return_inverse=True)[1]
    counts = np.bincount(
        segments * len(sizes) + labels, minlength=(segments.max() + 1) * len(sizes)
    )
    by_segment = counts.reshape(-1, len(sizes)).astype(np.float32)
    met = by_segment.T @ by_segment - np.diag(sizes)
    expected = np.outer(met.sum(axis=1), met.sum(axis=1)) / max(met.sum(), 1)
    return np.asarray(
        _LIKENESS * alike.clip(-0.5, 1.2)
        + _SIZE * np.log(np.minimum.outer(sizes, sizes))
        + _TIGHTNESS * np.minimum.outer(tightness, tightness)
        + _COMPANY * np.minimum((met + 1) / (expected + 2), 1.2)
    )


def varied(labels: Ints, hints: Hints) -> Mask:
    """False for a sense that is one position, as before "-based". The commonest always stands."""
    sizes, most = np.bincount(labels), np.zeros(labels.max() + 1, np.int64)
    for frames in hints.frames.T:
        cells, counts = np.unique(labels << 32 | frames, return_counts=True)
        np.maximum.at(most, cells >> 32, counts)
    return np.asarray((most < _ONE_POSITION * sizes) | (np.arange(len(sizes)) == sizes.argmax()))


def of_names(labels: Ints, hints: Hints) -> Mask:
    """The senses that are mostly parts of longer names. One that often stands alone as a name, as
    Apple does, is a meaning."""
    members = membership(labels)
    sizes = members.sum(axis=1)
    alone = members @ (hints.names & ~hints.in_names) > _NAME_ALONE * sizes
    return np.asarray((members @ hints.in_names > _IN_NAMES * sizes) & ~alone)


def join_names(labels: Ints, hints: Hints) -> Ints:
    named = of_names(labels, hints)
    return without_gaps(np.where(named[labels], named.argmax(), labels))


def to_nearest(vectors: Floats, labels: Ints, kept: Mask) -> Ints:
    """The uses of the senses that are not kept go to the nearest that is."""
    if not kept[labels].all():
        nearest = (vectors @ unit(membership(labels)[kept] @ vectors).T).argmax(axis=1)
        labels = np.where(kept[labels], labels, np.flatnonzero(kept)[nearest])
    return without_gaps(labels)
