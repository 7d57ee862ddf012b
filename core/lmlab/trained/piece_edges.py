"""Which pieces of a vocabulary close a word, and which reach across the end of one."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.arrays.strings import Strings
from lmlab.data.tokens import END

WHITE_SPACE = list(b" \t\n\v\f\r")
_CROSSES_A_SPACE = re.compile(rb"\S\s|\n\s*\S")
_JOINS_WORDS = re.compile(r"\w +\w")


@dataclass(frozen=True, eq=False)
class PieceEdges:
    pieces: Strings

    @cached_property
    def boundaries(self) -> Array:
        """By id: whether it shows that the word before it is complete."""
        boundaries = begins_with_space(self.pieces)
        boundaries[END] = True
        return boundaries

    @cached_property
    def crossing(self) -> dict[bool, Array]:
        """By whether a last space only marks a word's end, and by id: whether it crosses one."""
        masks = {marked: np.zeros(len(self.pieces), np.bool_) for marked in (False, True)}
        for index, piece in self._spaced.items():
            masks[False][index] = bool(_CROSSES_A_SPACE.search(piece))
            masks[True][index] = bool(_CROSSES_A_SPACE.search(piece.removesuffix(b" ")))
        return masks

    @cached_property
    def joins_words(self) -> bool:
        return any(_JOINS_WORDS.search(p.decode(errors="replace")) for p in self._spaced.values())

    @cached_property
    def joins_characters(self) -> bool:
        starts = self.pieces.character_starts()
        starts[self.pieces.offsets[:-1][self.pieces.lengths > 0]] = False
        return bool(starts.any())

    @cached_property
    def _spaced(self) -> dict[int, bytes]:
        """The few pieces with a line break, or with white space after their first byte."""
        pieces = self.pieces
        white = ragged.row_sums(np.isin(pieces.data, WHITE_SPACE), pieces.offsets)
        breaks = ragged.row_sums(pieces.data == 10, pieces.offsets)
        found = np.flatnonzero((white > begins_with_space(pieces)) | (breaks > 0))
        return dict(zip(found.tolist(), pieces.take(found), strict=True))


def begins_with_space(pieces: Strings) -> Array:
    first = np.append(pieces.data, np.uint8(0))[pieces.offsets[:-1]]
    return (pieces.lengths > 0) & np.isin(first, WHITE_SPACE)
