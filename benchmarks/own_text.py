"""The senses that a small corpus gives: each gold file's texts are learnt alone, with no labels.

    python -m benchmarks.own_text DATA WORK [--methods ...] [--encoder NAME]

WORK keeps the stores, with what has been encoded.
"""

import argparse
import csv
import json
import shutil
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from statistics import fmean

from scipy.spatial.distance import jensenshannon
from scipy.stats import spearmanr

from benchmarks.quality import SEEDS, Row, mean, print_table
from sensestream import Context, Document, Model, RebuildSettings, learn, rebuild
from sensestream.core.evaluate.measures import adjusted_rand_index
from sensestream.core.text.passages import Passages

SETS = {"CoarseWSD": "coarsewsd-test", "line": "line", "DWUG": "dwug"}
LEAST_SECOND_SENSE = {"DWUG": 10}
TURN = "1900"


def scores(name: str, data: Path, dir: Path, settings: RebuildSettings) -> Row:
    with (data / "gold" / f"{SETS[name]}.jsonl").open(encoding="utf-8") as file:
        uses = list(map(json.loads, file))
    times = (use.get("time") and datetime.fromisoformat(use["time"]) for use in uses)
    documents = [
        Document(use["text"], use["id"], time) for use, time in zip(uses, times, strict=True)
    ]
    learn(documents, dir=dir, rebuild=False)
    shutil.rmtree(dir / "models", ignore_errors=True)  # so that each is a first model
    rebuild(dir, settings)
    model, by_word = Model.open(dir), defaultdict(list)
    contexts = [Context(u["text"], None, tuple(u["span"]), u["word"], u.get("pos")) for u in uses]
    parses = model.tagger.parser.parse([context.text for context in contexts], threads=2)
    for use, found in zip(
        uses, model.tag_parsed(Passages.unpack(parses, dir / "store"), contexts), strict=True
    ):
        by_word[use["word"]].append(use | {"found": found.mentions[0].sense or ""})
    indices = []
    for own in by_word.values():
        sizes = sorted(Counter(use["gold"] for use in own).values())
        if len(sizes) > 1 and sizes[-2] >= LEAST_SECOND_SENSE.get(name, 1):
            indices.append(
                adjusted_rand_index(*([u[key] for u in own] for key in ("gold", "found")))
            )
    return {name: fmean(indices)} | (
        {"DWUG's change": change(data, by_word)} if name == "DWUG" else {}
    )


def change(data: Path, by_word: dict[str, list[dict[str, str]]]) -> float:
    """Spearman's correlation of the graded change with that of the senses that were found."""
    pairs = []
    with (data / "gold/dwug-change.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            counts = Counter((use["time"] >= TURN, use["found"]) for use in by_word[row["word"]])
            senses = sorted({sense for _, sense in counts})
            sides = ([counts[late, sense] for sense in senses] for late in (False, True))
            pairs.append((float(row["graded"]), jensenshannon(*sides)))
    return float(spearmanr(pairs).statistic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--methods", nargs="+", default=["contextual", "grounded"])
    parser.add_argument("--encoder")
    arguments, table = parser.parse_args(), []
    for method in arguments.methods:
        row: Row = {}
        for name in SETS:
            own = {"encoder": arguments.encoder} if method == "contextual" else {}
            settings = (RebuildSettings(method=method, seed=seed, **own) for seed in SEEDS)
            row |= mean([scores(name, arguments.data, arguments.work / name, s) for s in settings])
        table.append((method, row))
    print_table(table)


if __name__ == "__main__":
    main()
