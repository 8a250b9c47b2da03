"""Groups one word's uses by their vectors and substitutes: small clusters, merged into senses."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from sensestream.core.arrays import Floats, Ints, unit
from sensestream.core.methods.grounded.clustering import (
    Hints,
    membership,
    substantial,
    without_gaps,
)
from sensestream.core.methods.grounded.continuity import PreviousTags, unclaimed
from sensestream.core.methods.grounded.merging import join_names, likeness, to_nearest, varied
from .tables import Centres

SHIFTS = {"coarse": -0.06, "default": 0.0, "fine": 0.06}
"""What each granularity adds to the two thresholds."""
_MERGE_ABOVE, _TWINS_ABOVE = 0.71, 0.76
"""Of `likeness`: by vectors and substitutes, and then by substitutes alone."""
_SPLIT_MARGIN, _MERGE_MARGIN = 0.12, 0.1
_SUBSTITUTES, _EVERYWHERE = 0.15, 0.9
_MOST_CLUSTERS, _USES_A_CLUSTER, _ROUNDS = 20, 7, 2
_LEAST_SENSE, _LEAST_SEGMENTS = 0.025, 3
_MOST_NEIGHBOURS, _USES_A_NEIGHBOUR, _OWN_WEIGHT = 8, 15, 0.5


class Similarities(NamedTuple):
    """(uses, uses), with 0 for a use and itself."""

    whole: Floats
    substitutes: Floats

    @classmethod
    def of(cls, points: Floats, substitutes: Floats) -> "Similarities":
        """What nearly every use could be replaced by tells no two apart, but shows that they are
        alike. The word itself does neither."""
        telling = unit(substitutes * ((substitutes > 0).mean(axis=0) <= _EVERYWHERE))
        whole = (1 - _SUBSTITUTES) * points @ points.T + _SUBSTITUTES * telling @ telling.T
        others = unit(substitutes)
        found = cls(whole, others @ others.T)
        for matrix in found:
            np.fill_diagonal(matrix, 0)
        return found


def cluster(
    fine: Ints,
    points: Floats,
    similarities: Similarities,
    hints: Hints,
    *,
    earlier: PreviousTags | None,
    shift: float,
) -> Ints:
    """Each use's sense, numbered from 0 with no gaps. O(uses² * width)."""
    labels = fine
    for _ in range(_ROUNDS):
        labels = merge(similarities.whole, labels, _MERGE_ABOVE + shift)
        labels = join_names(merge(similarities.substitutes, labels, _TWINS_ABOVE + shift), hints)
        kept = substantial(labels, hints, _LEAST_SENSE, _LEAST_SEGMENTS) & varied(labels, hints)
        centres = Centres.of(membership(labels)[kept], points)
        labels = without_gaps(centres.probabilities(points).argmax(axis=1))
    if earlier and earlier.binding:
        labels = _reconcile(similarities.whole, labels, earlier, hints, shift)
        return to_nearest(
            points, labels, substantial(labels, hints, _LEAST_SENSE / 2, _LEAST_SEGMENTS)
        )
    return labels


def merge(similarity: Floats, labels: Ints, above: float) -> Ints:
    """Join the two groups that are most alike, again and again."""
    labels = without_gaps(labels)
    members = membership(labels)
    sums, sizes = members @ similarity @ members.T, members.sum(axis=1)
    while len(sizes) > 1:
        alike = np.triu(likeness(sums, sizes), 1)
        keep, drop = divmod(int(alike.argmax()), len(sizes))
        if alike[keep, drop] < above:
            break
        into = np.arange(len(sizes)) - (np.arange(len(sizes)) > drop)
        into[drop] = keep
        joined = membership(into)
        sums, sizes, labels = joined @ sums @ joined.T, joined @ sizes, into[labels]
    return labels


def overcluster(similarity: Floats) -> Ints:
    """By Ward's linkage."""
    if len(similarity) < 3:
        return np.zeros(len(similarity), np.int64)
    distances = squareform(np.sqrt(np.maximum(2 - 2 * _smoothed(similarity), 0)), checks=False)
    count = int(np.clip(len(similarity) // _USES_A_CLUSTER, 2, _MOST_CLUSTERS))
    return np.asarray(fcluster(linkage(distances, "ward"), count, "maxclust") - 1, np.int64)


def _smoothed(similarity: Floats) -> Floats:
    """Cosines once each use is blended with its nearest, which evens out its own accidents."""
    count = int(np.clip(len(similarity) // _USES_A_NEIGHBOUR, 2, _MOST_NEIGHBOURS))
    itself = np.eye(len(similarity), dtype=np.float32)
    weights = _OWN_WEIGHT * itself
    np.put_along_axis(weights, np.argpartition(-similarity, count)[:, :count], 1 / count, axis=1)
    blend = sparse.csr_array(weights)
    products = blend @ (blend @ (similarity + itself)).T
    return np.asarray(products / np.sqrt(np.outer(products.diagonal(), products.diagonal())))


def _reconcile(
    similarity: Floats, fresh: Ints, earlier: PreviousTags, hints: Hints, shift: float
) -> Ints:
    """The previous senses, with those of the `fresh` ones that are clearly apart from them.
    A newcomer needs twice the segments, or one that just missed would come in by chance."""
    labels, old = earlier.labels.copy(), membership(earlier.labels)
    large = substantial(fresh, hints, _LEAST_SENSE, 2 * _LEAST_SEGMENTS)
    for sense, settled in unclaimed(fresh, earlier, hints):
        own = fresh == sense
        groups = np.vstack([own, old * ~own])
        alike = likeness(groups @ similarity @ groups.T, groups.sum(axis=1))[0, 1:]
        if large[sense] and alike.max() < _MERGE_ABOVE + shift - _SPLIT_MARGIN * settled:
            labels[own] = earlier.senses + sense
    return merge(similarity, labels, _MERGE_ABOVE + shift + _MERGE_MARGIN)
