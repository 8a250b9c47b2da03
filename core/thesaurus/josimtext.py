"""A thesaurus from JoSimText's counts, with its scores and in its format."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensestream.core.arrays import Ints, bounds_of
from .counts import Counts
from .lmi import Pairs, Profiles, salient_features
from .settings import ThesaurusSettings
from .similarity import Thesaurus, build_thesaurus

_LINES_AT_ONCE = 1 << 18


def thesaurus_lines(counts: Counts, settings: ThesaurusSettings) -> Iterator[memoryview]:
    """Blocks of UTF-8 lines: word, neighbour, shared features / `features_per_word`.

    As in JoSimText, a word is the first of its own neighbours.
    """
    profiles = profiles_of(counts, settings)
    thesaurus = build_thesaurus(profiles, neighbours=settings.neighbours - 1)
    return _lines(counts.spellings, _with_selves(thesaurus, np.diff(profiles.bounds)), settings)


def start_numba() -> None:
    """Its first call takes a third of a second, which can pass while the files are read."""
    one = Profiles(bounds_of([1]), np.zeros(1, np.uint64), np.zeros(1, np.float32))
    build_thesaurus(one, neighbours=1)


def profiles_of(counts: Counts, settings: ThesaurusSettings) -> Profiles:
    # What F counts beyond the pairs that were kept goes to one more word, too rare to matter.
    features = np.arange(len(counts.feature_totals))
    rest = counts.feature_totals - np.bincount(counts.features, counts.counts, len(features))
    at = np.searchsorted(counts.features, features)
    block = Pairs(
        np.insert(counts.features, at, features).astype(np.uint64),
        np.insert(counts.words, at, len(counts.word_totals)),
        np.insert(counts.counts, at, rest),
    )
    totals = np.append(counts.word_totals, 0)
    return salient_features([block], totals, counts.total, totals > 0, settings)


def _with_selves(thesaurus: Thesaurus, sizes: Ints) -> Thesaurus:
    words = np.flatnonzero(sizes)
    at = thesaurus.bounds[words]
    return Thesaurus(
        thesaurus.bounds + bounds_of(sizes > 0),
        np.insert(thesaurus.neighbours, at, words),
        np.insert(thesaurus.scores, at, sizes[words]),
    )


def _lines(spellings: Any, table: Thesaurus, settings: ThesaurusSettings) -> Iterator[memoryview]:
    words = np.repeat(np.arange(len(table.bounds) - 1, dtype=np.int32), np.diff(table.bounds))
    shared = table.scores.astype(np.int32)
    scores = pa.array(
        f"{count / settings.features_per_word:.5f}\n" for count in range(shared.max(initial=0) + 1)
    )
    for start in range(0, len(words), _LINES_AT_ONCE):
        part = slice(start, start + _LINES_AT_ONCE)
        columns = spellings.take(words[part]), spellings.take(table.neighbours[part])
        lines = pc.binary_join_element_wise(*columns, scores.take(shared[part]), "\t")
        yield memoryview(lines.buffers()[2])[: pc.sum(pc.binary_length(lines)).as_py()]
