"""Bag of words: a document is the sum of its tokens' one-hot vectors, and of its n-grams'.

    tfidf(d, t) = count(d, t) × (1 + ln((1 + documents) ÷ (1 + documents with t)))

TF-IDF rows are then scaled to length 1, as in scikit-learn. Columns are the vocabulary without
its reserved ids, then the n-grams of train. Whatever holds an unknown token has no column.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from lmlab import (
    RESERVED,
    UNKNOWN,
    Array,
    Capability,
    Context,
    FittedModel,
    Matrix,
    Representation,
    Strings,
    Tokens,
    TrainingData,
    Vocabulary,
    kernel,
    ragged,
    vectors,
)
from lmlab.arrays import Interner

_BATCH = 1 << 20  # n-grams held at once


@dataclass(frozen=True, eq=False)
class FittedBow(FittedModel):
    tokens: int
    """How many columns stand for single tokens."""
    longest: int
    ngrams: Strings
    """Those of two or more tokens, each as the bytes of its ids."""
    binary: bool = False
    idf: Array | None = None

    @property
    def width(self) -> int:
        return self.tokens + len(self.ngrams)

    def summary(self) -> dict[str, Any]:
        return {"dimensions": self.width}

    def document_vectors(self, tokens: Tokens) -> Matrix:
        from scipy import sparse

        parts = list(self.count(tokens)) or [sparse.csr_array((0, self.width), dtype=np.float32)]
        matrix = sparse.vstack(parts, format="csr")
        if self.binary:
            matrix.data[:] = 1
        if self.idf is None:
            return matrix
        matrix.data *= self.idf[matrix.indices]
        return vectors.unit_rows(matrix)

    def count(self, tokens: Tokens) -> Iterator[Matrix]:
        """The count matrix, a batch of rows at a time."""
        from scipy import sparse

        places = np.full(self.width, -1, np.int32)
        for batch in tokens.batches(_BATCH // self.longest):
            columns = np.full((len(batch.ids), self.longest), -1, np.int32)
            columns[:, 0] = batch.ids - RESERVED
            for n in range(2, self.longest + 1):
                starts, found = _find_ngrams(self._index, batch, n, add=False)
                columns[starts, n - 1] = np.where(found < 0, -1, found + self.tokens)
            indices, counts = columns.reshape(-1), np.empty(columns.size, np.float32)
            bounds = np.zeros(len(batch) + 1, np.int32)
            _count(indices, batch.offsets * self.longest, places, counts, bounds)
            yield sparse.csr_array((counts, indices, bounds), (len(batch), self.width))

    def feature_names(self, features: Array, vocabulary: Vocabulary) -> list[str]:
        def name(column: int) -> str:
            ids = [column + RESERVED]
            if column >= self.tokens:
                ids = np.frombuffer(self.ngrams[column - self.tokens], np.int32).tolist()
            joint = b" " if vocabulary.spacing == "between" else b""
            return joint.join(vocabulary.pieces[i] for i in ids).decode(errors="backslashreplace")

        return [name(int(column)) for column in features]

    @cached_property
    def _index(self) -> Interner:
        index = Interner()
        index.add(self.ngrams)
        return index


class Bow(Representation):
    """Sparse document vectors that count tokens and their n-grams."""

    deterministic: ClassVar[bool] = True
    offers: ClassVar[frozenset[Capability]] = frozenset({"document vectors"})

    weighting: Literal["counts", "binary", "tfidf"] = Field(
        "counts", description="What a cell holds."
    )
    ngrams: int = Field(1, ge=1, le=16, description="Count runs of up to this many tokens.")

    def fit(self, data: TrainingData, context: Context) -> FittedBow:
        index = Interner()
        for n in range(2, self.ngrams + 1):
            for batch in data.train.batches(_BATCH):
                _find_ngrams(index, batch, n, add=True)
        size, binary = len(data.vocabulary) - RESERVED, self.weighting == "binary"
        fitted = FittedBow(size, self.ngrams, index.strings(), binary)
        if self.weighting != "tfidf":
            return fitted
        vars(fitted)["_index"] = index  # spares building it again
        documents = np.zeros(fitted.width, np.int64)
        for counts in fitted.count(data.train):
            np.add.at(documents, counts.indices, 1)
        idf = 1 + np.log((1 + len(data.train)) / (1 + documents))
        return replace(fitted, idf=idf.astype(np.float32))


def _find_ngrams(index: Interner, tokens: Tokens, n: int, *, add: bool) -> tuple[Array, Array]:
    """Where each run of n known tokens within a line starts, and its number in `index` or -1."""
    unknown = ragged.offsets_of(tokens.ids == UNKNOWN)
    starts = np.flatnonzero(unknown[n:] == unknown[:-n])
    starts = starts[starts + n <= np.repeat(tokens.offsets[1:], tokens.lengths)[starts]]
    data = np.ascontiguousarray(tokens.ids).view(np.uint8)
    return starts, index.spans(data, 4 * starts, 4 * (starts + n), add=add)


@kernel
def _count(columns: Array, offsets: Array, places: Array, counts: Array, bounds: Array) -> None:
    """Squeeze each row of `columns` in place to its distinct ones, without the negative.
    `places` holds where each column was last written, and -1 before and after the call."""
    size = 0
    for row in range(len(offsets) - 1):
        for i in range(offsets[row], offsets[row + 1]):
            column = columns[np.uint64(i)]
            if column < 0:
                continue
            place = places[np.uint64(column)]
            new = place < bounds[row]
            place = size if new else place
            columns[np.uint64(size)], counts[np.uint64(size)] = column, 0
            places[np.uint64(column)] = place
            counts[np.uint64(place)] += 1
            size += new
        bounds[row + 1] = size
    for i in range(size):
        places[np.uint64(columns[i])] = -1
