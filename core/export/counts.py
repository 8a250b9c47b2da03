"""A store's counts as JoSimText's three tables: W, F and WF."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal

import numpy as np

from sensestream.core.arrays import Array, Ids, Ints
from sensestream.core.progress import Progress
from sensestream.core.store.blocks import Block, merge
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text import features
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import Word

FeatureKind = Literal["dependencies", "trigrams"]
_AT_ONCE = 1 << 20


def write_counts(snapshot: Snapshot, kind: FeatureKind, folder: Path, progress: Progress) -> None:
    """The store has only hashes, so the text is read again. Memory holds each distinct name."""
    words: dict[int, str] = {}
    names: dict[int, str] = {}
    blocks = [merge([])]
    with progress.stage("Naming features", snapshot.totals.documents) as advance:
        for batch in snapshot.batches():
            blocks.append(_pairs(batch.passages, kind, words, names))
            if sum(len(block.keys) for block in blocks[1:]) > max(len(blocks[0].keys), _AT_ONCE):
                blocks = [merge(blocks)]
            advance(len(batch.versions))
    keys, items, counts = merge(blocks)
    tables = {
        "W": _totals(items, counts, words),
        "F": _totals(keys, counts, names),
        "WF": (f"{words[w]}\t{names[f]}\t{n}\n" for w, f, n in _rows(items, keys, counts)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    with progress.stage("Writing W, F and WF"):
        for name, lines in tables.items():
            with (folder / f"{name}.tsv").open("w", encoding="utf-8", newline="") as file:
                file.writelines(lines)


def _pairs(
    passages: Passages, kind: FeatureKind, words: dict[int, str], names: dict[int, str]
) -> Block:
    """Adds to `words` and `names`. Features that are spelt alike become one."""
    if kind == "dependencies":
        tokens = features.dependency_features(passages).tokens
        spelt = list(features.dependency_names(passages))
    else:
        tokens = features.trigram_features(passages).tokens
        spelt = list(features.trigram_names(passages))
    keys, items = hash_strings(spelt), passages.words[tokens]
    names.update(zip(keys.tolist(), spelt, strict=True))
    distinct, first = np.unique(items, return_index=True)
    named = map(Word, passages.strings("lemma", tokens[first]), passages.classes[tokens[first]])
    words.update(zip(distinct.tolist(), map(str, named), strict=True))
    return Block(keys, items, np.ones(len(keys), np.int32))


def _totals(ids: Ids, counts: Ints, names: dict[int, str]) -> Iterator[str]:
    distinct, rows = np.unique(ids, return_inverse=True)
    for id, total in _rows(distinct, np.bincount(rows, counts).astype(np.int64)):
        yield f"{names[id]}\t{total}\n"


def _rows(*columns: Array) -> Iterator[tuple[int, ...]]:
    for start in range(0, len(columns[0]), _AT_ONCE):
        yield from zip(*(c[start : start + _AT_ONCE].tolist() for c in columns), strict=True)
