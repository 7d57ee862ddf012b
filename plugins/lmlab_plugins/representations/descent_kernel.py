"""Stochastic gradient descent on negative sampling's loss, for CBOW, skip-gram and fastText.

    h = mean of inputs[bag]
    loss = −log σ(outputs[target] · h) − Σ log σ(−outputs[negative] · h)

As in word2vec, every row of the bag takes the whole step of h. So h follows its rows from one
target to the next, and the rows themselves are written only once for each bag.
"""

import numpy as np

from lmlab import Array, kernel
from lmlab_plugins.representations.simd import dot, fetch, load, plus, store, zeros

_LIMIT, _STEPS = np.float32(8), np.float32(64)  # σ is tabulated on ±8, in steps of 1/64
_MIDDLE = _LIMIT * _STEPS + np.float32(0.5)
_GRID = np.arange(-_LIMIT, _LIMIT + 1 / _STEPS, 1 / _STEPS)
_SIGMOID = (1 / (1 + np.exp(-_GRID))).astype(np.float32)
_SOFTPLUS = np.log1p(np.exp(_GRID)).astype(np.float32)
_AHEAD = 12  # how many rows early a row is asked of memory
# The negatives of 64 predictions serve the next 7 × 64 too, while their rows are in this core's
# cache, so threads trade far fewer rows. Neighbours don't share: that gave worse vectors.
_ROUND, _REUSE = 64, 8
_ONE = np.float32(1)


@kernel
def _logistic(x: np.float32) -> tuple[np.float32, np.float32]:
    """σ(x) and −log σ(−x). NaN stays inside the table, and comes out in the second value."""
    capped = x if x < _LIMIT else _LIMIT
    cell = np.uint32(np.int32((capped if capped > -_LIMIT else -_LIMIT) * _STEPS + _MIDDLE))
    return _SIGMOID[cell], _SOFTPLUS[cell] + (x - capped)


@kernel
def descend(
    inputs: Array,
    outputs: Array,
    bags: Array,
    bag_offsets: Array,
    targets: Array,
    target_offsets: Array,
    negatives: Array,
    each: int,
    rate: np.float32,
) -> float:
    """Let each bag predict its targets in turn, against a run of `each` of `negatives` every
    time. A negative that is the target is passed over. Returns the sum of the losses."""
    gains, loss = np.empty(each, np.float32), 0.0
    for example in range(len(bag_offsets) - 1):
        first, last = bag_offsets[example], bag_offsets[example + 1]
        if first == last:
            continue
        mean, moved, share = zeros(inputs), zeros(inputs), _ONE / np.float32(last - first)
        for i in range(first, last):
            fetch(inputs, bags[np.uint64(min(i + _AHEAD, len(bags) - 1))])
            mean = plus(mean, share, load(inputs, bags[np.uint64(i)]))
        for t in range(target_offsets[example], target_offsets[example + 1]):
            target, at = (
                targets[np.uint64(t)],
                (t // (_REUSE * _ROUND) * _ROUND + t % _ROUND) * each,
            )
            fetch(outputs, targets[np.uint64(min(t + 3, len(targets) - 1))])
            error, cost = _logistic(-dot(load(outputs, target), mean))
            for k in range(each):
                fetch(outputs, negatives[np.uint64(min(at + k + _AHEAD, len(negatives) - 1))])
                gains[k] = dot(load(outputs, negatives[np.uint64(at + k)]), mean)
            for k in range(each):
                chance, extra = _logistic(gains[k])
                counts = np.float32(negatives[np.uint64(at + k)] != target)
                gains[k] = -rate * counts * chance
                cost += counts * extra
            step = plus(zeros(inputs), rate * error, load(outputs, target))
            for k in range(each):
                step = plus(step, gains[k], load(outputs, negatives[np.uint64(at + k)]))
            store(outputs, target, plus(load(outputs, target), rate * error, mean))
            for k in range(each):
                negative = negatives[np.uint64(at + k)]
                store(outputs, negative, plus(load(outputs, negative), gains[k], mean))
            mean, moved = plus(mean, _ONE, step), plus(moved, _ONE, step)
            loss += cost
        for i in range(first, last):
            row = bags[np.uint64(i)]
            store(inputs, row, plus(load(inputs, row), _ONE, moved))
    return loss
