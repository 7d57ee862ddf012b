"""Arithmetic on dense and sparse vectors alike, and word2vec's file format."""

from pathlib import Path

import numpy as np

from lmlab.errors import Unfit
from lmlab.files import create_binary
from lmlab.kernels import Array
from lmlab.models import Matrix
from lmlab.tokens import RESERVED
from lmlab.vocabulary import Vocabulary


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


def write_word2vec(path: Path, vocabulary: Vocabulary, vectors: Matrix, *, binary: bool) -> None:
    """Every token but the reserved ones, under its escaped name."""
    if not isinstance(vectors, np.ndarray):
        raise Unfit("word2vec files hold dense vectors, and this model's are sparse")
    names, rows = vocabulary.names()[RESERVED:], vectors[RESERVED:].astype("<f4")
    numbers = b" ".join([b"%.9g"] * rows.shape[1])  # nine digits give every float32 back
    with create_binary(path) as file:
        file.write(b"%d %d\n" % rows.shape)
        for name, row in zip(names, rows, strict=True):
            values = row.tobytes() if binary else numbers % tuple(row.tolist())
            file.write(b"%s %s\n" % (name.encode(), values))
