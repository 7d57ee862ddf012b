"""The symbols that merging starts from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.data.tokens import RESERVED, Tokens
from lmlab.data.vocabulary import Vocabulary
from lmlab.subwords import library
from lmlab.subwords.matching import Matcher
from lmlab.subwords.notation import names_of

FALLBACK_NAMES = [f"<0x{byte:02X}>" for byte in range(128, 256)]
_SINGLE_BYTES = Strings(np.arange(256, dtype=np.uint8), np.arange(257))


@dataclass(frozen=True, eq=False)
class Alphabet:
    """Its pieces have the ids from `RESERVED` on. They are in the library's order, since that
    decides between pairs of equal count."""

    pieces: list[bytes]
    byte_level: bool = True

    @classmethod
    def of_characters(cls, strings: Strings) -> "Alphabet":
        """The bytes beyond ASCII to fall back on; then ASCII, and the strings' other characters."""
        characters = sorted({*map(chr, range(128)), *strings.data.tobytes().decode()})
        return cls([*_SINGLE_BYTES.slice(128, 256), *map(str.encode, characters)], False)

    @property
    def size(self) -> int:
        """In ids, with the reserved ones."""
        return RESERVED + len(self.pieces)

    def symbols(self, strings: Strings, vocabulary: Vocabulary | None = None) -> Tokens:
        """Each string before any merge. `vocabulary` may number the bytes in another order."""
        if not self.byte_level:
            return self._matcher.longest(strings)
        ids = (vocabulary or self._vocabulary).ids_of(_SINGLE_BYTES)
        return Tokens(ids.take(strings.data), strings.offsets)

    def merges(self, steps: Array) -> Iterator[tuple[bytes, bytes]]:
        """The pairs of a `MergeLoop`'s steps, whose symbols are numbered on from this alphabet."""
        pieces = [b""] * RESERVED + self.pieces
        for left, right in zip(steps[:, 1].tolist(), steps[:, 2].tolist(), strict=True):
            pieces.append(pieces[left] + pieces[right])
            yield pieces[left], pieces[right]

    def names(self, pieces: Strings) -> list[str]:
        """The library's names for a vocabulary that begins with this alphabet."""
        names = names_of(pieces, self.byte_level)
        return names if self.byte_level else FALLBACK_NAMES + names[len(FALLBACK_NAMES) :]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary.of(self.pieces)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(self._vocabulary.pieces)


BYTES = Alphabet(sorted(_SINGLE_BYTES, key=lambda byte: library.byte_symbols()[byte[0]]))
