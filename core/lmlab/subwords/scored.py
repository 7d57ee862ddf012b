"""Merging by any score of a pair, in place of its count."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lmlab.arrays.kernels import Array, lean_kernel
from lmlab.base.errors import LmlabError
from lmlab.data.tokens import END
from lmlab.subwords.containers import heap_pop, heap_push, pair_key
from lmlab.subwords.merge_loop import MergeLoop
from lmlab.subwords.pair_tables import slot_of

_LOWEST = np.iinfo(np.int64).min


class Pairs(NamedTuple):
    """Some pairs of adjacent tokens. Each field has one number for each pair."""

    together: NDArray[np.float64]
    """How often the pair occurs."""
    left: NDArray[np.float64]
    """How often its left token occurs."""
    right: NDArray[np.float64]
    left_length: NDArray[np.float64]
    """In bytes."""
    right_length: NDArray[np.float64]


def run_scored(loop: MergeLoop, score: Callable[[Pairs], Array], symbol: int, stop: int) -> Array:
    """As `MergeLoop.run`, but by the highest score.

    A merge changes only the pairs that hold one of its three symbols, so only those are scored
    again. A pair is queued again when its score rises, and corrected later when it falls.
    """
    steps: list[tuple[int, int, int, int]] = []
    ranks = queued = np.zeros(0, np.int64)  # by pair: its score now, and its highest in the heap
    heap, size, changed = np.empty((0, 2), np.int64), 0, np.zeros(0, np.int32)
    found = np.empty(6 * stop, np.int32)
    for merged in range(symbol, stop):
        _, _, pairs, slots, symbols, *_ = loop.state
        if len(ranks) < len(pairs) or size + len(changed) > len(heap):  # start afresh
            ranks, queued = np.zeros(len(pairs), np.int64), np.full(len(pairs), _LOWEST)
            heap, size = np.empty((2 * len(pairs), 2), np.int64), 0
            changed = np.flatnonzero((pairs["count"] > 0) & (pairs["right"] != END)).astype(
                np.int32
            )
        facts = np.empty((len(Pairs._fields), len(changed)))
        _describe(pairs, symbols, changed, facts)
        ranks[changed] = _as_ranks(score(Pairs(*facts)), len(changed))
        rising = changed[ranks[changed] > queued[changed]]
        best, size = _best(pairs, slots, ranks, queued, rising, heap, size)
        if not best:
            break
        left, right = int(pairs[best]["left"]), int(pairs[best]["right"])
        loop.merge(left, right, merged)
        steps.append((loop.MERGE, left, right, merged))
        changed = found[: _holding(loop.state[2], loop.state[4], (left, right, merged), found)]
    return np.array(steps, np.int32).reshape(-1, 4)


def _as_ranks(scores: Array, expected: int) -> Array:
    """Integers in the order of these floats."""
    scores = np.asarray(scores, np.float64) + 0.0  # which also makes -0 into 0
    if scores.shape != (expected,) or np.isnan(scores).any():
        raise LmlabError("score must return one number for each pair, and no NaN")
    bits = scores.view(np.int64)
    return bits ^ (bits >> 63 & ~_LOWEST)


@lean_kernel
def _describe(pairs: Array, symbols: Array, chosen: Array, facts: Array) -> None:
    for i, index in enumerate(chosen):
        left, right = symbols[pairs[index].left], symbols[pairs[index].right]
        facts[0, i], facts[1, i], facts[2, i] = pairs[index].count, left.count, right.count
        facts[3, i], facts[4, i] = left.width, right.width


@lean_kernel
def _holding(pairs: Array, symbols: Array, wanted: Any, found: Array) -> int:
    """Write the pairs that occur and hold one of these symbols, and return how many they are."""
    size = 0
    for symbol in wanted:
        for on_left in (True, False):
            index = symbols[symbol].as_left if on_left else symbols[symbol].as_right
            while index:
                pair, found[size] = pairs[index], index
                size += pair.count > 0 and pair.right != END
                index = pair.same_left if on_left else pair.same_right
    return size


@lean_kernel
def _best(
    pairs: Array, slots: Array, ranks: Array, queued: Array, rising: Array, heap: Array, size: int
) -> tuple[int, int]:
    """Queue the `rising` pairs. Returns the best pair, or 0, and the heap's new size."""
    for index in rising:
        key, queued[index] = pair_key(pairs[index].left, pairs[index].right), ranks[index]
        size = heap_push(heap, size, ranks[index], key)
    while size:
        rank, key = heap[0, 0], heap[0, 1]
        size, index = (
            heap_pop(heap, size),
            slots[slot_of(pairs, slots, key >> 32, key & 0xFFFFFFFF)],
        )
        if pairs[index].count and rank == queued[index]:
            if rank == ranks[index]:
                return index, size
            size, queued[index] = heap_push(heap, size, ranks[index], key), ranks[index]
    return 0, size
