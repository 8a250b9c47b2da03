"""Whether a thesaurus has JoSimText's scores, but for what ties leave open."""

import lzma
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sensestream.core.thesaurus.counts import Counts, read_counts
from sensestream.core.thesaurus.settings import ThesaurusSettings

Entries = dict[str, dict[str, str]]


class Agreement(NamedTuple):
    same: int
    tied_neighbour: int
    """Pairs that only one side lists, with the score of its last neighbour."""
    tied_feature: int
    """Other differences, no greater than the ties for a word's last feature allow."""
    wrong: int


def entries(lines: Iterable[str]) -> Entries:
    found: Entries = defaultdict(dict)
    for line in lines:
        word, neighbour, score = line.rstrip("\n").split("\t")
        found[word][neighbour] = score
    return found


def tied_features(counts: Counts, settings: ThesaurusSettings) -> dict[str, int]:
    """For each word, how many of its features could be others with the very same LMI."""
    expected = counts.word_totals[counts.words] * counts.feature_totals[counts.features]
    lmi = counts.counts * np.log2(counts.counts * counts.total / expected)
    narrow = np.bincount(counts.features)[counts.features] <= settings.max_words_per_feature
    words, lmi = counts.words[narrow & (lmi >= 0)], lmi[narrow & (lmi >= 0)]
    cut, ties = settings.features_per_word, {}
    for word in np.flatnonzero(np.bincount(words) > cut):
        scores = np.sort(lmi[words == word])[::-1]
        ties[counts.spellings[word].as_py()] = int((scores[:cut] == scores[cut]).sum())
    return ties


def compare(ours: Entries, theirs: Entries, ties: dict[str, int]) -> Agreement:
    settings = ThesaurusSettings()
    tally = [0, 0, 0, 0]
    for word in ours.keys() | theirs.keys():
        sides = ours[word], theirs[word]
        # A neighbour that a full entry lacks may have scored as much as its last.
        floors = [
            min(map(float, side.values())) if len(side) == settings.neighbours else 0
            for side in sides
        ]
        for other in sides[0].keys() | sides[1].keys():
            a, b = (
                float(side.get(other, floor)) for side, floor in zip(sides, floors, strict=True)
            )
            gap = round(abs(a - b) * settings.features_per_word)
            if not gap:
                tally[not all(other in side for side in sides)] += 1
            else:
                tally[2 if gap <= ties.get(word, 0) + ties.get(other, 0) else 3] += 1
    return Agreement(*tally)


def agreement(folder: Path, lines: Iterable[str]) -> Agreement:
    settings = ThesaurusSettings()
    ties = tied_features(read_counts(folder, min_count=settings.min_count), settings)
    with lzma.open(folder / "thesaurus.tsv.xz", "rt", encoding="utf-8") as reference:
        return compare(entries(lines), entries(reference), ties)
