"""The text of each token id, and how tokens join into lines."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings, escape
from lmlab.data.text import Lexicon
from lmlab.data.tokens import RESERVED, UNKNOWN, Tokens

Spacing = Literal["none", "prefix", "between"]
"""`none`: a line is its pieces, joined. `prefix`: the same after dropping one leading space,
which the tokenizer added. `between`: pieces are words, with one space between them, but none
next to a line break."""

MARKS = ("<s>", "</s>", "<unk>")


@dataclass(frozen=True, eq=False)
class Vocabulary(Stored):
    pieces: Strings
    """The bytes of each id. Those of the reserved ids are empty."""
    spacing: Spacing = "none"

    @classmethod
    def of(cls, pieces: Strings | Iterable[str | bytes], spacing: Spacing = "none") -> "Vocabulary":
        """These pieces, numbered from `RESERVED`."""
        pieces = pieces if isinstance(pieces, Strings) else Strings.of(pieces)
        return cls(Strings.concatenate([Strings.of([b""] * RESERVED), pieces]), spacing)

    @classmethod
    def most_frequent(
        cls, lexicon: Lexicon, spacing: Spacing, min_count: int = 1, size: int | None = None
    ) -> "Vocabulary":
        """The types that occur `min_count` times, most frequent first; at most `size` ids."""
        kept = lexicon.ranking()[: np.count_nonzero(lexicon.counts >= min_count)]
        return cls.of(lexicon.types.take(kept[: size and size - RESERVED]), spacing)

    def __len__(self) -> int:
        return len(self.pieces)

    def ids_of(self, pieces: Strings) -> Array:
        """The id of each piece, or `UNKNOWN`."""
        interner, ids = self._index
        return ids[interner.find(pieces)]

    def encode(self, pieces: Strings, offsets: Array) -> Tokens:
        """Token arrays for lines that are already cut into `pieces`."""
        ids = self.ids_of(pieces)
        return Tokens(ids, offsets, pieces.take(ids == UNKNOWN))

    def pieces_of(self, tokens: Tokens) -> Strings:
        """The text of each token, unknown ones too."""
        if not len(tokens.unknown):
            return self.pieces.take(tokens.ids)
        rows = tokens.ids.copy()
        rows[rows == UNKNOWN] = len(self) + np.arange(len(tokens.unknown))
        return Strings.concatenate([self.pieces, tokens.unknown]).take(rows)

    def joined(self, tokens: Tokens) -> Strings:
        """The pieces of each row side by side, with no space added or dropped."""
        pieces = self.pieces_of(tokens)
        return Strings(pieces.data, pieces.offsets[tokens.offsets])

    def decode(self, tokens: Tokens) -> Strings:
        pieces = self._spaced(tokens)
        bounds = pieces.offsets[tokens.offsets]
        starts = bounds[:-1] + self._added_space(pieces, bounds)
        return Strings(*ragged.take_spans(pieces.data, starts, bounds[1:] - starts))

    def spans(self, tokens: Tokens) -> Array:
        """(tokens, 2): the byte range of each token in its decoded line."""
        pieces = self._spaced(tokens)
        bounds = pieces.offsets[tokens.offsets]
        origins = np.repeat(bounds[:-1] + self._added_space(pieces, bounds), tokens.lengths)
        starts = pieces.offsets[:-1]
        if self.spacing == "between":
            starts = starts + (pieces.data[starts] == 32)
        return np.maximum(np.stack([starts - origins, pieces.offsets[1:] - origins], axis=1), 0)

    def names(self) -> list[str]:
        """Each id as one distinct printable word, for files that other tools read."""
        return [*MARKS, *map(escape, self.pieces.slice(RESERVED, len(self)))]

    def _spaced(self, tokens: Tokens) -> Strings:
        pieces = self.pieces_of(tokens)
        if self.spacing != "between":
            return pieces
        breaks = np.searchsorted(pieces.offsets, np.flatnonzero(pieces.data == 10), "right") - 1
        spaced = np.ones(len(pieces) + 1, np.bool_)
        spaced[breaks] = spaced[breaks + 1] = False
        data = np.insert(pieces.data, pieces.offsets[:-1][spaced[:-1]], 32)
        return Strings(data, pieces.offsets + ragged.offsets_of(spaced[:-1]))

    def _added_space(self, pieces: Strings, bounds: Array) -> Array:
        added = (bounds[1:] > bounds[:-1]) & (self.spacing != "none")
        added[added] = pieces.data[bounds[:-1][added]] == 32
        return added

    @cached_property
    def _index(self) -> tuple[Interner, Array]:
        interner = Interner()
        found = interner.add(self.pieces.slice(RESERVED, len(self)))
        ids = np.full(len(interner) + 1, UNKNOWN, np.int32)  # the last one answers for -1
        ids[found[::-1]] = np.arange(RESERVED, len(self))[::-1]
        return interner, ids
