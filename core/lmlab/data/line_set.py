"""A set of lines, kept as their hashes."""

from dataclasses import dataclass

import numpy as np

from lmlab.arrays.interning import hash_strings
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings


@dataclass(frozen=True, eq=False)
class LineSet(Stored):
    hashes: Array  # uint64, distinct and ascending

    @classmethod
    def of(cls, lines: Strings) -> "LineSet":
        hashes = np.sort(hash_strings(lines))
        return cls(np.delete(hashes, np.flatnonzero(hashes[1:] == hashes[:-1])))

    def __len__(self) -> int:
        return len(self.hashes)

    def count_among(self, lines: Strings) -> int:
        """How many of these lines are in the set, with each copy counted."""
        if not len(self):
            return 0
        hashes = hash_strings(lines)
        nearest = self.hashes[np.searchsorted(self.hashes, hashes) % len(self)]
        return int(np.count_nonzero(nearest == hashes))
