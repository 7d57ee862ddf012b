"""Runs: pre-tokens that meet at single spaces, with no digit on either side.

Few runs repeat, so merging in them all would cost as much as the text is long. But a pair that is
rare now is in no frequent token later. Cut at such pairs, runs fall into stretches that do repeat.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lmlab import Array, Strings, Text, Tokens, kernel
from lmlab.arrays import Interner
from lmlab.subwords import ByPreToken, characters


def runs_of(pre_tokens: ByPreToken, text: Text) -> tuple[Tokens, Array]:
    """One row of the first stage's tokens for each run, and the runs' offsets by line."""
    numbers = pre_tokens.numbers(text)
    joins_left, joins_right = _joins(pre_tokens.types)
    begins = np.ones(len(numbers.ids) + 1, np.bool_)
    begins[1:-1] = ~(joins_right.take(numbers.ids[:-1]) & joins_left.take(numbers.ids[1:]))
    begins[numbers.offsets] = True
    groups = np.flatnonzero(begins)
    return pre_tokens.joined(numbers.ids, groups), np.searchsorted(groups, numbers.offsets)


def _joins(pre_tokens: Strings) -> tuple[Array, Array]:
    """Whether each may join the one before it, and the one after it."""
    plain = characters.flags_of(pre_tokens.data) & (characters.SPACE | characters.DIGIT) == 0
    first, last = pre_tokens.offsets[:-1], pre_tokens.offsets[1:] - 1
    return (pre_tokens.data[first] == 32) & plain[np.minimum(first + 1, last)], plain[last]


class PairCounts:
    """How often each pair of tokens occurs in some runs, at most: pairs may share a counter."""

    def __init__(self, runs: Sequence[Tokens]) -> None:
        self._runs = runs
        self._counts = np.zeros(1 << (sum(len(r.ids) for r in runs) // 8).bit_length(), np.int32)
        for part in runs:
            _count(part.ids, part.offsets, self._counts)

    def at_rank(self, rank: int) -> int:
        """The count that about so many pairs exceed."""
        return int(np.partition(self._counts, -rank)[-rank]) if rank < len(self._counts) else 0

    def stretches(self, least: int) -> tuple[Tokens, Array]:
        """The distinct stretches between pairs that are rarer than `least`, and their counts."""
        distinct, numbers = Interner(), [np.zeros(0, np.int32)]
        frequent = self._counts >= least
        for part in self._runs:
            starts, stops = 4 * _stretches(part.ids, part.offsets, frequent)
            numbers.append(distinct.spans(part.ids.view(np.uint8), starts, stops, add=True))
        found = distinct.strings()
        return Tokens(found.data.view(np.int32), found.offsets // 4), np.bincount(
            np.concatenate(numbers)
        )


@kernel
def _counter(left: int, right: int, counters: int) -> Any:
    mixed = (np.uint64(left) << np.uint64(32) | np.uint64(right)) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(32) & np.uint64(counters - 1)


@kernel
def _count(ids: Array, offsets: Array, counts: Array) -> None:
    for run in range(len(offsets) - 1):
        for i in range(offsets[run] + 1, offsets[run + 1]):
            counts[_counter(ids[np.uint64(i - 1)], ids[np.uint64(i)], len(counts))] += 1


@kernel
def _stretches(ids: Array, offsets: Array, frequent: Array) -> Array:
    """The starts and the stops of those with two tokens or more."""
    goes_on = np.zeros(len(ids) + 1, np.bool_)  # from the token before
    for i in range(1, len(ids)):
        goes_on[i] = frequent[_counter(ids[i - 1], ids[i], len(frequent))]
    goes_on[offsets] = False
    found, size = np.empty((2, len(ids) // 2 + 1), np.int64), 0
    start = 0
    for i in range(1, len(ids) + 1):  # without branches, which would often be mispredicted
        found[0, size], found[1, size] = start, i
        size += goes_on[i - 1] > goes_on[i]
        start = start if goes_on[i] else i
    return found[:, :size]
