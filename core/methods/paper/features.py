"""The features of each of the paper's six types that a target's context has."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Ids, Ints
from sensestream.core.text.features import Dependencies, dependency_features, trigram_features
from sensestream.core.text.passages import CLASS_BITS, Passages
from sensestream.core.text.targets import Targets
from sensestream.core.text.words import NOUN
from .settings import FeatureType
from .tables import TableName

TABLE_OF: dict[FeatureType, TableName] = {
    "cluster": "lemmas",
    "dep-target": "dependencies",
    "dep-all": "dependencies",
    "dep-word": "fillers",
    "trigram-target": "trigrams",
    "trigram-all": "trigrams",
}

_REACH = 100
"""A target's context is its passage, but no more tokens than this on each side."""


class ContextFeatures(NamedTuple):
    """Target i has the `features` at starts[i]:ends[i]."""

    features: Ids
    tokens: Ints
    """For each feature, the token that shows it to a reader."""
    starts: Ints
    ends: Ints


class Surroundings:
    def __init__(self, passages: Passages, targets: Targets) -> None:
        # A target has features even if the tagger took it for no content word.
        self._passages, self._targets = copy(passages), targets
        self._passages.classes = passages.classes.copy()
        self._passages.classes[targets.last] = NOUN

    def of_type(self, kind: FeatureType) -> ContextFeatures:
        passages, (first, last, _) = self._passages, self._targets
        owners: Ints
        shown: Ints
        if kind == "cluster":
            owners = shown = np.flatnonzero(passages.classes)
            features = passages.lemmas[owners] & ~CLASS_BITS
        elif TABLE_OF[kind] == "trigrams":
            owners, features = trigram_features(passages)
            shown = owners
        else:
            owners, features, shown, *_ = self._dependencies
            features = passages.lemmas[shown] if kind == "dep-word" else features
        if kind in ("cluster", "dep-all", "trigram-all"):
            passage = np.searchsorted(passages.passage_bounds, first, "right")
            first = np.maximum(first - _REACH, passages.passage_bounds[passage - 1])
            last = np.minimum(last + _REACH, passages.passage_bounds[passage] - 1)
        return ContextFeatures(
            features, shown, owners.searchsorted(first), owners.searchsorted(last + 1)
        )

    @cached_property
    def _dependencies(self) -> Dependencies:
        """Sorted by token."""
        found = dependency_features(self._passages)
        order = np.argsort(found.tokens, kind="stable")
        return Dependencies._make(column[order] for column in found)


def spell_clue(passages: Passages, kind: FeatureType, token: int) -> str:
    """The word that a feature points to; for a trigram, the words around its hole."""
    if TABLE_OF[kind] != "trigrams":
        return passages.string("lemma", token)
    start, end = passages.sentence_bounds[passages.sentences[token] :][:2]
    around = np.arange(max(token - 1, start), min(token + 2, end))
    forms = passages.strings("form", around)
    forms[token - around[0]] = "_"
    return " ".join(forms)
