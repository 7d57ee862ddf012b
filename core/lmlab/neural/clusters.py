"""The vocabulary, ranked by frequency and cut into the clusters of an adaptive softmax."""

import math
from dataclasses import dataclass

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.data.tokens import RESERVED

HEAD = 256
"""The tokens that an adaptive softmax predicts directly."""


@dataclass(frozen=True, eq=False)
class Clusters(Stored):
    ranks: Array
    """By id: its place in order of frequency. Reserved ids keep theirs."""
    cutoffs: list[int]
    """The rank at which each cluster ends. The first is the head; a full softmax is all head."""

    def __post_init__(self) -> None:
        size = len(self.ranks)
        if not np.array_equal(np.sort(self.ranks), np.arange(size)):
            raise ValueError("ranks must hold each id once")
        if self.cutoffs[-1:] != [size] or np.diff([1, *self.cutoffs]).min() <= 0:
            raise ValueError(f"cutoffs must rise to {size}")

    @classmethod
    def of(cls, counts: Array, adaptive: bool) -> "Clusters":
        size = len(counts)
        ids = np.r_[:RESERVED, RESERVED + np.argsort(-counts[RESERVED:], kind="stable")]
        if not adaptive:
            return cls(np.argsort(ids), [size])
        # A cluster costs its size times its share of the text. Equal sums of √count even that out.
        head = min(1 + HEAD, max(size // 2, 2))
        weight = np.cumsum(np.sqrt(counts[ids[head:]] + 0.5))
        tails = max(round(math.sqrt(size) / 24), 1)
        cuts = np.searchsorted(weight, weight[-1] * np.arange(1, tails) / tails)
        return cls(np.argsort(ids), sorted({head, *(head + cuts).tolist(), size}))

    def by_rank(self, values: Array) -> Array:
        return values[np.argsort(self.ranks)]
