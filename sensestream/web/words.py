"""Lists of words to choose from: completions, and the most ambiguous."""

from bisect import bisect_left
from itertools import islice

import msgspec
import numpy as np

from sensestream.core.model.inventory import Inventory, unpack_senses
from sensestream.core.text.words import ADJ, spell, unspell

_AMPLE = 300
"""A word with this many uses counts half."""
_LAST = "\U0010ffff"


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
    senses = unpack_senses(inventory.entries[row])
    outlines = [Outline(sense.sense, sense.label, sense.share) for sense in senses]
    return Entry(name, int(inventory.counts[row]), outlines)


def complete(inventory: Inventory, prefix: str, top: int) -> list[Entry]:
    """The word itself, then longer ones: those with senses first, the commonest first."""
    prefix, listed = unspell(prefix)[0], inventory.folder["words.alphabetical"]
    # A slice, since one letter starts tens of thousands of words.
    first, end = (bisect_left(listed, at, key=inventory.name) for at in (prefix, prefix + _LAST))
    taught = [rows for alias, rows in inventory.aliases.items() if alias.startswith(prefix)]
    rows = np.unique(np.concatenate([listed[first:end], *taught]))
    known = inventory.sense_bounds[rows + 1] > inventory.sense_bounds[rows]
    exact = known & (rows == inventory.row(prefix))
    best = rows[np.lexsort((inventory.counts[rows], known, exact))[::-1][:top]]
    return [entry(inventory, row) for row in best.tolist()]


def most_ambiguous(inventory: Inventory, top: int) -> list[Entry]:
    """By the entropy of their senses' shares, marked down where few uses bear it out."""
    sizes, counts = np.diff(inventory.sense_bounds), inventory.counts
    shares = inventory.priors
    surprise = -shares * np.log(np.maximum(shares, 1e-9))
    entropy = np.bincount(np.repeat(np.arange(len(sizes)), sizes), surprise, len(sizes))
    rows = np.flatnonzero(sizes > 1)
    scores = entropy[rows] * counts[rows] / (counts[rows] + _AMPLE)
    ranked = map(int, rows[np.argsort(-scores, kind="stable")])
    kept = (row for row in ranked if not _is_mostly_adjective(inventory, row))
    return [entry(inventory, row) for row in islice(kept, top)]


def _is_mostly_adjective(inventory: Inventory, row: int) -> bool:
    """Such a noun is a piece of names, as in Great Lakes, with a sense for each kind of name."""
    adjective = inventory.row(spell(inventory.name(row), ADJ))
    return adjective >= 0 and bool(inventory.counts[adjective] * 4 > inventory.counts[row])
