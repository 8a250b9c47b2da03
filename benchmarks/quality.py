"""The table of sense quality, and the plot of quality against corpus size.

    python -m benchmarks.quality DATA WORK [--parts ...] [--store 30=DIR]

DATA holds corpus/part-*.jsonl.xz, gold/ and formats/. WORK keeps the stores that are learnt and
each finished row, so a run can be resumed; delete WORK/rows after a change to the method.
"""

import argparse
import json
import lzma
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import sqrt
from pathlib import Path
from statistics import fmean

from sensestream.core.errors import UnknownWordError
from sensestream.core.evaluate.scoring import score
from sensestream.core.evaluate.similarity import nouns_of, score_similarity
from sensestream.core.evaluate.systems import from_model
from sensestream.core.methods.paper.settings import FEATURE_TYPES, Combination
from sensestream.core.model.inventory import Inventory
from sensestream.core.model.repository import ModelRepository
from sensestream.core.reading.labelled.files import read_labelled
from sensestream.core.reading.labelled.pairs import read_pairs
from sensestream.core.settings import Home
from sensestream.core.tagging.settings import TagSettings
from sensestream.core.tagging.tagger import Tagger
from sensestream.core.text.passages import Passages

STANDARD = 30
SIZES = (1, 5, 30, 50)
"""Millions of words."""
SEEDS = (0, 1, 2)
SETS = {
    "CoarseWSD": "coarsewsd-test.jsonl",
    "TWSI": "twsi.jsonl",
    "line": "line.jsonl",
    "SemEval": "semeval2013.jsonl",
}
ONE_MEANING = {"one-meaning": "one-meaning.txt", "plain": "plain-nouns.txt"}
RATINGS = {"SimLex": "SimLex-999.txt", "WordSim": "EN-WS-353-ALL.txt"}
COMBINATIONS: tuple[Combination, ...] = ("features", "majority", "ranks", "sum")

Row = dict[str, float]


class Judge:
    """Scores models on every set, whose texts it parses once."""

    def __init__(self, data: Path) -> None:
        graded = {"SemEval": data / "formats/semeval2013/gold-nouns.key"}
        self._sets = {
            name: read_labelled(data / "gold" / file, key=graded.get(name)).instances
            for name, file in SETS.items()
        }
        self._ratings = {n: read_pairs(data / "formats/wordsim" / f) for n, f in RATINGS.items()}
        self._lists = {
            name: (data / "gold" / file).read_text(encoding="utf-8").split()
            for name, file in ONE_MEANING.items()
        }
        self._parsed: dict[str, Passages] = {}

    def row(self, inventory: Inventory, settings: TagSettings) -> Row:
        tagger, row = Tagger(inventory, settings), {}
        for name, instances in self._sets.items():
            contexts = [instance.context for instance in instances if instance.context]
            if name not in self._parsed:
                self._parsed[name] = Passages.unpack(
                    tagger.parser.parse([c.text for c in contexts])
                )
            annotations = tagger.tag_parsed(self._parsed[name], contexts)
            scores = score(instances, from_model(instances, lambda _, a=annotations: a))[0]
            if name == "SemEval":
                row["fuzzy NMI"], row["B-cubed"] = scores.fuzzy_nmi, scores.fuzzy_bcubed.f
                row[name] = sqrt(scores.fuzzy_nmi * scores.fuzzy_bcubed.f)
            else:
                row[name] = scores.ari or 0.0
        for name, words in self._lists.items():
            shares = list(_shares(inventory, words)) or [[0]]
            row[name] = fmean(map(max, shares))
        row["senses a plain noun"] = fmean(map(len, shares))
        for name, pairs in self._ratings.items():
            report = score_similarity(pairs, nouns_of(inventory))
            row[name] = report.spearman or 0.0
        return row

    def words(self) -> list[str]:
        """All the nouns that are scored."""
        items = {use.item.removesuffix(".n") for uses in self._sets.values() for use in uses}
        return sorted(f"{word}.n" for word in items.union(*self._lists.values()))


def _shares(inventory: Inventory, nouns: Sequence[str]) -> Iterator[list[float]]:
    """Of those that have senses."""
    for word in nouns:
        with suppress(UnknownWordError):
            yield [sense.share for sense in inventory.senses(word, "noun")]


