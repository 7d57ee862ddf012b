"""Counting one chunk: sorting its positions one token deeper for each level."""

import threading
from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.data.tokens import START
from lmlab.trie import counting_kernels as kernels
from lmlab.trie.chunks import Chunk

Piece = dict[str, Array]
"""One chunk's part of one level: the `ids` of its n-grams; the `starts` of each context's; and
`plain` or `continuation` counts or both, each with its `… histogram`. A count is negative if its
n-gram is to be pruned."""

_LOCAL = 1 << 24  # the most tokens that a chunk copies out of the stream
_by_thread = threading.local()


@dataclass(frozen=True)
class Plan:
    """What to count."""

    vocabulary_size: int
    done: int
    """How many levels are counted already."""
    kinds: list[set[str]]
    """For each further level, the kinds of count that it needs."""
    prune: int

    @property
    def order(self) -> int:
        return self.done + len(self.kinds)

    def count_copies(self, chunk: Chunk, stream: Array) -> list[Piece]:
        """With the tokens around each position copied first: one cache miss, not one a level."""
        size = len(chunk.positions)
        if self.order > 2 and size * (self.order + 1) <= _LOCAL:
            windows = np.empty((size, self.order + 1), stream.dtype)
            kernels.gather(stream, chunk.positions, windows)
            stream = windows.ravel()
        return self.count(chunk, stream)[0]

    def count(
        self, chunk: Chunk, stream: Array, weights: Array | None = None
    ) -> tuple[list[Piece], Chunk]:
        """The chunk's part of each level, and the chunk as it is left. With `weights`, the stream
        is windows of `order + 1` tokens, each of which occurs so often."""
        ids, groups, positions = chunk.ids, chunk.groups, chunk.positions
        size, pieces = len(positions), []
        keys, spare = np.empty((2, size), np.int64)
        starts, bits = np.empty(0, np.int32), (self.vocabulary_size - 1).bit_length()
        for depth, kinds in enumerate(self.kinds, self.done):
            if depth:
                starts, parents, bounds = np.empty(len(ids), np.int32), ids, groups
                ids, groups = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
                state = parents, bounds, positions, keys, spare
                nodes = kernels.extend(stream, depth, bits, *state, ids, groups, starts)
                ids, groups = ids[:nodes], groups[: nodes + 1]
            piece, plain = {"ids": ids, "starts": starts}, np.diff(groups)
            if weights is not None:
                totals = ragged.offsets_of(weights[positions[: groups[-1]] // (self.order + 1)])
                plain = np.diff(totals[groups])
            for kind in kinds:
                counts = plain.copy()
                if kind == "continuation":
                    kernels.count_predecessors(
                        stream, positions, groups, self._seen(), keys, counts
                    )
                if not depth and ids[0] == START:
                    counts[START] = 0  # it is never predicted
                piece[f"{kind} histogram"] = _histogram(counts)
                piece[kind] = (
                    np.where(plain > self.prune, counts, -counts)
                    if self.prune and depth
                    else counts
                )
            pieces.append(piece)
        return pieces, Chunk(ids, groups, positions[: groups[-1]])

    def _seen(self) -> Array:
        if len(getattr(_by_thread, "seen", ())) < self.vocabulary_size:
            _by_thread.seen = np.zeros(self.vocabulary_size, np.bool_)
        return _by_thread.seen


def _histogram(counts: Array) -> Array:
    small = [np.count_nonzero(counts == c) for c in range(5)]
    return np.array([*small, len(counts) - sum(small)])
