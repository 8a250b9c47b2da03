"""Lists of words to choose from: completions, and the most ambiguous."""

from collections.abc import Iterator

import msgspec
import numpy as np
from scipy.sparse import csr_array

from sensestream.core.arrays import Floats
from sensestream.core.methods.registry import method_of
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.queries import FEW_USES
from sensestream.core.text.words import ADJ, Word

_AMPLE = 300
"""A word with this many uses is common. In the ranking of the ambiguous, it counts half."""


class Outline(msgspec.Struct):
    """A sense without its evidence."""

    sense: str
    label: str
    share: float


class Entry(msgspec.Struct):
    """A word in a list, with how often it was seen."""

    word: str
    count: int
    senses: list[Outline]


def entry(inventory: Inventory, row: int) -> Entry:
    name = inventory.name(row)
    senses = inventory.entry(row).senses()
    outlines = [Outline(sense.sense, sense.label, sense.share) for sense in senses]
    return Entry(name, int(inventory.counts[row]), outlines)


def complete(inventory: Inventory, typed: str, top: int) -> list[Entry]:
    """The word that is meant, then longer ones: those with senses first, the commonest first.

    Where there are none, the words that it may be a typo for.
    """
    meant, prefix = inventory.look_up(typed), Word.parse(typed).lemma
    own = np.array([inventory.row(meant)] if meant else [], np.int64)
    taught = [rows for alias, rows in inventory.aliases.items() if alias.startswith(prefix)]
    rows = np.unique(np.concatenate([own, inventory.starting_with(prefix), *taught]))
    known = inventory.sizes[rows] > 0
    exact = np.isin(rows, own) & (known | (inventory.counts[rows] >= _AMPLE))
    best = rows[np.lexsort((inventory.counts[rows], known, exact))[::-1]].tolist()
    if inventory.counts[rows].sum() < FEW_USES and not known.any():
        best += map(inventory.row, inventory.spelt_like(typed))
    return [entry(inventory, row) for row in best[:top]]


def most_ambiguous(inventory: Inventory) -> Iterator[int]:
    """The rows of the words with several senses, marked down where few uses bear them out."""
    rows = np.flatnonzero(inventory.sizes > 1)
    scores = _diversity(inventory)[rows] * (1 - _AMPLE / (inventory.counts[rows] + _AMPLE))
    ranked = rows[np.argsort(-scores, kind="stable")].tolist()
    return (row for row in ranked if not _is_mostly_adjective(inventory, row))


def _diversity(inventory: Inventory) -> Floats:
    """How far apart the senses of two uses are expected to be: Rao's quadratic entropy.

    The distance is the cosine's, between centres. Senses that have none count as wholly apart.
    """
    shares = _shares(inventory)
    diversity = 1 - shares.power(2).sum(axis=1)
    method = method_of(inventory.notice)
    if method and (centres := method.centres(inventory.induced)) is not None:
        induced = _shares(inventory.induced)
        rows = np.setdiff1d(np.flatnonzero(np.diff(induced.indptr) > 1), list(inventory.taught))
        diversity[rows] = 1 - np.square(induced[rows] @ centres).sum(axis=1)
    return np.asarray(diversity)


def _shares(inventory: Inventory) -> csr_array:
    """(words, senses)"""
    shares = inventory.priors
    shape = len(inventory.counts), len(shares)
    return csr_array((shares, np.arange(len(shares)), inventory.sense_bounds), shape)


def _is_mostly_adjective(inventory: Inventory, row: int) -> bool:
    """Such a noun is a piece of names, as in Great Lakes, with a sense for each kind of name."""
    adjective = inventory.row(Word(inventory.name(row), ADJ))
    return adjective >= 0 and bool(inventory.counts[adjective] * 4 > inventory.counts[row])
