"""The vocabulary, ranked by frequency and cut into the clusters of an adaptive softmax."""

import math
from dataclasses import dataclass

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.data.tokens import RESERVED

HEAD = 256
"""The tokens that an adaptive softmax predicts directly."""
_GROWTH = 21  # from one cluster's end to the next, in the square root of the rank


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
        # A cluster costs its size times its share of the text, which under Zipf's law these cuts
        # even out. They are at fixed ranks, so one more token never changes the other clusters.
        head = min(1 + HEAD, max(size // 2, 2))
        cuts = np.arange(math.sqrt(HEAD) + _GROWTH, math.sqrt(size), _GROWTH) ** 2
        return cls(np.argsort(ids), sorted({head, *cuts.astype(int).tolist(), size}))

    def logits(self, counts: Array) -> int:
        """How many logits are computed in predicting each id `counts` times."""
        bounds = np.array([1, *self.cutoffs])  # the start is never predicted
        uses = np.add.reduceat(self.by_rank(counts), bounds[:-1])
        sizes = np.diff(bounds)
        return int(counts.sum() * (sizes[0] + len(sizes) - 1) + uses[1:] @ sizes[1:])

    def by_rank(self, values: Array) -> Array:
        return values[np.argsort(self.ranks)]
