"""`sensestream thesaurus` against JoSimText: the same scores, and the time from files to file.

    python -m benchmarks.thesaurus FOLDER

FOLDER holds W, F, WF, and what JoSimText made of them with its defaults, as thesaurus.tsv.xz.
"""

import argparse
import lzma
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.cost import sensestream
from sensestream.core.methods.paper.settings import ThesaurusSettings
from sensestream.core.thesaurus.counts import Counts, read_counts

JOSIMTEXT_SECONDS = 142
"""Recorded on 2 cores when the reference was made; this benchmark does not run Spark."""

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


def run(folder: Path, result: Path) -> tuple[float, float]:
    """Seconds on the clock and of CPU, for the whole process."""
    with result.open("wb") as output:
        cost = sensestream("thesaurus", folder, stdout=output)
    return cost.wall, cost.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "thesaurus.tsv")
        run(arguments.folder, result)  # compiles the kernels, once a machine
        runs = [run(arguments.folder, result) for _ in range(arguments.runs)]
        with result.open(encoding="utf-8") as lines:
            found = agreement(arguments.folder, lines)
    wall, cpu = map(median, zip(*runs, strict=True))
    print(f"{wall:.2f} s, {cpu:.2f} s of CPU (median of {arguments.runs})")
    print(f"{JOSIMTEXT_SECONDS / wall:.0f} times as fast as JoSimText's {JOSIMTEXT_SECONDS} s")
    print(f"{found.same:>9,} pairs with the same score")
    print(f"{found.tied_neighbour:>9,} listed by one side only, tied for the last neighbour")
    print(f"{found.tied_feature:>9,} apart by no more than the ties for the last feature")
    print(f"{found.wrong:>9,} wrong")
    sys.exit(bool(found.wrong))


if __name__ == "__main__":
    main()
