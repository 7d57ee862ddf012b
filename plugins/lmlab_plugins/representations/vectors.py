"""Vectors that were made elsewhere. A token gets the vector that the file has for its text."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any, ClassVar, Literal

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
    ragged,
)
from lmlab.arrays import ArrayFile
from lmlab.data import Encoding
from lmlab_plugins.representations.word2vec_file import read_word2vec
from lmlab_plugins.tokenizers.listed_pieces import pieces_of


@dataclass(frozen=True, eq=False)
class FittedVectors(FittedModel):
    vocabulary: Vocabulary
    """The tokenizer's vocabulary."""
    words: Strings
    """The file's words, as the tokens that they stand for."""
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
        if self.vocabulary.spacing != "between":
            return None
        is_phrase = ragged.row_sums(self.words.data == ord(" "), self.words.offsets) > 0
        return self.words.take(~is_phrase)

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
    needs_training: ClassVar[bool] = False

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
            words += batch[:room]
            values.append(rows[:room].reshape(-1))
            if len(words) == self.limit:
                break
        pieces = pieces_of(words, data.vocabulary, self.path, takes_whole_words=True)
        if form := _normal_form(data.vocabulary):
            pieces = _normalized(pieces, form)
        return FittedVectors(data.vocabulary, Strings.of(pieces), values.finish())


def _normal_form(vocabulary: Vocabulary) -> Literal["NFC", "NFD"] | None:
    """How the corpus writes accents, as far as its tokens show."""
    text = b"\n".join(vocabulary.pieces).decode(errors="replace")
    if unicodedata.is_normalized("NFC", text):
        return "NFC"
    return "NFD" if unicodedata.is_normalized("NFD", text) else None


def _normalized(pieces: list[bytes], form: Literal["NFC", "NFD"]) -> list[bytes]:
    """A piece that the file has in both forms keeps the vector of the corpus's form."""
    changed = {}
    for piece in filterfalse(bytes.isascii, pieces):
        text = piece.decode(errors="surrogateescape")
        if not unicodedata.is_normalized(form, text):
            changed[piece] = unicodedata.normalize(form, text).encode(errors="surrogateescape")
    listed = set(changed.values()).intersection(pieces)
    changed = {piece: normal for piece, normal in changed.items() if normal not in listed}
    return [changed.get(piece, piece) for piece in pieces]
