"""Turning the counts of a trie's levels into weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmlab.arrays.arrayfile import ArrayFile
from lmlab.arrays.kernels import Array, thread_map
from lmlab.base.context import Context
from lmlab.trie import counting_kernels as kernels
from lmlab.trie.model import Level, Trie
from lmlab.trie.pruning import BLOCK, blocks, without_pruned


@dataclass(frozen=True)
class Smoothing:
    """How one order shares out probability among the tokens x seen after a context c:

        weight(c, x) = (count(c, x) − discount) ÷ (count(c) + pseudo_count + per_type · types(c))

    What is left, backoff(c) = 1 − Σₓ weight(c, x), goes to the shorter context.
    """

    discounts: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """For counts of 1, 2, and 3 or more."""
    pseudo_count: float = 0.0
    per_type: float = 0.0


class CountedLevel:
    """The n-grams of one order and one kind of count, in files. Smoothing overwrites the counts."""

    def __init__(self, tokens: ArrayFile, starts: ArrayFile, context: Context) -> None:
        self.tokens, self.starts, self.context = tokens, starts, context
        self.counts = ArrayFile(context.scratch, np.int32)
        self.histogram = np.zeros(6, np.int64)
        """[c]: how many n-grams have the count c; the last is for 5 and more."""
        self._smoothed: tuple[Smoothing, Level] | None = None
        self._pruned: Level | None = None

    def add(self, counts: Array, histogram: Array) -> None:
        self.counts.append_growing(counts)
        self.histogram += histogram

    def pruned(self, level: Level, above: Level) -> Level:
        """The smoothed `level` of these counts, without the n-grams that are to be dropped."""
        self._pruned = self._pruned or without_pruned(level, above, self.context.scratch)
        return self._pruned

    def smooth(self, smoothing: Smoothing) -> Level:
        """The models of several orders share the result, so they must all smooth it alike."""
        if not self._smoothed:
            self._smoothed = smoothing, self._smooth(smoothing)
        if self._smoothed[0] != smoothing:
            raise ValueError("these counts have been smoothed in another way already")
        return self._smoothed[1]

    def _smooth(self, smoothing: Smoothing) -> Level:
        all_backoffs = ArrayFile(self.context.scratch, np.float32)
        in_place = self.counts.dtype == np.int32
        all_weights = self.counts if in_place else ArrayFile(self.context.scratch, np.int32)

        def smooth_block(block: tuple[int, Array]) -> None:
            first, starts = block
            counts = self.counts.read(int(starts[0]), int(starts[-1]))
            weights = np.empty(len(counts), np.float32)
            backoffs = np.empty(len(starts) - 1, np.float32)
            discounts = np.array([0.0, *smoothing.discounts])
            extra = float(smoothing.pseudo_count), float(smoothing.per_type)
            kernels.smooth(counts, starts, discounts, *extra, weights, backoffs)
            all_weights.write(int(starts[0]), weights.view(np.int32))
            all_backoffs.write(first, backoffs)

        threads = self.context.threads if self.counts.size > BLOCK else 1
        list(thread_map(smooth_block, blocks(self.starts.read, self.starts.size - 1), threads))
        weights = all_weights.finish("f4")
        return Level(self.tokens.finish(), weights, self.starts.finish(), all_backoffs.finish())


@dataclass(frozen=True)
class Counts:
    """The counted n-grams of orders 1 to N, waiting to be smoothed."""

    levels: Sequence[CountedLevel]
    pruned: bool = False

    @property
    def counts_of_counts(self) -> Array:
        """[n - 1, c]: how many n-grams have the count c; the last column is for 5 and more."""
        return np.stack([level.histogram for level in self.levels])

    def smooth(self, smoothings: Sequence[Smoothing]) -> Trie:
        """Turn the counts of each order into weights."""
        levels = [level.smooth(how) for level, how in zip(self.levels, smoothings, strict=True)]
        if self.pruned:
            pairs = zip(self.levels[1:], levels[1:], levels, strict=False)
            levels = [levels[0], *(counted.pruned(level, above) for counted, level, above in pairs)]
        return Trie(levels, [1.0] * len(levels))