class QualityRun:
    def __init__(self, data: Path, work: Path, stores: dict[int, Path]) -> None:
        self._data, self._work, self._stores = data, work, stores
        self._judge = Judge(data)
        (work / "rows").mkdir(parents=True, exist_ok=True)

    def rows(self, size: int, flags: str, taggers: dict[str, TagSettings]) -> dict[str, Row]:
        """Rebuild with these flags, then score each way of tagging."""
        saved = self._work / "rows" / f"{size}{re.sub('[ /]', '', flags)}.json"
        if not saved.exists():
            home = self._work / "model"
            shutil.rmtree(home, ignore_errors=True)
            home.mkdir()
            (home / "store").symlink_to((self._learnt(size) / "store").resolve())
            sensestream("rebuild", "--dir", home, *flags.split())
            inventory = Inventory(ModelRepository(Home(home)).choose())
            rows = {name: self._judge.row(inventory, how) for name, how in taggers.items()}
            saved.write_text(json.dumps(rows), encoding="utf-8")
        return dict(json.loads(saved.read_text(encoding="utf-8")))

    def _learnt(self, size: int) -> Path:
        if size not in self._stores:
            self._stores[size] = self._work / f"{size}M"
            sensestream("learn", "--no-rebuild", "--dir", self._stores[size], *self._corpus(size))
        return self._stores[size]

    def _corpus(self, size: int) -> list[Path]:
        """A part has 5M words; a smaller corpus is the start of the first."""
        parts = sorted(self._data.glob("corpus/part-*.jsonl.xz"))
        if size >= 5:
            return parts[: size // 5]
        start, words = self._work / f"{size}M.jsonl", 0
        with lzma.open(parts[0]) as lines, start.open("wb") as file:
            while words < size * 1_000_000:
                file.write(line := next(lines))
                words += len(json.loads(line)["text"].split())
        return [start]

    def paper(self) -> Iterator[tuple[str, Row]]:
        def tagging(features: str, combine: Combination = "features") -> TagSettings:
            return TagSettings(features=features, combine=combine, discourse=False)

        single: dict[str, TagSettings] = {kind: tagging(kind) for kind in FEATURE_TYPES}
        combined = {f"all six, {c}": tagging(",".join(FEATURE_TYPES), c) for c in COMBINATIONS}
        default = {"dep-target": single["dep-target"]}
        for title, flags, taggers in (
            ("n = 200", "", default),
            ("n = 20", "--ego-connectivity 20", single | combined),
            ("n = 20, counts", "--ego-connectivity 20 --weights count", default),
        ):
            for name, row in self.rows(STANDARD, f"--method paper {flags}", taggers).items():
                yield f"paper, {title}, {name}", row

    def grounded(self, size: int, flags: str = "") -> Row:
        return self._seeds(size, f"--method grounded {flags}")

    def contextual(self) -> Row:
        """With the scored words watched, and no others encoded."""
        (watched := self._work / "watched.txt").write_text("\n".join(self._judge.words()))
        return self._seeds(STANDARD, f"--method contextual --budget 0s --watch {watched}")

    def _seeds(self, size: int, flags: str) -> Row:
        return mean(
            [self.rows(size, f"--seed {n} {flags}", {"": TagSettings()})[""] for n in SEEDS]
        )


def mean(rows: Sequence[Row]) -> Row:
    return {column: fmean(row[column] for row in rows) for column in rows[0]}


def sensestream(*arguments: object) -> None:
    command = [sys.executable, "-m", "sensestream", *map(str, arguments)]
    subprocess.run(command, check=True, stdout=sys.stderr)


def print_table(rows: Sequence[tuple[str, Row]]) -> None:
    print("| |", " | ".join(rows[0][1]), "|")
    print("|---|" + "--:|" * len(rows[0][1]))
    for name, row in rows:
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in row.values()), "|")


def plot(rows: dict[int, Row], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name in SETS:
        label = f"{name}, √(fuzzy NMI × B-cubed)" if name == "SemEval" else f"{name}, ARI"
        axes.plot(list(rows), [row[name] for row in rows.values()], marker="o", label=label)
    axes.set(xscale="log", xlabel="millions of words", ylabel="score", ylim=(0, None))
    axes.set_xticks(list(rows), [str(size) for size in rows])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parts = ["paper", "grounded", "no-ego", "contextual", "sizes"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sizes", nargs="+", type=int, choices=SIZES, default=SIZES)
    parser.add_argument("--store", action="append", default=[], metavar="MILLIONS=DIR")
    parser.add_argument("--plot", type=Path, default=Path("docs/quality.svg"))
    arguments = parser.parse_args()
    stores = {int(size): Path(dir) for size, dir in (s.split("=", 1) for s in arguments.store)}
    quality_run, table = QualityRun(arguments.data, arguments.work, stores), []
    if "paper" in arguments.parts:
        table += quality_run.paper()
    if "no-ego" in arguments.parts:
        table.append(("grounded, no ego seeds", quality_run.grounded(STANDARD, "--no-ego-seeds")))
    if "grounded" in arguments.parts:
        table.append(("grounded", quality_run.grounded(STANDARD)))
    if "contextual" in arguments.parts:
        table.append(("contextual", quality_run.contextual()))
    if "sizes" in arguments.parts:
        by_size = {size: quality_run.grounded(size) for size in arguments.sizes}
        table += [(f"grounded, {size}M words", row) for size, row in by_size.items()]
        plot(by_size, arguments.plot)
    print_table(table)


if __name__ == "__main__":
    main()
