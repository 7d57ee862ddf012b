"""Counting n-grams into a sorted trie on disk.

All n-grams that begin with one token lie side by side at every level, and neither their counts
nor their smoothed weights depend on any others. So the positions of a few first tokens at a time
are sorted by their second token, then by their third and so on, on any thread, and appended to
the files. Only the token stream and one shard of positions are ever in memory.

A model of order n is the lower levels of any higher order's, with plain counts in level n. So
one count serves many orders, and a search over orders goes on from the positions as it left them.
"""

import threading
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from lmlab.arrays.arrayfile import ArrayFile
from lmlab.arrays.kernels import Array, thread_map
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.data.tokens import START, Tokens
from lmlab.trie import counting_kernels as kernels
from lmlab.trie.chunks import Chunk, ChunkFile, first_chunks
from lmlab.trie.model import MAX_ORDER
from lmlab.trie.smoothing import CountedLevel, Counts

MAX_TOKENS = 2**31 - 1  # positions are int32
_LOCAL = 1 << 24  # the most tokens that a chunk copies out of the stream


def count(
    tokens: Tokens, vocabulary_size: int, order: int, context: Context, continuation: bool = False
) -> Counts:
    """Count all n-grams up to `order`, each line between one start and one end mark.

    With `continuation`, an n-gram below the top order counts the distinct tokens that precede
    it, unless it begins a line.
    """
    return count_orders(tokens, vocabulary_size, [order], context, continuation)[order]


def count_orders(
    tokens: Tokens,
    vocabulary_size: int,
    orders: Collection[int],
    context: Context,
    continuation: bool = False,
) -> dict[int, Counts]:
    """What `count` gives for each of these orders, in one pass. They share their lower levels."""
    counter = _Counter(tokens, vocabulary_size, context, continuation)
    return counter.deepen(sorted(orders), resumable=False)


def count_rising(
    tokens: Tokens, vocabulary_size: int, context: Context, continuation: bool = False
) -> Iterator[Counts]:
    """What `count` gives for the orders 1, 2, 3 and on, each counted when it is asked for."""
    counter = _Counter(tokens, vocabulary_size, context, continuation)
    for order in range(1, MAX_ORDER + 1):
        yield counter.deepen([order], resumable=True)[order]


@dataclass(frozen=True)
class _Piece:
    """One chunk's part of one level."""

    ids: Array
    starts: Array  # by context: its first n-gram
    counts: dict[str, tuple[Array, Array]]
    """`plain` or `continuation` counts or both, each with its histogram."""


class _Counter:
    def __init__(
        self, tokens: Tokens, vocabulary_size: int, context: Context, continuation: bool
    ) -> None:
        if tokens.predictions + len(tokens) > MAX_TOKENS:
            raise InputError(f"n-grams are limited to {MAX_TOKENS:,} training tokens; use limit=")
        self.stream, self.vocabulary_size, self.context = tokens.marked(), vocabulary_size, context
        self.lower_kind = "continuation" if continuation else "plain"
        self.levels: list[dict[str, CountedLevel]] = []
        self.paused: Iterator[Chunk] | None = None
        self.local = threading.local()

    def deepen(self, orders: list[int], resumable: bool) -> dict[int, Counts]:
        """Count the levels up to the last of `orders`, and give the counts of each order."""
        done, top = len(self.levels), orders[-1]
        for order in range(done + 1, top + 1):
            kinds = {"plain"} if order in orders else set()
            self._add_level(kinds | {self.lower_kind} if order < top or resumable else kinds)
        chunks = self.paused or first_chunks(self.stream, self.vocabulary_size, top, self.context)
        kept = ChunkFile(self.context) if resumable else None

        def work(chunk: Chunk) -> tuple[list[_Piece], Chunk]:
            return self._count(chunk, done, copies=not resumable)

        with self.context.progress(f"counting {top}-grams", len(self.stream)) as advance:
            for pieces, chunk in thread_map(work, chunks, self.context.threads):
                for level, piece in zip(self.levels[done:], pieces, strict=True):
                    _append(level, piece)
                if kept:
                    kept.append(chunk)
                advance(len(chunk.positions))
        for level in self.levels[done:]:
            files = next(iter(level.values()))
            files.starts.append(np.array([files.tokens.size]))
        self.paused = kept.read_once() if kept else None
        lower = [level.get(self.lower_kind) for level in self.levels]
        return {
            n: Counts([*filter(None, lower[: n - 1]), self.levels[n - 1]["plain"]]) for n in orders
        }

    def _add_level(self, kinds: set[str]) -> None:
        tokens, starts = (ArrayFile(self.context.scratch, np.int32) for _ in range(2))
        if not self.levels:
            starts.append(np.zeros(1))
        self.levels.append({kind: CountedLevel(tokens, starts, self.context) for kind in kinds})

    def _count(self, chunk: Chunk, done: int, copies: bool) -> tuple[list[_Piece], Chunk]:
        """The chunk's part of each level after the first `done`, and the chunk as it is left."""
        ids, groups, positions = chunk.ids, chunk.groups, chunk.positions
        size, order, stream = len(positions), len(self.levels), self.stream
        if not hasattr(self.local, "seen"):
            self.local.seen = np.zeros(self.vocabulary_size, np.bool_)
        if copies and order > 2 and size * (order + 1) <= _LOCAL:  # one miss, not one a level
            windows = np.empty((size, order + 1), np.int32)
            kernels.gather(stream, positions, windows)
            stream = windows.ravel()
        keys, spare = np.empty((2, size), np.int64)
        starts, bits = np.empty(0, np.int32), self.vocabulary_size.bit_length()
        pieces = []
        for depth in range(done, order):
            if depth:
                starts, parents, bounds = np.empty(len(ids), np.int32), ids, groups
                ids, groups = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
                state = parents, bounds, positions, keys, spare
                nodes = kernels.extend(stream, depth, bits, *state, ids, groups, starts)
                ids, groups = ids[:nodes], groups[: nodes + 1]
            by_kind = {}
            for kind in self.levels[depth]:
                counts = np.diff(groups)
                if kind == "continuation":
                    kernels.count_predecessors(
                        stream, positions, groups, self.local.seen, keys, counts
                    )
                if not depth and ids[0] == START:
                    counts[START] = 0  # it is never predicted
                by_kind[kind] = counts, _histogram(counts)
            pieces.append(_Piece(ids, starts, by_kind))
        return pieces, Chunk(ids, groups, positions[: groups[-1]])


def _histogram(counts: Array) -> Array:
    small = [np.count_nonzero(counts == c) for c in range(5)]
    return np.array([*small, len(counts) - sum(small)])


def _append(level: dict[str, CountedLevel], piece: _Piece) -> None:
    files = next(iter(level.values()))  # all kinds of count share the n-grams
    files.starts.append(piece.starts + files.tokens.size)
    files.tokens.append(piece.ids)
    for kind, (counts, histogram) in piece.counts.items():
        level[kind].counts.append(counts)
        level[kind].histogram += histogram
