"""Vectors that were made elsewhere. A token gets the vector that the file has for its text."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from lmlab import (
    RESERVED,
    Array,
    Context,
    FittedModel,
    Representation,
    Strings,
    TrainingData,
    Vocabulary,
)
from lmlab.arrays import ArrayFile, unescape
from lmlab.data import Encoding
from lmlab_plugins.representations.word2vec_file import read_word2vec


@dataclass(frozen=True, eq=False)
class FittedVectors(FittedModel):
    vocabulary: Vocabulary
    """The tokenizer's."""
    words: Strings
    """The file's."""
    values: Array
    """The file's vectors, one after the other."""

    def token_vectors(self) -> Array:
        return self._token_vectors

    def unknown_vectors(self, pieces: Strings) -> Array:
        """A piece that the file lacks is tried without its space, and else gets zeros."""
        rows = self._index.ids_of(pieces) - RESERVED
        bare = Strings.of(piece.lstrip(b" ") for piece in pieces.take(rows < 0))
        rows[rows < 0] = self._index.ids_of(bare) - RESERVED
        return self.values.reshape(len(self.words), -1)[rows] * (rows >= 0)[:, None]

    def known_words(self) -> Strings | None:
        return self.words if self.vocabulary.spacing == "between" else None

    def summary(self) -> dict[str, Any]:
        return {"parameters": len(self.values)}

    @cached_property
    def _token_vectors(self) -> Array:
        return self.unknown_vectors(self.vocabulary.pieces)

    @cached_property
    def _index(self) -> Vocabulary:
        return Vocabulary.of(self.words)


class Vectors(Representation):
    """Vectors from a word2vec file, text or binary, or from a GloVe file."""

    deterministic: ClassVar[bool] = True

    path: Path = Field(description="The file, which may be compressed.")
    limit: int | None = Field(None, ge=1, description="Read only this many vectors.")
    encoding: Encoding = "utf-8"

    def check(self) -> None:
        super().check()
        next(read_word2vec(self.path, self.encoding), None)

    def fit(self, data: TrainingData, context: Context) -> FittedVectors:
        words: list[bytes] = []
        values = ArrayFile(context.scratch, np.float32)
        for batch, rows in read_word2vec(self.path, self.encoding):
            room = self.limit and self.limit - len(words)
            words += map(unescape, batch[:room])
            values.append(rows[:room].reshape(-1))
            if len(words) == self.limit:
                break
        return FittedVectors(data.vocabulary, Strings.of(words), values.finish())
