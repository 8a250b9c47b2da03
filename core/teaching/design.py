"""Evidence as a matrix, with each kind of feature at the weight that cross-validation chose."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from sensestream.core.arrays import Floats, Ids, Ints, find, unit
from sensestream.core.methods.grounded.space import Space
from .features import FAMILIES, NEARBY, Evidence

_FAMILY_WEIGHTS = {"own": 0.8, "form": 0.8, "lemma": 0.8, "tag": 0.7, "case": 1.3}
_FAMILY_WEIGHTS |= {"link": 1.15, "relation": 1.15, "nearby": 0.8}
_KIND_WEIGHTS = np.array([_FAMILY_WEIGHTS[family] for family in FAMILIES], np.float32)
_VIEW_WEIGHTS = np.array([5.4, 1.2, 1.4, 1.6, 1.6], np.float32)
_DRAWN_WORDS, _DRAWN_TOPIC = 3.0, 2.4
"""The lengths of a use's attracted words, one by one and as a vector."""
_ENCODED = 20.0
"""The length of the encoder's vector."""
_REACH = 12


class Attraction(NamedTuple):
    """The lemmas seen twice or more near a word, and how many times oftener than by chance."""

    lemmas: Ids
    gains: Floats

    @classmethod
    def of(cls, evidence: Evidence, space: Space | None) -> Self:
        """Chance is a lemma's share of all text or, with no space, of these uses' paragraphs."""
        near = evidence.near(_REACH)["parts"][:, 0]
        lemmas, counts = np.unique(near, return_counts=True)
        lemmas, counts = lemmas[counts > 1], counts[counts > 1]
        if space:
            shares = np.append(space.lemma_shares, 0)[space.lemma_index.find(lemmas)]
        else:
            wide = evidence.near(255)
            far = find(lemmas, wide["parts"][wide["distance"] > _REACH, 0])
            shares = np.bincount(far[far >= 0], minlength=len(lemmas)) / max(len(far), 1)
        return cls(lemmas, ((counts + 1) / (len(near) * shares + 1)).astype(np.float32))

    def gains_of(self, lemmas: Ids) -> Floats:
        """0 for a lemma that is not listed."""
        return np.append(self.gains, np.float32(0))[find(self.lemmas, lemmas)]


@dataclass
class Design:
    """A row for each use."""

    sparse: csr_array
    dense: Floats

    def rows(self, selection: Ints) -> "Design":
        return Design(self.sparse[selection], self.dense[selection])

    @cached_property
    def lengths(self) -> Floats:
        return np.sqrt(self.sparse.power(2).sum(axis=1) + np.square(self.dense).sum(axis=1))  # type: ignore[no-any-return]

    def sums(self, weights: Floats) -> tuple[Floats, Floats]:
        """The weighted sums of the rows, one for each column of `weights`."""
        return self.sparse.T @ weights, self.dense.T @ weights

    def products(self, sparse: Floats, dense: Floats) -> Floats:
        return self.sparse @ sparse + self.dense @ dense  # type: ignore[no-any-return]


def design_matrix(
    evidence: Evidence, ids: Ids, attraction: Attraction, space: Space | None
) -> Design:
    """`ids` are the features that get a column, sorted. O(features * width)."""
    features, n = evidence.features, len(evidence)
    strengths, topics = weigh(evidence, attraction, space)
    columns = find(ids, features["id"])
    known = columns >= 0
    places = features["use"][known], columns[known].astype(np.int32)
    views = evidence.vectors * _VIEW_WEIGHTS[: evidence.vectors.shape[1], None]
    dense = np.hstack([_ENCODED * evidence.encoded, views.reshape(n, -1), topics])
    return Design(csr_array((strengths[known], places), shape=(n, len(ids))), dense)


def weigh(evidence: Evidence, attraction: Attraction, space: Space | None) -> tuple[Floats, Floats]:
    """The strength of each feature, and each use's topic as its attracted words tell it."""
    features, n = evidence.features, len(evidence)
    strengths = _KIND_WEIGHTS[features["kind"]]
    at = np.flatnonzero(features["kind"] == NEARBY)
    uses, lemmas = features["use"][at], features["parts"][at, 0]
    distances, gains = features["distance"][at].astype(np.float32), attraction.gains_of(lemmas)
    drawn = distances**-0.3 * np.log1p(gains)
    drawn /= np.sqrt(np.bincount(uses, drawn**2, n)[uses] + 1e-9)
    strengths[at] = strengths[at] * distances**-0.5 + _DRAWN_WORDS * drawn
    if not space:
        return strengths, np.zeros((n, 0), np.float32)
    rows = space.lemma_index.find(lemmas)
    weights = (distances**-0.5 * np.where(gains, gains, 1) ** 0.7)[rows >= 0]
    used, columns = np.unique(rows[rows >= 0], return_inverse=True)
    bags = csr_array((weights, (uses[rows >= 0], columns)), shape=(n, len(used)))
    return strengths, _DRAWN_TOPIC * unit(bags @ space.lemmas.rows(used))
