"""From counts to dense vectors: positive PMI, and a randomized SVD."""

from typing import Any

import numpy as np
from scipy import sparse

from sensestream.core.arrays import Array, Floats

Matrix = Any  # a scipy.sparse array

_SMOOTHING = 0.75
_POWER_ITERATIONS = 2
_OVERSAMPLING = 10


def unit(vectors: Floats) -> Floats:
    """Rows of length one; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-9)[..., None]  # type: ignore[no-any-return]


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


def row_vectors(matrix: Matrix, width: int, rng: np.random.Generator) -> Floats:
    """U √Σ of the matrix's SVD, padded to `width` (Halko, Martinsson and Tropp, 2011).

    O(entries * width). Columns are made orthogonal on the shorter side, where that is cheap.
    """
    tall = matrix.shape[0] > matrix.shape[1]
    short = sparse.csr_array(matrix.T if tall else matrix)
    vectors = np.zeros((matrix.shape[0], width), np.float32)
    if not matrix.nnz:
        return vectors
    rank = min(width + _OVERSAMPLING, short.shape[0])
    basis = rng.standard_normal((short.shape[0], rank), np.float32)
    for _ in range(_POWER_ITERATIONS + 1):
        basis = short @ (short.T @ basis)
        basis = _principal(basis)[0]
    long, turn, values = _principal(short.T @ basis)
    kept = min(width, len(values))
    vectors[:, :kept] = (long if tall else basis @ turn)[:, :kept] * np.sqrt(values[:kept])
    return vectors


def _principal(columns: Floats) -> tuple[Floats, Floats, Array]:
    """A thin SVD through the Gram matrix: the left vectors, right vectors and singular values."""
    squares, turn = np.linalg.eigh((columns.T @ columns).astype(np.float64))
    kept = np.flatnonzero(squares > 1e-6 * squares[-1])[::-1]
    values, turn = np.sqrt(squares[kept]).astype(np.float32), turn[:, kept].astype(np.float32)
    return columns @ (turn / values), turn, values
