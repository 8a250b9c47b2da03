"""Stanford-style collapsed dependencies: prepositions and conjunctions move into the relation.

One table serves English's ClearNLP labels, Universal Dependencies and German's TIGER labels,
since no label means different things in two of them.
"""

from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, find, kernel
from .hashing import hash_strings, mix
from .packing import POS_CODES
from .passages import Passages

_PLAIN, _IGNORED, _PREPOSITION, _COMPLEMENT, _CASE, _OBLIQUE, _COORDINATOR, _CONJUNCT = range(8)
_LABELS = {
    _IGNORED: "ROOT root dep punct det predet aux auxpass aux:pass aux:tense cop mark preconj "
    "cc:preconj expl meta intj fixed goeswith pm cp ju ep ph uc",
    _PREPOSITION: "prep agent",
    _COMPLEMENT: "pobj pcomp nk",
    _CASE: "case",
    _OBLIQUE: "nmod obl obl:agent obl:arg obl:mod",
    _COORDINATOR: "cc cd",
    _CONJUNCT: "conj cj",
}
_NAMES = [(name, role) for role, names in _LABELS.items() for name in names.split()]
_LABEL_IDS = hash_strings(name for name, _ in _NAMES)
_ROLES = np.array([role for _, role in _NAMES] + [_PLAIN], np.uint8)
_ROLES[:-1], _LABEL_IDS = _ROLES[np.argsort(_LABEL_IDS)], np.sort(_LABEL_IDS)
_PREP, _CONJ, _PARTICLE = hash_strings(["prep", "conj", "prt"])
_ADP, _DET, _PUNCT = POS_CODES["ADP"], POS_CODES["DET"], POS_CODES["PUNCT"]


class Edges(NamedTuple):
    """Collapsed dependencies between tokens, in the order of their dependents."""

    heads: Ints
    dependents: Ints
    relations: Ids
    markers: Ints
    """The preposition or conjunction that is folded into the relation, or -1."""


def collapse(passages: Passages) -> Edges:
    """O(tokens). Determiners, auxiliaries, punctuation and the like give no edge."""
    labels = np.ascontiguousarray(passages.tokens["label"])
    is_label = np.zeros(len(passages.string_ids), np.bool_)
    is_label[labels] = True
    roles = np.zeros(len(is_label), np.uint8)
    roles[is_label] = _ROLES[find(_LABEL_IDS, passages.string_ids[is_label])]
    columns = passages.heads, roles.take(labels), passages.pos, passages.string_ids.take(labels)
    return Edges(*_collapse(*columns, passages.forms))


def relation_names(passages: Passages, edges: Edges, among: Ints) -> dict[int, str]:
    """The relations of these edges, by id."""
    relations, firsts = np.unique(edges.relations[among], return_index=True)
    names = (relation_name(passages, edges, edge) for edge in among[firsts].tolist())
    return dict(zip(relations.tolist(), names, strict=True))


def relation_name(passages: Passages, edges: Edges, edge: int) -> str:
    """`amod`, `prep_for` or `conj_and`."""
    marker = edges.markers[edge]
    if marker < 0:
        return passages.string("label", edges.dependents[edge])
    is_conjunction = edges.relations[edge] == mix(_CONJ, passages.forms[marker])
    return ("conj_" if is_conjunction else "prep_") + passages.string("form", marker)


@kernel
def _collapse(
    heads: Array, roles: Array, pos: Array, labels: Array, forms: Array
) -> tuple[Array, Array, Array, Array]:
    n = len(heads)
    case, coordinator = _find_markers(heads, roles, pos)
    edges, relations = np.empty((3, n), np.int64), np.empty(n, np.uint64)
    count = 0
    for i in range(n):
        head, role, marker, relation = heads[i], roles[i], -1, labels[i]
        if head == i or pos[i] == _PUNCT or pos[i] == _DET:
            continue
        if role == _CONJUNCT:
            head = heads[head] if roles[head] == _COORDINATOR else head
            marker = coordinator[i]
            relation = mix(_CONJ, forms[marker]) if marker >= 0 else relation
        elif role == _COMPLEMENT and (roles[head] == _PREPOSITION or pos[head] == _ADP):
            marker, head = head, heads[head]
            while roles[head] == _PREPOSITION and heads[head] != head:  # "out of the house"
                head = heads[head]
            relation = mix(_PREP, forms[marker])
        elif role == _OBLIQUE and case[i] >= 0:
            marker = case[i]
            relation = mix(_PREP, forms[marker])
        elif role != _PLAIN and role != _COMPLEMENT and role != _OBLIQUE:
            continue
        if head != marker and (pos[i] != _ADP or labels[i] == _PARTICLE):
            edges[0, count], edges[1, count], edges[2, count] = head, i, marker
            relations[count] = relation
            count += 1
    return edges[0, :count], edges[1, :count], relations[:count], edges[2, :count]


@kernel
def _find_markers(heads: Array, roles: Array, pos: Array) -> tuple[Array, Array]:
    """Each token's case marker, and each conjunct's conjunction; -1 for none."""
    n = len(heads)
    case, own, coordinator = np.full(n, -1), np.full(n, -1), np.full(n, -1)
    for i in range(n):
        if roles[i] == _CASE and pos[i] == _ADP:
            case[heads[i]] = i
        elif roles[i] == _COORDINATOR and (own[heads[i]] < 0 or own[heads[i]] > heads[i]):
            own[heads[i]] = i
    later = np.full(n, -1)  # right to left, so that "a, b and c" gives b the "and" of c
    for i in range(n - 1, -1, -1):
        if roles[i] == _CONJUNCT:
            head = heads[i]
            if 0 <= own[i] < i:  # UD hangs it on the later conjunct
                coordinator[i] = own[i]
            elif roles[head] == _COORDINATOR:  # TIGER puts it between the two
                coordinator[i], head = head, heads[head]
            elif head < own[head] < i:  # ClearNLP hangs it on the earlier one
                coordinator[i] = own[head]
            else:
                coordinator[i] = max(later[i], later[head])
            later[head] = coordinator[i]
    return case, coordinator
