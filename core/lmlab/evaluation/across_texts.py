"""Cells compared over several texts: their mean rank, and their mean relative difference from each
text's best, with 95% intervals.

The texts are taken as given, and the intervals are over their test items. Replicate r of every
text is used together: texts with equally many items were resampled with the same draws, which is
what translations of one another need, and does no harm to unrelated texts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from lmlab.arrays.kernels import Array
from lmlab.evaluation.intervals import REPLICATES, Bootstrap, Interval

_AT_ONCE = 256  # cells that are compared with all the others


@dataclass(frozen=True, eq=False)
class Scores:
    """Those of all cells on one text. Lower is better, and NaN stands for no score."""

    values: Array
    errors: Array
    """(cells, replicates): how far each value might be off."""

    @classmethod
    def of(
        cls, values: Sequence[float | None], bootstraps: Sequence[Bootstrap | None], sign: int = 1
    ) -> "Scores":
        """`sign` is -1 where higher is better."""
        widening = max((one.widening for one in bootstraps if one), default=1)
        replicates = [one.replicates if one else np.full(REPLICATES, np.nan) for one in bootstraps]
        found = np.array(values, np.float64)
        return cls(sign * found, sign * widening * (np.array(replicates) - found[:, None]))


@dataclass(frozen=True)
class Mean:
    value: float
    interval: Interval | None


def mean_ranks(texts: Sequence[Scores]) -> list[Mean | None]:
    """None for a cell that lacks a score. Equal scores share their ranks.

    Resampling ranks would hide that a cell may be last on every text by a hair. So the interval
    runs from the rank if every comparison that can't be told went the cell's way, to that if all
    went against it. A cell's comparisons hold together, by Bonferroni's correction.
    """
    cells = len(texts[0].values)
    z = NormalDist().inv_cdf(1 - 0.025 / max((cells - 1) * len(texts), 1))
    found = np.full((len(texts), 3, cells), np.nan)
    for index, text in enumerate(texts):
        present = np.flatnonzero(np.isfinite(text.values))
        values, errors = text.values[present], _centred(text.errors[present])
        for start in range(0, len(present), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            gaps, doubt = values[some, None] - values, z * _deviations(errors[some], errors)
            unknown = doubt.sum(axis=1) * 0  # NaN if a cell has no replicates
            found[index][:, present[some]] = [
                (gaps > 0).sum(axis=1) + ((gaps == 0).sum(axis=1) + 1) / 2,
                1 + (gaps > doubt).sum(axis=1) + unknown,
                len(present) - (gaps < -doubt).sum(axis=1) + unknown,
            ]
    return [_mean(*column) for column in found.mean(axis=0).T]


def mean_relative_differences(texts: Sequence[Scores]) -> list[Mean | None]:
    """The mean over texts of (score − best) ÷ |best|. None for a cell that lacks a score, and
    for all if a best score is 0.

    The best of several close cells is flattered by luck, and in a mean that luck doesn't cancel.
    So the lower bound allows for the luckiest of the cells that can't be told from the best.
    """
    cells = len(texts[0].values)
    total, over, under = np.zeros(cells), *np.zeros((2, cells, REPLICATES))
    for text in texts:
        if not np.isfinite(text.values).any() or not (best := np.nanmin(text.values)):
            return [None] * cells
        order, errors = np.argsort(text.values), _centred(text.errors)
        doubt = NormalDist().inv_cdf(0.975) * _deviations(errors[order[:1]], errors)[0]
        close = order[(text.values - best <= doubt)[order] | (order == order[0])]
        rival = np.full(cells, close[0])
        rival[close[0]] = close[:2][-1]  # the best might be second
        ratio = text.values[:, None] / best
        total += (text.values - best) / abs(best)
        over += (text.errors - ratio * text.errors[close].min(axis=0)) / abs(best)
        under += (text.errors - ratio * text.errors[rival]) / abs(best)
    low = np.clip(total - np.quantile(over, 0.975, axis=1), 0, total)
    high = np.maximum(total - np.quantile(under, 0.025, axis=1), total)
    return [_mean(*column) for column in np.stack([total, low, high]).T / len(texts)]


def mean_lead(texts: Sequence[Scores], first: int, second: int) -> Mean | None:
    """By how much one cell's mean relative difference is below another's."""
    lead, errors = 0.0, np.zeros(REPLICATES)
    for text in texts:
        at = np.nanargmin(text.values)
        if not (best := text.values[at]):
            return None
        gap = text.values[second] - text.values[first]
        lead += gap / abs(best)
        errors += (text.errors[second] - text.errors[first] - gap / best * text.errors[at]) / abs(
            best
        )
    return _mean(*np.array([lead, *(lead - np.quantile(errors, [0.975, 0.025]))]) / len(texts))


def per_sentence(metric: str) -> str | None:
    """`bits_per_sentence` for `bits_per_byte`."""
    return metric.removesuffix("byte") + "sentence" if metric.endswith("_per_byte") else None


def _centred(errors: Array) -> Array:
    return errors - errors.mean(axis=1, keepdims=True)


def _deviations(some: Array, every: Array) -> Array:
    """The standard deviation of each difference between a row of `some` and one of `every`."""
    squares = (some**2).sum(axis=1)[:, None] + (every**2).sum(axis=1) - 2 * some @ every.T
    return np.sqrt(np.maximum(squares, 0) / REPLICATES)


def _mean(value: float, low: float, high: float) -> Mean | None:
    if not np.isfinite(value):
        return None
    return Mean(float(value), [float(low), float(high)] if np.isfinite(low + high) else None)
