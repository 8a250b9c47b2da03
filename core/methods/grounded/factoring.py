"""From counts to dense vectors: positive PMI, and a randomized SVD."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from sensestream.core.arrays import Array, Floats, kernel
from sensestream.core.parallel import in_threads

Matrix = Any  # a scipy.sparse array

_SMOOTHING = 0.75
_PRODUCTS = 4
_OVERSAMPLING = 32


def positive_pmi(counts: Matrix, *, unit_rows: bool = False) -> Matrix:
    """With the columns' counts smoothed, as Levy, Goldberg and Dagan (2015) advise."""
    matrix = sparse.csr_array(counts, dtype=np.float32)
    rows, columns = matrix.sum(axis=1), matrix.sum(axis=0) ** _SMOOTHING
    sizes = np.diff(matrix.indptr)
    matrix.data *= columns.sum() / (np.repeat(rows, sizes) * columns[matrix.indices])
    matrix.data = np.maximum(np.log(matrix.data), 0)
    if unit_rows:
        lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
        matrix.data /= np.repeat(np.maximum(lengths, 1e-9), sizes)
    matrix.eliminate_zeros()
    return matrix


def row_vectors(matrices: Sequence[Matrix], width: int, rng: np.random.Generator) -> list[Floats]:
    """Those of each matrix, worked out side by side."""
    sides = [min(matrix.shape) * bool(matrix.nnz) for matrix in matrices]
    starts = [rng.standard_normal((n, min(width + _OVERSAMPLING, n)), np.float32) for n in sides]
    return in_threads([partial(_factor, *own, width) for own in zip(matrices, starts, strict=True)])


def _factor(matrix: Matrix, image: Floats, width: int) -> Floats:
    """U √Σ of the matrix's SVD, padded to `width` (Halko, Martinsson and Tropp, 2011).

    O(entries * width). It starts from a random `image` of the shorter side, so the longer takes
    no memory.
    """
    tall = matrix.shape[0] > matrix.shape[1]
    long = sparse.csr_array(matrix if tall else matrix.T)
    vectors = np.zeros((matrix.shape[0], width), np.float32)
    if not matrix.nnz:
        return vectors
    for step in range(_PRODUCTS):
        basis = image
        if step:
            turn, squares = _principal(image.T @ image)
            basis = image @ (turn / np.sqrt(squares))
        image = _gram_times(long.indptr, long.indices, long.data, basis)
    turn, squares = _principal(basis.T @ image)
    kept = min(width, len(squares))
    short, roots = basis @ turn[:, :kept], squares[:kept] ** 0.25
    vectors[:, :kept] = long @ (short / roots) if tall else short * roots
    return vectors


def _principal(gram: Floats) -> tuple[Floats, Floats]:
    """The eigenvectors and eigenvalues that are more than rounding, greatest first."""
    values, turn = np.linalg.eigh(gram.astype(np.float64))
    kept = np.flatnonzero(values > 1e-6 * values[-1])[::-1]
    return turn[:, kept].astype(np.float32), values[kept].astype(np.float32)


@kernel
def _gram_times(bounds: Array, columns: Array, entries: Array, basis: Array) -> Array:
    """AᵀA basis, for a sparse A by rows."""
    image, product = np.zeros(basis.shape, np.float32), np.empty(basis.shape[1], np.float32)
    for row in range(len(bounds) - 1):
        for j in range(len(product)):
            product[j] = 0
        for at in range(bounds[row], bounds[row + 1]):
            entry, source = entries[at], basis[columns[at]]
            for j in range(len(product)):
                product[j] += entry * source[j]
        for at in range(bounds[row], bounds[row + 1]):
            entry, target = entries[at], image[columns[at]]
            for j in range(len(product)):
                target[j] += entry * product[j]
    return image
