"""Which noun is a kind of which, from Hearst's patterns (1992) and copulas in the parses."""

import numpy as np

from sensestream.core.arrays import Array, Ints, kernel
from sensestream.core.text.collapse import Edges
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import NOUN

_SUBJECTS, _PREDICATES = hash_strings(["nsubj", "sb"]), hash_strings(["attr", "pd"])
_CONJUNCTS, _APPOSITIONS = hash_strings(["conj", "cj"]), hash_strings(["appos"])
_BE, _OTHER = hash_strings(["be", "sein"]), hash_strings(["other", "andere"])
_LISTING = hash_strings(["including", "like", "wie"])
_INDEFINITE = hash_strings(["a", "an", "ein", "eine"])
_KINDS = hash_strings(["kind", "type", "form", "sort", "species", "genus", "breed", "variety"])
_AS, _SUCH, _OF, _COPULA = hash_strings(["as", "such", "of", "cop"])


def hypernym_pairs(passages: Passages, edges: Edges) -> tuple[Ints, Ints]:
    """Pairs of tokens, the first a kind of the second: "fish such as bass", "bass and other
    fish", "bass is a (kind of) fish", "bass, a fish"."""
    columns = passages.heads, passages.ids("label"), passages.forms, passages.lemmas
    above = _hypernyms(*columns, edges.heads, edges.dependents, edges.markers)
    lower = np.flatnonzero((above >= 0) & (passages.classes == NOUN))
    lower = lower[passages.classes[above[lower]] == NOUN]
    return lower, above[lower]


@kernel
def _among(id: np.uint64, ids: Array) -> bool:
    found = False
    for other in ids:
        found |= id == other
    return found


@kernel
def _hypernyms(
    parents: Array,
    labels: Array,
    forms: Array,
    lemmas: Array,
    heads: Array,
    dependents: Array,
    markers: Array,
) -> Array:
    n = len(forms)
    above, subject, meant = np.full(n, -1), np.full(n, -1), np.arange(n)
    indefinite, other = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    predicate = np.zeros(n, np.bool_)
    for i in range(n):
        indefinite[parents[i]] |= _among(forms[i], _INDEFINITE)
        other[parents[i]] |= _among(forms[i], _OTHER)
        predicate[parents[i]] |= labels[i] == _COPULA
        subject[parents[i]] = i if _among(labels[i], _SUBJECTS) else subject[parents[i]]
    for edge in range(len(heads)):
        if (
            markers[edge] >= 0
            and forms[markers[edge]] == _OF
            and _among(lemmas[heads[edge]], _KINDS)
        ):
            meant[heads[edge]] = dependents[edge]
    for edge in range(len(heads)):
        head, dependent, marker = heads[edge], dependents[edge], markers[edge]
        if _among(labels[dependent], _CONJUNCTS):
            if other[dependent]:
                above[head] = meant[dependent]
            elif 0 <= above[head] < head:  # the rest of a list
                above[dependent] = above[head]
        elif marker > 0:
            if _among(forms[marker], _LISTING) or (
                forms[marker] == _AS and forms[marker - 1] == _SUCH
            ):
                above[dependent] = meant[head]
        elif _among(labels[dependent], _APPOSITIONS) and indefinite[dependent]:
            above[head] = meant[dependent]
        elif _among(labels[dependent], _PREDICATES) and _among(lemmas[head], _BE):
            if subject[head] >= 0 and indefinite[dependent]:
                above[subject[head]] = meant[dependent]
        elif subject[head] == dependent and predicate[head] and indefinite[head]:
            above[dependent] = meant[head]
    return above
