"""`sensestream thesaurus` against JoSimText: the same scores, and the time from files to file.

    python -m benchmarks.thesaurus FOLDER

FOLDER holds W, F, WF, and what JoSimText made of them with its defaults, as thesaurus.tsv.xz.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.cost import sensestream
from tests.thesaurus.agreement import agreement

JOSIMTEXT_SECONDS = 142
"""Recorded on 2 cores when the reference was made; this benchmark does not run Spark."""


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
