"""Whether a use is written as a name, or as a part of a longer one."""

import numpy as np

from sensestream.core.arrays import Ints, Mask
from .hashing import hash_strings
from .packing import CAPITALISED, POS_CODES, SENTENCE_START
from .passages import Passages

(_OF,) = hash_strings(["of"])


def is_name(passages: Passages, tokens: Ints) -> Mask:
    """Capitalised, though not by starting a sentence."""
    flags = passages.flags[tokens]
    proper = passages.pos[tokens] == POS_CODES["PROPN"]
    return np.asarray((flags & CAPITALISED != 0) & (proper | (flags & SENTENCE_START == 0)))


def in_longer_name(passages: Passages, first: Ints, last: Ints) -> Mask:
    """As in Robin Hood or Bank of England."""
    capitals = np.pad(passages.flagged(CAPITALISED), (0, 2))
    inner = capitals & ~np.pad(passages.flagged(SENTENCE_START), (0, 2))
    of = passages.forms.take(last + 1, mode="clip") == _OF
    before = capitals[first - 1] & (passages.classes[first - 1] > 0)
    return np.asarray(inner[first] & (before | inner[last + 1] | (of & inner[last + 2])))
