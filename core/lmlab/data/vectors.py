"""Arithmetic on dense and sparse vectors alike."""

import numpy as np

from lmlab.arrays.kernels import Array, Matrix


def one_hot(ids: Array, size: int) -> Matrix:
    from scipy import sparse

    ones = np.ones(len(ids), np.float32)
    return sparse.csr_array((ones, ids, np.arange(len(ids) + 1)), shape=(len(ids), size))


def dense(matrix: Matrix) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def norms(matrix: Matrix) -> Array:
    return np.sqrt((matrix * matrix).sum(axis=1))


def unit_rows(matrix: Matrix) -> Matrix:
    """Rows of length 1; a row of zeros stays."""
    lengths = norms(matrix)
    scaled = matrix * (1 / np.where(lengths > 0, lengths, 1))[:, None]
    return scaled if isinstance(scaled, np.ndarray) else scaled.tocsr()
