"""Does `changes` find what changed in real text, and keep quiet where nothing did?

    python -m benchmarks.news DATA STORE WORK [--parts ...]

STORE has learnt DATA/corpus/papers.jsonl.xz, whose parses are copied. WORK is a new folder.
"""

import argparse
import csv
import random
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from sensestream import Context, Corpus, Model, RebuildSettings, rebuild
from sensestream.core.store.store import Store
from sensestream.core.store.versions import Version, from_ms, parses_of
from sensestream.core.text.passages import Passages

STRONGEST, YEARS_OFF = 300, 2
FIRST, BATCHES, BATCH, TAGGED = 3450, 30, 145, 400
SHUFFLES = 0, 1, 2
START, STEP = 1_546_300_800_000, 24_000_000


class Papers:
    def __init__(self, store: Path) -> None:
        with Store.open(store).read() as snapshot:
            self.versions = [v for batch in snapshot.batches() for v in batch.versions]
            self._pipeline = snapshot.totals.pipeline

    def of_years(self, years: range) -> list[Version]:
        return [version for version in self.versions if from_ms(version.time_ms).year in years]

    def learn(self, versions: Sequence[Version], home: Path) -> None:
        for at in range(0, len(versions), 1000):
            with Store.open(home, create=True).write() as writer:
                writer.apply(versions[at : at + 1000], pipeline=self._pipeline)
        rebuild(home, RebuildSettings(method="grounded"))


def report(data: Path, home: Path) -> None:
    events = Corpus.open(home).changes(top=STRONGEST)
    with (data / "gold/papers-changes.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    missed, stable = [], []
    for row in rows:
        own = [event for event in events if row["word"] in re.split("[ -]", event.word)]
        if not row["year"]:
            stable += [row["word"]] * bool(own)
        elif not any(abs(event.began.year - int(row["year"])) <= YEARS_OFF for event in own):
            missed.append(row["word"])
    changed = sum(bool(row["year"]) for row in rows)
    print(f"  found {changed - len(missed)} of {changed}; missed {missed}; stable nouns {stable}")
    emerged = Corpus.open(home).changes(kind="emerged")
    for word in (row["word"] for row in rows if row["kind"] == "sense"):
        print(f"  {word}:", [(e.began.year, e.phrases[:2]) for e in emerged if e.word == word])


def archive(papers: Papers, data: Path, home: Path) -> None:
    papers.learn(papers.versions, home)
    report(data, home)


def streamed(papers: Papers, data: Path, home: Path) -> None:
    for year in range(1986, 2026, 2):
        papers.learn(papers.of_years(range(year, year + 2)), home)
    report(data, home)


def shuffled(papers: Papers, data: Path, home: Path) -> None:
    for seed in SHUFFLES:
        _shuffled(papers, home / str(seed), random.Random(seed))


def _shuffled(papers: Papers, home: Path, rng: random.Random) -> None:
    """Abstracts of six years, evenly dated anew in a random order: nothing changes in them."""
    versions = rng.sample(papers.of_years(range(2019, 2025)), FIRST + BATCHES * BATCH)
    for place, version in enumerate(versions):
        version.time_ms = START + place * STEP
    passages, moved = Passages.unpack(parses_of(versions[:TAGGED])), []

    def tags() -> dict[tuple[int, int], str]:
        annotations = Model.open(home).tag_parsed(passages, [Context("")] * TAGGED)
        return {(n, m.span[1]): m.sense for n, a in enumerate(annotations) for m in a.mentions}

    papers.learn(versions[:FIRST], home)
    before = tags()
    for at in range(FIRST, len(versions), BATCH):
        papers.learn(versions[at : at + BATCH], home)
        after = tags()
        moved.append(fmean(after.get(place) != sense for place, sense in before.items()))
        before = after
    print("  events:", dict(Counter(event.event for event in Corpus.open(home).changes())))
    print("  tags changed by each batch:", " ".join(f"{share:.1%}" for share in moved))


def main() -> None:
    parts = {part.__name__: part for part in (archive, streamed, shuffled)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "store", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for name in arguments.parts:
        print(name, flush=True)
        parts[name](Papers(arguments.store), arguments.data, arguments.work / name)


if __name__ == "__main__":
    main()
