"""The values of a metric's test items, and how they are resampled.

Every cell is resampled with the same draws, so the difference between two cells' replicates is
the paired bootstrap of their difference.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.evaluation.intervals import REPLICATES, Bootstrap, t_over_normal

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

    def bootstrap(self, groups: Array | None = None) -> Bootstrap:
        """`groups` numbers the rows of the text, and those of one number are resampled together.
        It is ignored unless there is one item for each row."""
        tops: Array = np.asarray(self.numerators, np.float64)
        size = len(tops)
        plain = self.denominators is None and not self.exponential
        is_share = plain and bool(np.isin(tops, (0, 0.5, 1)).all())
        bottoms = np.ones(size) if self.denominators is None else self.denominators
        if groups is not None and len(groups) == size:
            tops, bottoms = np.bincount(groups, tops), np.bincount(groups, bottoms)
        exact = is_share and len(tops) == size  # its interval is widened in another way
        widening = 1.0 if exact else _widening(tops, np.asarray(bottoms, np.float64))
        replicates = Ratio(tops, bottoms, self.exponential)._replicates()
        return Bootstrap.of(
            replicates, size, widening, is_share, len(tops) if len(tops) < size else None
        )

    def _replicates(self) -> Array:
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

    def bootstrap(self, groups: Array | None = None) -> Bootstrap:
        """`groups` is as for `Ratio`."""
        rng, size, widening = np.random.default_rng(0), len(self.first), 1.0
        if groups is None or len(groups) != size:
            groups = np.arange(size)
        if (count := int(groups.max(initial=-1)) + 1) < size:
            widening = t_over_normal(count - 1)
        picks = (rng.integers(count, size=count) for _ in range(REPLICATES))
        values = [self.value(np.bincount(picked, None, count)[groups]) for picked in picks]
        return Bootstrap.of(
            np.array(values), size, widening, False, count if count < size else None
        )

    @cached_property
    def _levels(self) -> list[Array]:
        """Each item's place among its column's distinct values."""
        return [np.unique(column, return_inverse=True)[1] for column in (self.first, self.second)]


Items = Ratio | RankCorrelation


def _centred_ranks(level: Array, weights: Array) -> Array:
    tied = np.bincount(level, weights)
    return (np.cumsum(tied) - tied / 2 - weights.sum() / 2)[level]


def _widening(tops: Array, bottoms: Array) -> float:
    """How much too narrow the bootstrap of Σ tops ÷ Σ bottoms is: Student's t against the normal.

    Items count for less where a few of them hold most of the denominator, or of the variance.
    """
    with np.errstate(all="ignore"):
        items = _effective_number(bottoms)
        varying = _effective_number((tops - bottoms * (tops.sum() / bottoms.sum())) ** 2)
    if not items > 1:
        return 1.0
    freedom = max(float(np.fmin(items - 1, 1.5 * varying)), 1)
    return float(np.sqrt(max(items, 2) / (max(items, 2) - 1)) * t_over_normal(freedom))


def _effective_number(weights: Array) -> float:
    """Kish's effective sample size."""
    return weights.sum() ** 2 / (weights**2).sum()
