"""How long the concordance, a history and a comparison take on a store.

    python -m benchmarks.usage DIR

The documents are dated evenly over ten years in the order of arrival, whatever their own times,
so that any store has a history. Figures are CPU time.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

from sensestream.core.export.ego import draw_ego_network
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.store.store import Store
from sensestream.core.usage.time_ranges import TimeRange
from sensestream.corpus import Corpus


def timed(name: str, jobs: list[Callable[[], object]]) -> None:
    seconds = []
    for job in jobs:
        start = time.process_time()
        job()
        seconds.append(time.process_time() - start)
    print(f"{name:44} median {1e3 * median(seconds):8.1f} ms, most {1e3 * max(seconds):8.1f} ms")


def main(dir: Path) -> None:
    corpus = Corpus.open(dir)
    inventory = corpus.model.inventory
    rows = np.flatnonzero(inventory.sizes > 1)
    rows = rows[np.argsort(-inventory.counts[rows])[:20]]
    words = [inventory.name(row) for row in rows]
    with Store.open(dir).read() as snapshot:
        numbers = np.arange(1, snapshot.totals.numbered + 1)
        numbers = numbers[[snapshot.document(number) is not None for number in numbers.tolist()]]
    times = np.linspace(*TimeRange.parse("2016..2025", ""), len(numbers), endpoint=False)
    print(f"{len(numbers):,} documents; 20 words of {inventory.counts[rows[-1]]:,} uses or more")
    with patch.object(Snapshot, "times", return_value=(times.astype(np.int64), numbers)):
        corpus.uses(words[0])
        timed("first page of 50 uses", [partial(corpus.uses, word) for word in words])
        timed("sample of 50", [partial(corpus.uses, word, sample=50) for word in words])
        timed("least confident 50", [partial(corpus.uses, w, sort="doubt") for w in words[-5:]])
        timed("ego network", [partial(draw_ego_network, inventory, word) for word in words])
        timed("first history, which measures the documents", [partial(corpus.history, words[0])])
        timed("later histories", [partial(corpus.history, word) for word in words])
        timed("comparison of all words", [partial(corpus.compare, "..2023", "2024..")])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
