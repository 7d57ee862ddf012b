"""Cutting by merges: of a pre-token's adjacent pairs, merge the earliest in the list, and repeat.

With BPE dropout (Provilkov et al. 2020), each possible merge is skipped by chance at each step.
"""

from typing import Any

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, inlined_kernel, lean_kernel
from lmlab.data.tokens import Tokens
from lmlab.subwords.containers import heap_pop, heap_push, pair_table, row_for

_SYMBOLS_A_CALL = 1 << 20


class Merges:
    def __init__(self, merges: Array) -> None:
        """`merges` has rows of the token ids (left, right, merged), earliest first."""
        self._merges = np.ascontiguousarray(merges, np.int32).reshape(-1, 3)
        self._ranks = pair_table(len(self._merges))
        _rank(self._merges, self._ranks)

    def apply(
        self, rows: Tokens, dropout: float = 0, rng: np.random.Generator | None = None
    ) -> Tokens:
        """Each row after all the merges that apply to it."""
        ids, lengths = rows.ids.copy(), np.empty(len(rows), np.int64)
        longest = int(rows.lengths.max(initial=0))
        links, skipped = np.empty((longest, 2), np.int32), np.empty((3 * longest, 2), np.int64)
        work = links, np.empty_like(skipped), skipped
        seed = rng.integers(2**63, size=1, dtype=np.uint64) if rng else np.zeros(1, np.uint64)
        size, tables = 0, (self._merges, self._ranks)
        for start, stop in ragged.row_ranges(rows.offsets, _SYMBOLS_A_CALL):
            part = rows.offsets[start : stop + 1], lengths[start:stop]
            size = _merge_rows(ids, size, *part, *tables, work, float(dropout), seed)
        return Tokens(ids[:size], ragged.offsets_of(lengths))


@lean_kernel
def _rank(merges: Array, ranks: Array) -> None:
    for rank in range(len(merges)):
        left, right = merges[rank, 0], merges[rank, 1]
        row = row_for(ranks, left, right)
        ranks[row, 0], ranks[row, 1] = np.int64(left) << 32 | right, rank


@inlined_kernel
def _queue(heap: Array, size: int, ranks: Array, word: Array, at: int, after: int) -> int:
    rank = ranks[row_for(ranks, word[at], word[after]), 1]
    return size if rank < 0 else heap_push(heap, size, -rank, at)


@inlined_kernel
def _uniform(seed: Array) -> float:
    """SplitMix64. numpy's generators can't be used in a kernel that counts no references."""
    seed[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (seed[0] ^ seed[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return (bits >> np.uint64(11)) * 2.0**-53


@lean_kernel
def _merge_rows(
    ids: Array,
    done: int,
    offsets: Array,
    lengths: Array,
    merges: Array,
    ranks: Array,
    work: Any,
    dropout: float,
    seed: Array,
) -> int:
    """The merged rows are written over `ids`, from `done` on. Returns where they end."""
    links, heap, skipped = work  # links are the places (before, after)
    for row in range(len(lengths)):
        word, size, skips = ids[offsets[row] : offsets[row + 1]], 0, 0
        for at in range(len(word)):
            links[at, 0], links[at, 1] = at - 1, at + 1
            if at:
                size = _queue(heap, size, ranks, word, at - 1, at)
        while size:
            rank, at = -heap[0, 0], heap[0, 1]
            size, second = heap_pop(heap, size), links[at, 1]
            if word[at] != merges[rank, 0] or second == len(word):
                continue
            if word[second] != merges[rank, 1]:
                continue
            if dropout and _uniform(seed) < dropout:
                skipped[skips, 0], skipped[skips, 1] = -rank, at
                skips += 1
                continue
            while skips:
                skips -= 1
                size = heap_push(heap, size, skipped[skips, 0], skipped[skips, 1])
            word[at], word[second] = merges[rank, 2], -1
            links[at, 1] = after = links[second, 1]
            if after < len(word):
                links[after, 0] = at
                size = _queue(heap, size, ranks, word, at, after)
            if links[at, 0] >= 0:
                size = _queue(heap, size, ranks, word, links[at, 0], at)
        first = done
        for symbol in word:
            ids[done] = symbol
            done += symbol >= 0
        lengths[row] = done - first
    return done
