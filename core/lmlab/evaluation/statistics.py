"""Bootstrap intervals over test items.

Every cell is resampled with the same draws, so the difference between two cells' replicates is
the paired bootstrap of their difference.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array

REPLICATES = 1000
_GROUPS = 2000  # more items than this are dealt at random into groups, which are resampled


@lru_cache(maxsize=4)
def _draws(items: int) -> Array:
    """(replicates, items): how often each resample holds each item."""
    picks = np.random.default_rng(0).integers(items, size=(REPLICATES, items), dtype=np.int32)
    return np.stack([np.bincount(row, minlength=items) for row in picks]).astype(np.float64)


@dataclass(frozen=True)
class Ratio:
    """The metric is Σ numerators ÷ Σ denominators; without denominators, the mean."""

    numerators: Array
    denominators: Array | None = None
    exponential: bool = False
    """Whether the metric is e to that power, as perplexity is."""

    def value(self) -> float:
        """NaN if the denominators add up to 0."""
        bottom = len(self.numerators) if self.denominators is None else self.denominators.sum()
        return float(self._of(np.sum(self.numerators, dtype=np.float64), bottom))

    def replicates(self) -> Array:
        size = len(self.numerators)
        if size < 2:  # one item says nothing about how items vary
            return np.full(REPLICATES, np.nan)
        groups = np.random.default_rng(1).permutation(size) % _GROUPS
        denominators = np.ones(size) if self.denominators is None else self.denominators
        draws = _draws(min(size, _GROUPS))
        # einsum rather than BLAS, whose sums depend on the number of threads
        top, bottom = (
            np.einsum("rg,g->r", draws, np.bincount(groups, values))
            for values in (self.numerators, denominators)
        )
        return self._of(top, bottom)

    def _of(self, top: Any, bottom: Any) -> Any:
        with np.errstate(all="ignore"):
            return np.exp(top / bottom) if self.exponential else top / bottom


@dataclass(frozen=True)
class RankCorrelation:
    """The metric is Spearman's correlation of two columns."""

    first: Array
    second: Array

    def value(self, weights: Array | None = None) -> float:
        """With `weights`, as if each item were repeated that often. NaN if a column is constant."""
        weights = np.ones(len(self.first)) if weights is None else weights
        x, y = (_centred_ranks(column, weights) for column in self._levels)
        with np.errstate(all="ignore"):
            spread = np.sqrt((weights * x * x).sum() * (weights * y * y).sum())
            return float((weights * x * y).sum() / spread)

    def replicates(self) -> Array:
        rng, size = np.random.default_rng(0), len(self.first)
        draws = (np.bincount(rng.integers(size, size=size), None, size) for _ in range(REPLICATES))
        return np.array([self.value(weights) for weights in draws])

    @cached_property
    def _levels(self) -> list[Array]:
        """Each item's place among its column's distinct values."""
        return [np.unique(column, return_inverse=True)[1] for column in (self.first, self.second)]


Items = Ratio | RankCorrelation


def _centred_ranks(level: Array, weights: Array) -> Array:
    tied = np.bincount(level, weights)
    return (np.cumsum(tied) - tied / 2 - weights.sum() / 2)[level]


def interval(replicates: Array) -> list[float] | None:
    """The central 95% of the replicates, or None if the metric is often undefined."""
    finite = replicates[np.isfinite(replicates)]
    if len(finite) < 0.95 * len(replicates):
        return None
    return np.quantile(finite, [0.025, 0.975]).tolist()


@lru_cache
def _student(freedom: int) -> Array:
    """Evenly spaced quantiles of Student's t: a plain sample's tails would be too noisy."""
    sample = np.sort(np.random.default_rng(0).standard_t(freedom, 200 * REPLICATES))
    return sample[100::200]


def over_seeds(replicates: Sequence[Array], values: Sequence[float], draw: int) -> Array:
    """Replicates of the mean of the seeds' `values`, with the error of having few seeds added.

    That error is drawn from Student's t: resampling three seeds would cover only 3 times in 4.
    Cells that are compared need different `draw`s, since their seeds are independent.
    """
    if len(set(values)) == 1:
        return replicates[0]
    standard_error = np.std(values, ddof=1) / np.sqrt(len(values))
    errors = np.random.default_rng(draw).permutation(_student(len(values) - 1))
    return np.mean(replicates, axis=0) + standard_error * errors
