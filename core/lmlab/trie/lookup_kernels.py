"""The loops of `model`. They stay inside their arrays whatever a damaged model holds."""

import numpy as np

from lmlab.arrays.kernels import Array, kernel, prefetch
from lmlab.data.tokens import START

UNSEEN = -1  # a node that the trie doesn't have
OUTSIDE = -2  # an n-gram that would begin before its line does
INTERPOLATE, TOP_ORDER, BACK_OFF = 0, 1, 2

_BATCH = 256
u64 = np.uint64  # an unsigned index spares numba's test for a negative one


@kernel
def descend(tokens: Array, starts: Array, parents: Array, ids: Array, nodes: Array) -> None:
    """nodes[i] = the child of parents[i] for the token ids[i].

    A batch of binary searches advances in step, so that their cache misses overlap.
    """
    active = np.empty(_BATCH, np.int64)
    lows, sizes = np.empty(_BATCH, np.int64), np.empty(_BATCH, np.int64)
    for first in range(0, len(ids), _BATCH):
        count = 0
        for i in range(first, min(first + _BATCH, len(ids))):
            parent = parents[u64(i)]
            nodes[u64(i)] = OUTSIDE if (parent == OUTSIDE) | (ids[u64(i)] == START) else UNSEEN
            prefetch(starts, max(parent, 0))
            active[u64(count)] = i
            count += (parent >= 0) & (ids[u64(i)] != START)
        searching = 0
        for k in range(count):
            i = active[k]
            low = max(int(starts[u64(parents[u64(i)])]), 0)
            high = min(int(starts[u64(parents[u64(i)] + 1)]), len(tokens))
            size = min(high - low, ids[u64(i)])  # children are distinct ids, from 1 up
            prefetch(tokens, low + (size >> 1))
            active[u64(searching)], lows[u64(searching)], sizes[u64(searching)] = i, low, size
            searching += size > 0
        while searching:
            count, searching = searching, 0
            for k in range(count):
                i, low, size = active[k], lows[k], sizes[k]
                half = size >> 1
                token, wanted = tokens[u64(low + half)], ids[u64(i)]
                hit, right = np.int64(token == wanted), np.int64(token < wanted)
                nodes[u64(i)] = hit * (low + half + 1) + UNSEEN
                low += right * (half + 1)
                size = half + right * (size - 2 * half - 1)
                prefetch(tokens, low + (size >> 1))
                active[u64(searching)], lows[u64(searching)], sizes[u64(searching)] = i, low, size
                searching += (size > 0) & (hit == 0)


@kernel
def combine(
    weights: Array,
    backoffs: Array,
    share: float,
    rule: int,
    uniform: float,
    parents: Array,
    nodes: Array,
    probabilities: Array,
) -> None:
    """Turn probabilities under the shorter contexts into those under this level's."""
    if not len(weights) or not len(backoffs):
        weights = np.zeros(1, np.float32)
        backoffs = backoffs if len(backoffs) else np.ones(1, np.float32)
    for i in range(len(nodes)):
        ahead = u64(min(i + 32, len(nodes) - 1))
        prefetch(weights, max(nodes[ahead], 0))
        prefetch(backoffs, max(parents[ahead], 0))
        parent, node, shorter = parents[i], nodes[i], probabilities[i]
        weight = weights[u64(max(node, 0))] * (node >= 0)
        seen = share * (parent >= 0)
        backoff = 1 - seen + seen * backoffs[u64(max(parent, 0))]
        if rule == TOP_ORDER and parent != OUTSIDE:
            shorter = uniform
        elif rule == BACK_OFF:
            shorter *= (node < 0) | (weight < 0)
            weight = max(weight, np.float32(0))
        probabilities[i] = share * weight + backoff * shorter
