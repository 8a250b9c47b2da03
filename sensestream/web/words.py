"""Lists of words to choose from: completions, and the most ambiguous."""

from collections.abc import Iterator

import msgspec
import numpy as np
from scipy.sparse import csr_array

from sensestream.core.arrays import Floats
from sensestream.core.methods.registry import method_of
from sensestream.core.model.inventory import Inventory
from sensestream.core.text.words import ADJ, Word

_AMPLE = 300
"""A word with this many uses counts half."""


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


def complete(inventory: Inventory, prefix: str, top: int) -> list[Entry]:
    """The word itself, then longer ones: those with senses first, the commonest first."""
    prefix = Word.parse(prefix).lemma
    taught = [rows for alias, rows in inventory.aliases.items() if alias.startswith(prefix)]
    rows = np.unique(np.concatenate([inventory.starting_with(prefix), *taught]))
    known = inventory.sizes[rows] > 0
    exact = known & (rows == inventory.row(prefix))
    best = rows[np.lexsort((inventory.counts[rows], known, exact))[::-1][:top]]
    return [entry(inventory, row) for row in best.tolist()]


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
