"""The loop of `logistic`: one step of dual coordinate ascent for each of some documents."""

from typing import NamedTuple

import numpy as np

from lmlab import Array, kernel

f32 = np.float32
_NEGLIGIBLE = f32(-30)  # smaller log-probabilities would lead to slow subnormal numbers


class Documents(NamedTuple):
    """A sparse matrix of the features that documents share, and some numbers for each row x."""

    offsets: Array
    features: Array
    values: Array
    labels: Array
    norms: Array
    """How far a document's own scores move for each unit of its duals."""
    private_norms: Array
    """The sum of squares of the features that no other document has."""
    overlaps: Array
    """x · mean"""
    intercept_rates: Array
    """How far the intercepts move for each unit of a document's duals."""


@kernel
def ascend(
    rows: Array,
    documents: Documents,
    strength: float,
    duals: Array,
    dual_sum: Array,
    weights: Array,
    intercepts: Array,
) -> float:
    """A document's duals a stand for the probabilities q = one-hot label − a ÷ C. Move q toward
    the predicted p by a Newton step, which allows for how p answers. Returns C Σ |p − q|."""
    offsets, features, values, labels, norms, private_norms, overlaps, intercept_rates = documents
    count, error = len(intercepts), 0.0
    p, q, rates, step = (
        np.empty(count, f32),
        np.empty(count, f32),
        np.empty(count, f32),
        np.empty(count, f32),
    )
    for row in rows:
        for k in range(count):
            p[k] = intercepts[k] + private_norms[row] * duals[row, k] - overlaps[row] * dual_sum[k]
            q[k] = duals[row, k] * f32(-1 / strength)
        q[labels[row]] += 1
        for at in range(offsets[row], offsets[row + 1]):
            feature, value = features[np.uint64(at)], values[np.uint64(at)]
            for k in range(count):
                p[k] += value * weights[feature, k]

        highest, total = p[0], f32(0)
        for k in range(count):
            highest = max(highest, p[k])
        for k in range(count):
            p[k] = np.exp(max(p[k] - highest, _NEGLIGIBLE))
            total += p[k]
        for k in range(count):
            p[k] /= total
            rates[k] = f32(1) / (f32(1) + f32(strength * norms[row]) * max(p[k], q[k]))

        weighted_p = weighted_q = 0.0
        for k in range(count):
            error += abs(p[k] - q[k])
            weighted_p += rates[k] * p[k]
            weighted_q += rates[k] * q[k]
        balance = f32(weighted_q / weighted_p)  # keeps the sum of q at 1
        for k in range(count):
            step[k] = f32(strength) * rates[k] * (q[k] - balance * p[k])
            duals[row, k] += step[k]
            dual_sum[k] += step[k]
            intercepts[k] += intercept_rates[row] * step[k]
        for at in range(offsets[row], offsets[row + 1]):
            feature, value = features[np.uint64(at)], values[np.uint64(at)]
            for k in range(count):
                weights[feature, k] += value * step[k]
    return strength * error
