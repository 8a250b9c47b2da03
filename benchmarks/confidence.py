"""Does accuracy rise with confidence, and does one sense per discourse help?

    python -m benchmarks.confidence DATA DIR

An induced sense counts as the gold sense that most of its contexts have. SENSEVAL-3's nouns, which
took no part in choosing the defaults, are scored too: their contexts are several sentences long.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.quality import SETS
from sensestream import Model, TagSettings
from sensestream.core.evaluate.measures import adjusted_rand_index
from sensestream.core.reading.labelled.files import read_labelled

BANDS = (0.5, 0.7, 0.9, 0.97)


def mentions(model, instances):
    return [a.mentions[0] for a in model.tag_many(i.context for i in instances)]


def correct(instances, found):
    votes = defaultdict(Counter)
    for instance, mention in zip(instances, found, strict=True):
        votes[instance.item, mention.sense][instance.sense] += 1
    pairs = zip(instances, found, strict=True)
    return np.array([votes[i.item, m.sense].most_common(1)[0][0] == i.sense for i, m in pairs])


def mean_ari(instances, found):
    by_word = defaultdict(list)
    for instance, mention in zip(instances, found, strict=True):
        by_word[instance.item].append((instance.sense, mention.sense))
    columns = (list(zip(*pairs, strict=True)) for pairs in by_word.values())
    return fmean(adjusted_rand_index(*pair) for pair in columns if len(set(pair[0])) > 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("dir", type=Path)
    arguments = parser.parse_args()
    sets = {n: read_labelled(arguments.data / "gold" / f).instances for n, f in SETS.items()}
    lexical = read_labelled(arguments.data / "formats/senseval3-lexical-sample/EnglishLS.test")
    sets["SENSEVAL-3"] = [i for i in lexical.instances if i.item.endswith(".n")]
    together = Model.open(arguments.dir)
    apart = Model.open(arguments.dir, TagSettings(discourse=False))
    edges = zip((0, *BANDS), (*BANDS, 1), strict=True)
    print("| |", " | ".join(f"{low}–{high}" for low, high in edges), "| ARI | without discourse |")
    print("|---|" + "--:|" * (len(BANDS) + 3))
    for name, instances in sets.items():
        found = mentions(together, instances)
        right, band = correct(instances, found), np.digitize([m.confidence for m in found], BANDS)
        cells = [
            f"{right[band == b].mean():.0%} of {(band == b).sum():,}" for b in range(len(BANDS) + 1)
        ]
        scores = (mean_ari(instances, own) for own in (found, mentions(apart, instances)))
        print(f"| {name} |", " | ".join([*cells, *(f"{score:.3f}" for score in scores)]), "|")


if __name__ == "__main__":
    main()
