"""Array types, and the decorator for the loops that NumPy cannot do."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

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
    import numba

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
