"""Array types, small operations on them, and the decorator for loops that NumPy cannot do."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ids = NDArray[np.uint64]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile with Numba, once a machine. Importing a module of kernels costs about 0.2 s."""
    import numba  # slow to import

    # Reassociation lets sums vectorise; infinities and NaNs keep their meaning.
    options = {"fastmath": {"reassoc", "contract", "nsz", "arcp"}, "error_model": "numpy"}
    return cast(F, numba.njit(cache=True, nogil=True, **options)(function))


def bounds_of(sizes: Any) -> NDArray[np.int64]:
    """Where consecutive runs of these sizes start, and where the last one ends."""
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def runs(starts: Ints, sizes: Ints) -> NDArray[np.int64]:
    """The indices in the runs with these starts and sizes, end to end."""
    bounds = bounds_of(sizes)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes)


def find(table: Array, keys: Array) -> NDArray[np.int64]:
    """The index of each key in the sorted `table`, or -1."""
    if not len(table):
        return np.full(len(keys), -1, np.int64)
    at = np.minimum(np.searchsorted(table, keys), len(table) - 1)
    return np.where(table[at] == keys, at, -1)


def unit(vectors: Floats) -> Floats:
    """Rows of length one; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-9)[..., None]  # type: ignore[no-any-return]


def frozen(array: Array) -> Array:
    """A read-only view, as a model's arrays are, so that kernels compile for one type only."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def commonest(counts: Array, most: int) -> Ints:
    """The rows of at most `most` greatest counts, in their order. Ties at the cut all go."""
    if len(counts) <= most:
        return np.arange(len(counts))
    return np.flatnonzero(counts > np.partition(counts, -most - 1)[-most - 1])


def first_places(values: Array) -> Ints:
    """Where each distinct value first stands, in order."""
    return np.sort(np.unique(values, return_index=True)[1])


def ordinals(groups: Array) -> NDArray[np.int64]:
    """Each entry's place within its group, from 0. `groups` is sorted."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def best_columns(scores: Floats, most: int) -> list[Ints]:
    """For each row, the columns of its `most` highest scores above 0, best first."""
    best = np.argsort(-scores, axis=1, kind="stable")[:, :most]
    return [columns[row[columns] > 0] for row, columns in zip(scores, best, strict=True)]


def shrink_quota(quota: int, counts: Array, total: int) -> int:
    """A quota so low that taking that many of each count gives no more than `total` in all."""
    while np.minimum(counts, quota).sum() > total:
        quota = quota * 9 // 10
    return quota


def count_distinct(groups: Ints, items: Ints, size: int) -> Ints:
    """For each of `size` groups, how many different items it has: a sense's documents, say."""
    pairs = np.sort(items.astype(np.int64) * size + groups)
    return np.bincount(pairs[np.diff(pairs, prepend=pairs[:1] - 1) != 0] % size, minlength=size)


def argmax_of_runs(values: Floats, bounds: Ints) -> Ints:
    """The index of each run's first greatest value. No run is empty."""
    tops = np.repeat(np.maximum.reduceat(values, bounds[:-1]), np.diff(bounds))
    best = np.flatnonzero(values == tops)
    return best[np.searchsorted(best, bounds[:-1])]


class Packed(NamedTuple):
    """Rows of floats as bytes with a scale each: a quarter of the size, on disk and in cache."""

    values: Array
    scales: Floats

    @classmethod
    def of(cls, rows: Floats) -> "Packed":
        scales = np.maximum(np.abs(rows).max(axis=1, initial=0), 1e-12) / 127
        values = np.rint(rows / scales[:, None]).astype(np.int8)
        return cls(frozen(values), frozen(scales.astype(np.float32)))

    def rows(self, selection: Array | slice) -> Floats:
        return self.values[selection] * self.scales[selection, None]
