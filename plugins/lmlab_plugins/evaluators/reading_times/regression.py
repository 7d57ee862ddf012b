"""Linear regression by least squares, with normal errors: time = design · β + N(0, σ²)."""

from itertools import pairwise

import numpy as np

from lmlab import Array, Ratio, ragged

FOLDS = 10


def runs(size: int, count: int) -> Array:
    """The offsets of `count` contiguous parts of about equal size."""
    return np.arange(count + 1) * size // count


def held_out_log_likelihood(design: Array, times: Array) -> Array:
    """For each row, the log-density of its time under the fit to the other folds."""
    design, found = _scaled(design)[0], np.empty(len(times))
    for start, stop in pairwise(runs(len(times), FOLDS)):
        rest = np.r_[:start, stop : len(times)]
        errors = times - design @ np.linalg.lstsq(design[rest], times[rest])[0]
        variance = np.mean(errors[rest] ** 2)
        found[start:stop] = -(np.log(2 * np.pi * variance) + errors[start:stop] ** 2 / variance) / 2
    return found


def summed_slope(design: Array, times: Array, columns: int, blocks: Array) -> Ratio:
    """The sum of the last `columns` coefficients, fitted to all rows.

    That sum is Σ aᵢ · timeᵢ, for weights a that depend only on the design. So a block of rows moves
    it by Σ aᵢ · errorᵢ, and resampling those terms gives an interval that is robust to clusters.
    """
    design, scales = _scaled(design)
    inverse = np.linalg.pinv(design, rtol=max(design.shape) * np.finfo(float).eps)
    weights = (inverse[-columns:] / scales[-columns:, None]).sum(axis=0)
    errors, shares = times - design @ (inverse @ times), np.diff(blocks) / len(times)
    return Ratio(weights @ times * shares + ragged.row_sums(weights * errors, blocks), shares)


def _scaled(design: Array) -> tuple[Array, Array]:
    """Columns of like size, so that a control's unit doesn't decide what is taken for collinear."""
    scales = np.abs(design).max(axis=0)
    scales[scales == 0] = 1
    return design / scales, scales
