"""A set of lines or documents, kept as their hashes.

A document can be cut, so its hash is not enough to know its text again. The hashes of a sample of
its passages are kept too, chosen by their content alone (Manber 1994).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.interning import hash_strings
from lmlab.arrays.kernels import Array, kernel
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.data.text import LONG_LINE

_PASSAGE = 64  # bytes; each shifts the hash by one bit, so earlier ones have left it
_SAMPLED = 1 << 57  # one passage in 128 has a lower hash


@dataclass(frozen=True, eq=False)
class LineSet(Stored):
    hashes: Array  # uint64, distinct and ascending
    passages: Array | None = None  # likewise, of the long rows

    @classmethod
    def of(cls, lines: Strings) -> "LineSet":
        long = np.flatnonzero(lines.lengths >= LONG_LINE)
        passages = _distinct(_passages(lines, long)[0]) if len(long) else None
        return cls(_distinct(hash_strings(lines)), passages)

    @classmethod
    def union(cls, sets: Sequence["LineSet"]) -> "LineSet":
        passages = [one.passages for one in sets if one.passages is not None]
        hashes = _distinct(np.concatenate([one.hashes for one in sets]))
        return cls(hashes, _distinct(np.concatenate(passages)) if passages else None)

    def __len__(self) -> int:
        return len(self.hashes)

    def count_among(self, lines: Strings, exactly: bool = False) -> int:
        """How many of these lines are in the set, with each copy counted. Unless `exactly`, a
        line counts too if most of its passages are."""
        found = _contains(self.hashes, hash_strings(lines))
        if self.passages is not None and not exactly:
            hashes, offsets = _passages(lines, np.arange(len(lines)))
            known = ragged.row_sums(_contains(self.passages, hashes), offsets)
            found |= known > np.maximum(np.diff(offsets) / 2, 1)
        return int(np.count_nonzero(found))


def _distinct(hashes: Array) -> Array:
    hashes = np.sort(hashes)
    return np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1]))


def _contains(known: Array, hashes: Array) -> Array:
    if not len(known):
        return np.zeros(len(hashes), np.bool_)
    return known[np.searchsorted(known, hashes) % len(known)] == hashes


def _passages(lines: Strings, rows: Array) -> tuple[Array, Array]:
    """The sampled hashes of these rows, and their offsets by row."""
    of_byte = hash_strings(Strings.of(bytes([byte]) * 8 for byte in range(256)))
    offsets = np.zeros(len(rows) + 1, np.int64)
    hashes = np.empty(len(lines.data) // 16 + len(rows), np.uint64)
    _sample(lines.data, lines.offsets[rows], lines.offsets[rows + 1], of_byte, hashes, offsets)
    return hashes[: offsets[-1]], offsets


@kernel
def _sample(
    data: Array, starts: Array, stops: Array, of_byte: Array, hashes: Array, offsets: Array
) -> None:
    found = 0
    for row in range(len(starts)):
        value, earliest = np.uint64(0), starts[row] + _PASSAGE
        for i in range(starts[row], stops[row]):
            value = (value << np.uint64(1)) + of_byte[data[np.uint64(i)]]
            if value < np.uint64(_SAMPLED) and i >= earliest:
                hashes[found] = value
                found, earliest = found + 1, i + 16
        offsets[row + 1] = found
