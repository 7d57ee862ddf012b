"""The smallest tokens: Unicode characters and UTF-8 bytes."""

import codecs
import sys
from collections.abc import Iterator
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

_STEP = 1 << 22  # bytes


def _code_points(strings: Strings) -> Iterator[Array]:
    """Those of all the strings, a few million at a time."""
    parts = (strings.data[at : at + _STEP].tobytes() for at in range(0, len(strings.data), _STEP))
    for text in codecs.iterdecode(parts, "utf-8"):
        yield np.frombuffer(text.encode("utf-32-le"), "<u4")


def count_characters(text: Text) -> Lexicon:
    counts = np.zeros(sys.maxunicode + 1, np.int64)
    for points in _code_points(text.lines):
        np.add.at(counts, points, 1)
    return Lexicon(Strings.of(map(chr, np.flatnonzero(counts))), counts[counts > 0])


@dataclass(eq=False)
class Characters(FittedTokenizer):
    vocabulary: Vocabulary

    def encode(self, text: Text) -> Tokens:
        lines, unknown = text.lines, []
        later_bytes = np.flatnonzero(~lines.character_starts())
        offsets = lines.offsets - np.searchsorted(later_bytes, lines.offsets)
        ids, done = np.empty(offsets[-1], np.int32), 0
        for points in _code_points(lines):
            ids[done : done + len(points)] = found = self._ids[points]
            unknown += points[found == UNKNOWN].tolist()
            done += len(points)
        return Tokens(ids, offsets, Strings.of(map(chr, unknown)))

    @cached_property
    def _ids(self) -> Array:
        """By code point."""
        ids = np.full(sys.maxunicode + 1, UNKNOWN, np.int32)
        points = list(map(ord, "".join(self.vocabulary.pieces.texts())))
        ids[points] = np.arange(RESERVED, len(self.vocabulary))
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
