"""Counting n-grams into a sorted trie on disk.

All n-grams that begin with one token lie side by side at every level, and neither their counts
nor their smoothed weights depend on any others. So the positions of a few first tokens at a time
are sorted by their second token, then by their third and so on, on any thread, and appended to
the files. Only the token stream and one shard of positions are ever in memory.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import ArrayFile
from lmlab.arrays.kernels import Array, thread_map
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.data.tokens import START, Tokens
from lmlab.trie import counting_kernels as kernels
from lmlab.trie.model import Level, Trie

MAX_TOKENS = 2**31 - 1  # positions are int32
_CHUNK = 1 << 16  # positions sorted together, few enough to stay in the cache
_LOCAL = 1 << 24  # the most tokens that a chunk copies out of the stream
_BLOCK = 1 << 18  # contexts smoothed together
_PROCESS = 300 << 20  # bytes for the interpreter, its libraries and the buffers


@dataclass(frozen=True)
class Smoothing:
    """How one order shares out probability among the tokens x seen after a context c:

        weight(c, x) = (count(c, x) − discount) ÷ (count(c) + pseudo_count + per_type · types(c))

    What is left, backoff(c) = 1 − Σₓ weight(c, x), goes to the shorter context.
    """

    discounts: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """For counts of 1, 2, and 3 or more."""
    pseudo_count: float = 0.0
    per_type: float = 0.0


class _LevelFiles:
    def __init__(self, context: Context) -> None:
        self.tokens = ArrayFile(context.scratch, np.int32)
        self.counts = ArrayFile(context.scratch, np.int32)  # overwritten by the weights
        self.starts = ArrayFile(context.scratch, np.int32)
        self.backoffs = ArrayFile(context.scratch, np.float32)


class Counts:
    """The counted n-grams of orders 1 to N, waiting to be smoothed."""

    def __init__(self, order: int, context: Context) -> None:
        self.context = context
        self.files = [_LevelFiles(context) for _ in range(order)]
        self.counts_of_counts = np.zeros((order, 6), np.int64)
        """[n - 1, c]: how many n-grams have the count c; the last column is for 5 and more."""

    def smooth(self, smoothings: Sequence[Smoothing]) -> Trie:
        """Turn the counts of each order into weights, in place. It can be done only once."""

        def smooth_block(task: tuple[_LevelFiles, Smoothing, int]) -> None:
            files, smoothing, first = task
            starts = files.starts.read(first, min(first + _BLOCK + 1, files.starts.size))
            counts = files.counts.read(int(starts[0]), int(starts[-1]))
            weights = np.empty(len(counts), np.float32)
            backoffs = np.empty(len(starts) - 1, np.float32)
            discounts = np.array([0.0, *smoothing.discounts])
            extra = float(smoothing.pseudo_count), float(smoothing.per_type)
            kernels.smooth(counts, starts, discounts, *extra, weights, backoffs)
            files.counts.write(int(starts[0]), weights.view(np.int32))
            files.backoffs.write(first, backoffs)

        tasks = [
            (files, smoothing, first)
            for files, smoothing in zip(self.files, smoothings, strict=True)
            for first in range(0, files.starts.size - 1, _BLOCK)
        ]
        list(thread_map(smooth_block, tasks, self.context.threads))
        levels = [
            Level(f.tokens.finish(), f.counts.finish("f4"), f.starts.finish(), f.backoffs.finish())
            for f in self.files
        ]
        return Trie(levels, [1.0] * len(levels))


def count(
    tokens: Tokens, vocabulary_size: int, order: int, context: Context, continuation: bool = False
) -> Counts:
    """Count all n-grams up to `order`, each line between one start and one end mark.

    With `continuation`, an n-gram below the top order counts the distinct tokens that precede
    it, unless it begins a line.
    """
    if tokens.predictions + len(tokens) > MAX_TOKENS:
        raise InputError(f"n-grams are limited to {MAX_TOKENS:,} training tokens; use limit=")
    stream = tokens.marked()
    frequencies = np.zeros(vocabulary_size, np.int64)
    np.add.at(frequencies, stream, 1)
    shard_size = _shard_size(stream, frequencies, order, context)
    counter = _ChunkCounter(stream, vocabulary_size, order, continuation)
    counts = Counts(order, context)
    counts.files[0].starts.append(np.zeros(1))
    with context.progress(f"counting {order}-grams", len(stream)) as advance:
        chunks = _chunks(stream, ragged.offsets_of(frequencies), shard_size)
        for size, levels in thread_map(counter.count, chunks, context.threads):
            for n, (ids, found, starts, histogram) in enumerate(levels):
                files = counts.files[n]
                files.starts.append(starts + files.tokens.size)
                files.tokens.append(ids)
                files.counts.append(found)
                counts.counts_of_counts[n] += histogram
            advance(size)
    for files in counts.files:
        files.starts.append(np.array([files.tokens.size]))
    return counts


def _shard_size(stream: Array, frequencies: Array, order: int, context: Context) -> int:
    """How many positions to collect in one scan of the stream, within the memory budget."""
    largest = max(int(frequencies.max()), _CHUNK)
    fixed = _PROCESS + 2 * stream.nbytes + largest * (32 + 4 * order)
    if context.memory < fixed:
        raise InputError(f"counting these n-grams needs --memory {(fixed >> 20) + 1}M or more")
    return max((context.memory - fixed) // 16, largest)


def _chunks(stream: Array, bounds: Array, shard_size: int) -> Iterator[tuple[int, Array, Array]]:
    """A first token id, the positions of it and the next few ids, and their offsets by id."""
    for low, high in ragged.row_ranges(bounds, shard_size):
        offsets = bounds[low : high + 1] - bounds[low]
        positions = np.empty(offsets[-1], np.int32)
        kernels.collect(stream, low, offsets[:-1].astype(np.int32), positions)
        for first, last in ragged.row_ranges(offsets, _CHUNK):
            chunk, groups = ragged.slice_rows(positions, offsets, first, last)
            yield low + first, chunk, groups.astype(np.int32)


class _ChunkCounter:
    def __init__(self, stream: Array, vocabulary_size: int, order: int, continuation: bool) -> None:
        self.stream = stream
        self.vocabulary_size = vocabulary_size
        self.order = order
        self.continuation = continuation
        self.local = threading.local()

    def count(self, chunk: tuple[int, Array, Array]) -> tuple[int, list[tuple[Array, ...]]]:
        """For each order: last tokens, counts, where each context's n-grams start, histogram."""
        first, positions, groups = chunk
        size = len(positions)
        seen = getattr(self.local, "seen", None)
        if seen is None:
            seen = self.local.seen = np.zeros(self.vocabulary_size, np.bool_)
        stream = self.stream
        if self.order > 2 and size * (self.order + 1) <= _LOCAL:  # one miss, not one a level
            windows = np.empty((size, self.order + 1), np.int32)
            kernels.gather(stream, positions, windows)
            stream = windows.ravel()
        keys, spare = np.empty((2, size), np.int64)
        ids = np.arange(first, first + len(groups) - 1, dtype=np.int32)
        starts = np.empty(0, np.int32)
        bits = self.vocabulary_size.bit_length()
        levels: list[tuple[Array, ...]] = []
        for depth in range(self.order):
            if depth:
                starts, parents, bounds = np.empty(len(ids), np.int32), ids, groups
                ids, groups = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
                state = parents, bounds, positions, keys, spare
                nodes = kernels.extend(stream, depth, bits, *state, ids, groups, starts)
                ids, groups = ids[:nodes], groups[: nodes + 1]
            counts = np.diff(groups)
            if self.continuation and depth < self.order - 1:
                kernels.count_predecessors(stream, positions, groups, seen, keys, counts)
            if not depth and first == START:
                counts[START] = 0  # it is never predicted
            histogram = np.array([np.count_nonzero(counts == c) for c in range(5)] + [0])
            histogram[5] = len(counts) - histogram.sum()
            levels.append((ids, counts, starts, histogram))
        return size, levels
