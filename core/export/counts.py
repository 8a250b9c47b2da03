"""A store's counts as JoSimText's three tables: W, F and WF."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sensestream.core.arrays import Ids, Ints
from sensestream.core.progress import Progress
from sensestream.core.store.blocks import Block, merge
from sensestream.core.store.snapshot import Snapshot
from sensestream.core.text import features
from sensestream.core.text.hashing import hash_strings
from sensestream.core.text.index import Index
from sensestream.core.text.memo import Memo
from sensestream.core.text.passages import Passages
from sensestream.core.text.words import Word

FeatureKind = Literal["dependencies", "trigrams"]
_AT_ONCE = 1 << 20


class _Names:
    """Spells each id once. Ids that are spelt alike get one key."""

    def __init__(self) -> None:
        self._keys, self._spelt = Memo((), np.uint64), [pa.array([], pa.large_string())]

    def keys(self, ids: Ids, spell: Callable[[Ints], Iterable[str]]) -> Ids:
        def add(new: Ints) -> Ids:
            names = list(spell(new))
            self._spelt.append(pa.array(names, pa.large_string()))
            return hash_strings(names)

        rows = self._keys.rows(ids, add)
        return self._keys.values[rows]

    def table(self, keys: Ids) -> tuple[Any, Ints]:
        """The distinct names, and the row of each of these keys."""
        distinct, first = np.unique(self._keys.values[: self._keys.count], return_index=True)
        return pa.concat_arrays(self._spelt).take(first), Index(distinct).find(keys)


def write_counts(snapshot: Snapshot, kind: FeatureKind, folder: Path, progress: Progress) -> None:
    """The store has only hashes, so the text is read again. Memory holds each distinct name."""
    words, names, blocks = _Names(), _Names(), [merge([])]
    with progress.stage("Naming features", snapshot.totals.documents) as advance:
        for batch in snapshot.batches():
            blocks.append(_pairs(batch.passages, kind, words, names))
            if sum(len(block.keys) for block in blocks[1:]) > max(len(blocks[0].keys), _AT_ONCE):
                blocks = [merge(blocks)]
            advance(len(batch.versions))
    keys, items, counts = merge(blocks)
    folder.mkdir(parents=True, exist_ok=True)
    with progress.stage("Writing W, F and WF"):
        sides = {"W": words.table(items), "F": names.table(keys)}
        for name, (spelt, rows) in sides.items():
            totals = np.bincount(rows, counts).astype(np.int64)
            _write(folder / f"{name}.tsv", [(spelt, np.arange(len(totals)))], totals)
        _write(folder / "WF.tsv", list(sides.values()), counts)


def _pairs(passages: Passages, kind: FeatureKind, words: _Names, names: _Names) -> Block:
    if kind == "dependencies":
        (tokens, ids, *_), spell = features.dependency_features(passages), features.dependency_names
    else:
        (tokens, ids), spell = features.trigram_features(passages), features.trigram_names

    def spell_words(new: Ints) -> Iterable[str]:
        classes = passages.classes[tokens[new]].tolist()
        return map(str, map(Word, passages.strings("lemma", tokens[new]), classes))

    keys = names.keys(ids, lambda new: spell(passages, new))
    return Block(
        keys, words.keys(passages.words[tokens], spell_words), np.ones(len(keys), np.int32)
    )


def _write(path: Path, columns: Sequence[tuple[Any, Ints]], counts: Ints) -> None:
    """Each column is some names, and a row of them for each count."""
    tab = pa.scalar("\t", pa.large_string())
    with path.open("w", encoding="utf-8", newline="") as file:
        for start in range(0, len(counts), _AT_ONCE):
            own = slice(start, start + _AT_ONCE)
            cells = [names.take(rows[own]) for names, rows in columns]
            cells.append(pc.cast(counts[own], pa.large_string()))
            print("\n".join(pc.binary_join_element_wise(*cells, tab).to_pylist()), file=file)
