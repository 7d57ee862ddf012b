"""word2vec's two file formats. Every token but the reserved ones is written, under its escaped
name."""

from pathlib import Path

import numpy as np

from lmlab import RESERVED, Array, Exporter, FittedModel, FittedTokenizer, Unfit
from lmlab.data import create_binary


class Word2vec(Exporter):
    """Token vectors in word2vec's text format. A name ending in .gz, .bz2 or .xz is compressed."""

    def write(self, path: Path, tokenizer: FittedTokenizer, model: FittedModel) -> None:
        vectors = model.token_vectors()
        if not isinstance(vectors, np.ndarray):
            raise Unfit("word2vec files hold dense vectors, and this model's are sparse")
        names, rows = tokenizer.vocabulary.names()[RESERVED:], vectors[RESERVED:].astype("<f4")
        with create_binary(path) as file:
            file.write(b"%d %d\n" % rows.shape)
            for name, row in zip(names, rows, strict=True):
                file.write(b"%s %s\n" % (name.encode(), self._values(row)))

    def _values(self, row: Array) -> bytes:
        return (b"%.9g " * len(row))[:-1] % tuple(row.tolist())  # 9 digits keep every float32


class Word2vecBinary(Word2vec):
    """Token vectors in word2vec's binary format."""

    def _values(self, row: Array) -> bytes:
        return row.tobytes()
