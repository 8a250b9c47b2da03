"""JoSimText's count files: W (word, count), F (feature, count) and WF (word, feature, count)."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sensestream.core.arrays import Ints
from sensestream.core.errors import InputError
from sensestream.core.reading.sources import File, UnreadableError, find_files
from sensestream.core.reading.streams import open_bytes

_COLUMNS = {"W": ["word"], "F": ["feature"], "WF": ["word", "feature"]}


class Counts(NamedTuple):
    """What is frequent enough, with words and features numbered in alphabetical order."""

    spellings: Any
    """The words, as an Arrow array."""
    word_totals: Ints
    feature_totals: Ints
    total: int
    """The sum over all pairs, rare ones too."""
    words: Ints
    features: Ints
    counts: Ints
    """With `words` and `features`: the pairs, sorted by feature."""


def read_counts(folder: Path, *, min_count: int) -> Counts:
    """Read the three tables. Each is a file, compressed or not, or a folder of Spark's parts."""
    paths = {name: _locate(folder, name) for name in ("WF", "F", "W")}
    with ThreadPoolExecutor() as pool:  # decompression and Arrow both release the lock
        reads = [pool.submit(_read, path, name, min_count) for name, path in paths.items()]
        (pairs, total), (features, _), (words, _) = (read.result() for read in reads)
    words, features = words.sort_by("word"), features.sort_by("feature")
    word_of = _numbers(pairs["word"], words["word"], paths["W"])
    feature_of = _numbers(pairs["feature"], features["feature"], paths["F"])
    keys = feature_of.astype(np.int64) * len(words) + word_of
    order = np.argsort(keys)
    if len(twice := order[1:][np.diff(keys[order]) == 0]):
        word, feature = (pairs[column][int(twice[0])] for column in _COLUMNS["WF"])
        raise InputError(f'{paths["WF"]} lists "{word}" with "{feature}" twice. Add them up.')
    counts = pairs["count"].to_numpy()
    for table, numbers, name in (words, word_of, "W"), (features, feature_of, "F"):
        short = np.bincount(numbers, counts, len(table)) > table["count"].to_numpy()
        if short.any():
            raise InputError(
                f'{paths[name]} counts "{table[0][int(short.argmax())]}" fewer times than '
                f"{paths['WF']} does. The three tables must come from the same text."
            )
    return Counts(
        words["word"].combine_chunks(),
        words["count"].to_numpy(),
        features["count"].to_numpy(),
        total,
        word_of[order],
        feature_of[order],
        counts[order],
    )


def _locate(folder: Path, name: str) -> Path:
    found = sorted(path for path in folder.iterdir() if path.name.split(".")[0].upper() == name)
    if len(found) != 1:
        held = " and ".join(path.name for path in found) or "none"
        raise InputError(f"{folder} must hold one {name} table, such as {name}.tsv; it has {held}.")
    return found[0]


def _read(path: Path, name: str, min_count: int) -> tuple[Any, int]:
    """The rows that reach `min_count`, and the sum of all rows."""
    schema = pa.schema([*((c, pa.string()) for c in _COLUMNS[name]), ("count", pa.int64())])
    kept, total = [], 0
    for file in find_files(sorted(path.glob("part-*")) if path.is_dir() else [path]):
        if not isinstance(file, File):
            raise InputError(str(file))
        try:
            for batch in _batches(file, schema):
                counts = batch["count"].to_numpy()
                if counts.min(initial=0) < 0:
                    raise InputError(f"{file.name} has a negative count: {counts.min()}.")
                total += int(counts.sum())
                kept.append(batch.filter(counts >= min_count))
        except pa.ArrowInvalid as error:
            columns = ", ".join(schema.names)
            raise InputError(
                f"{file.name}: {error}. Rows are UTF-8: {columns}, with tabs between."
            ) from None
        except UnreadableError as error:
            raise InputError(f"{file.name}: {error}") from None
    if not total:
        raise InputError(f"{path} holds no counts.")
    return pa.Table.from_batches(kept, schema), total


def _batches(file: File, schema: Any) -> Iterator[Any]:
    with open_bytes(file) as stream:
        while (chunk := stream.read(1 << 23) + stream.readline()).strip():
            yield from csv.read_csv(
                pa.BufferReader(chunk),
                csv.ReadOptions(column_names=schema.names, use_threads=False, block_size=1 << 24),
                csv.ParseOptions(delimiter="\t", quote_char=False),
                csv.ConvertOptions(column_types=schema, null_values=[]),
            ).to_batches()


def _numbers(names: Any, listed: Any, path: Path) -> Ints:
    """Where each name stands in the sorted list."""
    if len(twice := listed[1:].filter(pc.equal(listed[1:], listed[:-1]))):
        raise InputError(f'{path} lists "{twice[0]}" twice. Add its counts up.')
    numbers = pc.index_in(names, listed)
    if numbers.null_count:
        raise InputError(
            f'{path} lacks "{names.filter(numbers.is_null())[0]}", or counts it fewer times than '
            "its pairs do. The three tables must come from the same text."
        )
    return np.asarray(numbers.to_numpy(), np.int32)
