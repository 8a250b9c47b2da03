"""The features of content words: `amod(@,grilled)`, `nsubj(swim,@)`, `typing_@_or`."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints, kernel
from .collapse import Edges, collapse, relation_names
from .hashing import hash_strings, mix
from .packing import POS_CODES, SENTENCE_START, WORDLIKE
from .passages import Passages

VERSION = 1
"""Raise it when a feature changes: a store then counts its passages again."""

_NUMBER_NAME, _EDGE_NAME = "<number>", "<s>"
_NUMBER, _EDGE = hash_strings([_NUMBER_NAME, _EDGE_NAME])
_NUM = POS_CODES["NUM"]
_ALL = slice(None)


class Features(NamedTuple):
    """One entry for each feature of each content word."""

    tokens: Ints
    ids: Ids


class Dependencies(NamedTuple):
    tokens: Ints
    ids: Ids
    others: Ints
    """The token at the other end."""
    edges: Ints


def dependency_features(
    passages: Passages, edges: Edges | None = None, *, wanted: Array | None = None
) -> Dependencies:
    """Both ends of each collapsed dependency, where that end is `wanted`: a content word."""
    edges = edges or collapse(passages)
    lemmas = _generalise(passages.lemmas, passages.pos, passages.flags)
    ends = (passages.classes if wanted is None else wanted) != 0
    return Dependencies(*_both_ends(edges.heads, edges.dependents, edges.relations, lemmas, ends))


def general_forms(passages: Passages) -> Ids:
    return _generalise(passages.forms, passages.pos, passages.flags)


def trigram_features(passages: Passages) -> Features:
    tokens = np.flatnonzero(passages.classes)
    return Features(tokens, _trigrams(general_forms(passages), passages.flags, tokens))


def dependency_names(passages: Passages, chosen: Ints | slice = _ALL) -> Iterator[str]:
    """The spelling of each of `dependency_features`, for people and exports."""
    edges = collapse(passages)
    tokens, _, others, own = (column[chosen] for column in dependency_features(passages, edges))
    names, lemmas = (
        relation_names(passages, edges, own),
        _general_strings(passages, "lemma", others),
    )
    columns = edges.relations[own].tolist(), (tokens == edges.heads[own]).tolist(), lemmas
    for relation, is_head, lemma in zip(*columns, strict=True):
        yield f"{names[relation]}(@,{lemma})" if is_head else f"{names[relation]}({lemma},@)"


def trigram_names(passages: Passages, chosen: Ints | slice = _ALL) -> Iterator[str]:
    """The spelling of each of `trigram_features`, for people and exports."""
    tokens = np.flatnonzero(passages.classes)[chosen]
    starts = np.append(passages.flagged(SENTENCE_START), True)
    sides = []
    for step, at_edge in ((-1, starts[tokens]), (1, starts[tokens + 1])):
        forms = _general_strings(passages, "form", tokens + step * ~at_edge)
        sides.append(np.where(at_edge, _EDGE_NAME, np.array(forms, object)))
    return map("{}_@_{}".format, *sides)


def _general_strings(passages: Passages, column: str, tokens: Ints) -> list[str]:
    strings = passages.strings(column, tokens)
    for place in np.flatnonzero(general_forms(passages)[tokens] == _NUMBER).tolist():
        strings[place] = _NUMBER_NAME
    return strings


@kernel
def _generalise(ids: Array, pos: Array, flags: Array) -> Array:
    """Figures are all alike as evidence."""
    general = np.empty(len(ids), np.uint64)
    for i in range(len(ids)):
        general[i] = _NUMBER if pos[i] == _NUM and not flags[i] & WORDLIKE else ids[i]
    return general


@kernel
def _both_ends(
    heads: Array, dependents: Array, relations: Array, lemmas: Array, wanted: Array
) -> tuple[Array, Array, Array, Array]:
    places, ids = np.empty((3, 2 * len(heads)), np.int64), np.empty(2 * len(heads), np.uint64)
    count = 0
    for edge in range(len(heads)):
        token, other = heads[edge], dependents[edge]
        for end in range(2):
            if wanted[token]:
                places[0, count], places[1, count], places[2, count] = token, other, edge
                ids[count] = mix(relations[edge] + np.uint64(end), lemmas[other])
                count += 1
            token, other = other, token
    return places[0, :count], ids[:count], places[1, :count], places[2, :count]


@kernel
def _trigrams(forms: Array, flags: Array, tokens: Array) -> Array:
    ids = np.empty(len(tokens), np.uint64)
    for i, token in enumerate(tokens):
        left = _EDGE if flags[token] & SENTENCE_START else forms[token - 1]
        last = token + 1 == len(forms) or flags[token + 1] & SENTENCE_START
        ids[i] = mix(left, _EDGE if last else forms[token + 1])
    return ids
