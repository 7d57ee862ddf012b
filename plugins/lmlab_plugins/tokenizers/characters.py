"""The smallest tokens: Unicode characters and UTF-8 bytes."""

import sys
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import Field

from lmlab import (
    RESERVED,
    UNKNOWN,
    Array,
    Context,
    FittedTokenizer,
    Lexicon,
    Strings,
    Text,
    Tokenizer,
    Tokens,
    Vocabulary,
)


def _code_points(strings: Strings) -> Array:
    return np.frombuffer(strings.data.tobytes().decode().encode("utf-32-le"), "<u4")


def count_characters(text: Text) -> Lexicon:
    counts = np.zeros(sys.maxunicode + 1, np.int64)
    for batch in text.batches():
        np.add.at(counts, _code_points(batch.lines), 1)
    return Lexicon(Strings.of(map(chr, np.flatnonzero(counts))), counts[counts > 0])


@dataclass(eq=False)
class Characters(FittedTokenizer):
    vocabulary: Vocabulary

    def encode(self, text: Text) -> Tokens:
        lines, points = text.lines, _code_points(text.lines)
        ids = self._ids[points]
        later_bytes = np.flatnonzero(~lines.character_starts())
        offsets = lines.offsets - np.searchsorted(later_bytes, lines.offsets)
        return Tokens(ids, offsets, Strings.of(map(chr, points[ids == UNKNOWN].tolist())))

    @cached_property
    def _ids(self) -> Array:
        """By code point."""
        ids = np.full(sys.maxunicode + 1, UNKNOWN, np.int32)
        ids[_code_points(self.vocabulary.pieces)] = np.arange(RESERVED, len(self.vocabulary))
        return ids


class Char(Tokenizer):
    """Unicode code points, spaces included. One that train lacks is unknown, and is spelled."""

    deterministic: ClassVar[bool] = True

    min_count: int = Field(1, ge=1, description="Rarer characters become unknown.")

    def fit(self, train: Text, context: Context) -> Characters:
        return Characters(Vocabulary.most_frequent(count_characters(train), "none", self.min_count))


@dataclass(eq=False)
class Bytes(FittedTokenizer):
    vocabulary: Vocabulary

    def encode(self, text: Text) -> Tokens:
        return Tokens(np.add(text.lines.data, RESERVED, dtype=np.int32), text.lines.offsets)


class Byte(Tokenizer):
    """The 256 bytes of UTF-8. It learns nothing, and nothing is unknown."""

    deterministic: ClassVar[bool] = True

    def fit(self, train: Text, context: Context) -> Bytes:
        return Bytes(Vocabulary.of(bytes([byte]) for byte in range(256)))
