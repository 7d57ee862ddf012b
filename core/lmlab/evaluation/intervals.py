"""95% intervals from bootstrap replicates: of a score, a mean over seeds and a difference."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array

REPLICATES = 1000
_Z = NormalDist().inv_cdf(0.975)

Interval = list[float]


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """A metric on each resample of its test items. Rows keep it, so any two can be paired."""

    replicates: Array
    items: int
    widening: float = 1.0
    """On few items the replicates vary too little, so intervals are stretched by this factor."""
    is_share: bool = False
    """Whether the metric is the share of items that are right, as accuracy is."""
    runs: int | None = None
    """Where neighbouring items are resampled together, how many runs they make."""

    @classmethod
    def of(cls, replicates: Array, *how: Any) -> "Bootstrap":
        """Rounded as a row stores them, so that a report finds the intervals of the run."""
        with np.errstate(over="ignore"):
            return cls(replicates.astype("<f4").astype(np.float64), *how)

    def to_json(self) -> dict[str, Any]:
        packed = base64.b64encode(self.replicates.astype("<f4").tobytes()).decode()
        return {**vars(self), "replicates": packed}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Bootstrap":
        replicates = np.frombuffer(base64.b64decode(saved["replicates"]), "<f4")
        how = saved["items"], saved["widening"], saved["is_share"], saved.get("runs")
        return cls.of(replicates, *how)

    def interval(self, value: float) -> Interval | None:
        """Around the metric's `value`; None if the metric is often undefined."""
        bounds = _central(self.replicates, value, self.widening)
        if not bounds or not self.is_share:
            return bounds
        # Where all items are right, every resample is too, and the replicates show no doubt.
        low, high = _clopper_pearson(value * self.items, self.items)
        return [max(min(bounds[0], low), 0), min(max(bounds[1], high), 1)]

    def difference_interval(self, other: "Bootstrap", difference: float) -> Interval | None:
        """The paired interval of this score minus the other's."""
        widening = max(self.widening, other.widening)
        bounds = _central(self.replicates - other.replicates, difference, widening)
        if not bounds or not (self.is_share and other.is_share):
            return bounds
        # As if one more item had gone each way (Bonett and Price 2012).
        doubt = _Z * math.sqrt(2) / (self.items + 2)
        below, above = (math.hypot(bound - difference, doubt) for bound in bounds)
        return [difference - below, difference + above]


def over_seeds(bootstraps: Sequence[Bootstrap], values: Sequence[float], draw: int) -> Bootstrap:
    """That of the mean of the seeds' `values`, with the error of having few seeds added.

    That error is drawn from Student's t: resampling three seeds would cover only 3 times in 4.
    Cells that are compared need different `draw`s, since their seeds are independent.
    """
    if len(set(values)) == 1:
        return bootstraps[0]
    widening = max(one.widening for one in bootstraps)
    standard_error = np.std(values, ddof=1) / np.sqrt(len(values))
    errors = np.random.default_rng(draw).permutation(_student(len(values) - 1)) / widening
    mean = np.mean([one.replicates for one in bootstraps], axis=0)
    return replace(bootstraps[0], replicates=mean + standard_error * errors, widening=widening)


def rank_correlation_interval(value: float, items: int) -> Interval:
    """Of Spearman's correlation over four or more items, where they are too few to resample: by
    Fisher's z, with the variance (1 + ρ² / 2) / (items − 3) (Bonett and Wright 2000)."""
    nearest = 1 - 6 / (items**3 - items)  # half a step from 1, which would leave no doubt
    rho = min(max(value, -nearest), nearest)
    doubt = _Z * math.sqrt((1 + rho**2 / 2) / (items - 3))
    low, high = (math.tanh(math.atanh(rho) + sign * doubt) for sign in (-1, 1))
    return [min(low, value), max(high, value)]


def t_over_normal(freedom: float) -> float:
    """The ratio of the 97.5% points of Student's t and of the normal distribution."""
    if freedom > 30:  # this is right to three digits there, and spares most runs scipy's import
        return 1 + (_Z**2 + 1) / (4 * freedom)
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975)) / _Z


def _central(replicates: Array, value: float, widening: float) -> Interval | None:
    finite = replicates[np.isfinite(replicates)]
    if len(finite) < 0.95 * len(replicates):
        return None
    low, high = value + widening * (np.quantile(finite, [0.025, 0.975]) - value)
    return [float(low), float(high)]


def _clopper_pearson(right: float, items: int) -> tuple[float, float]:
    from scipy.special import betaincinv

    wrong = items - right
    low = betaincinv(right, wrong + 1, 0.025) if right > 0 else 0
    high = betaincinv(right + 1, wrong, 0.975) if wrong > 0 else 1
    return float(low), float(high)


@lru_cache
def _student(freedom: int) -> Array:
    """Evenly spaced quantiles of Student's t: a plain sample's tails would be too noisy."""
    sample = np.sort(np.random.default_rng(0).standard_t(freedom, 200 * REPLICATES))
    return sample[100::200]
