"""Counting a text that is too long for the memory, or on other machines, in two rounds of shards.

A window is the tokens from a position on, with the one before it. In the first round, each shard of
the text writes its distinct windows and their counts to disk, grouped by their first token. In the
second, each range of first tokens reads its windows from all those files, and is counted as a
chunk. A shard depends only on files, so it can run anywhere, and run again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import ArrayFile, index_type, narrowest
from lmlab.arrays.kernels import Array, thread_map
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.data.tokens import END, Tokens
from lmlab.trie import counting_kernels as kernels
from lmlab.trie.chunks import PROCESS, Chunk, bytes_for_chunk
from lmlab.trie.pieces import Piece, Plan
from lmlab.trie.windows import DistinctWindows, WindowFile

_TEXT_SHARDS, _TEXT_SHARD = 64, range(1 << 18, 1 << 25)  # how many are wanted; tokens in one
_RANGES, _RANGE = 512, range(1 << 16, 1 << 21)
_STEP = 1 << 16  # windows looked up at once
_MOST_WINDOWS = 1 << 22  # in one file; a larger hash table is slower


def count_in_shards(
    tokens: Tokens, frequencies: Array, plan: Plan, context: Context
) -> Iterator[tuple[list[Piece], int]]:
    """For each range of first tokens in order: its pieces, and how many positions it had."""
    bounds = ragged.offsets_of(frequencies)
    ranges = list(ragged.row_ranges(bounds, _size(bounds[-1], _RANGES, _RANGE)))
    threads = 1 if context.spread else context.threads
    job = _Job(
        plan,
        np.array([*(low for low, _ in ranges), len(frequencies)]),
        context.scratch,
        context.memory,
        threads,
    )
    shards = tokens.batches(job.within_memory(_size(bounds[-1], _TEXT_SHARDS, _TEXT_SHARD)))
    streams = (shard.marked(job.dtype) for shard in shards)
    if context.spread:
        found = context.spread([partial(job.write_stored, job.store(stream)) for stream in streams])
    else:
        with context.progress("collecting n-grams", None):
            found = list(thread_map(job.write, streams, threads))
    files = [file for some in found for file in some]
    parts = [[file.part(index) for file in files] for index in range(len(ranges))]
    counted: Iterator[list[Piece]]
    if context.spread:
        stored = context.spread([partial(job.count_and_store, *one) for one in enumerate(parts)])
        counted = map(_load, stored)
    else:
        counted = thread_map(lambda one: job.count(*one), enumerate(parts), threads)
    for pieces, (low, high) in zip(counted, ranges, strict=True):
        yield pieces, int(bounds[high] - bounds[low])
    for file in files:
        file.windows.path.unlink()
        file.counts.path.unlink()


def _size(tokens: int, wanted: int, allowed: range) -> int:
    return min(max(int(tokens) // wanted, allowed.start), allowed.stop)


@dataclass(frozen=True)
class _Job:
    plan: Plan
    firsts: Array
    """The first token of each range, and then the size of the vocabulary."""
    folder: Path
    memory: int
    threads: int

    @property
    def dtype(self) -> type:
        return narrowest(self.plan.vocabulary_size - 1)

    @property
    def width(self) -> int:
        return self.plan.order + 1

    def within_memory(self, tokens: int) -> int:
        """The size of a shard. A few of them wait for each thread."""
        self._require(_STEP)
        return min(tokens, self._room // 64)

    def store(self, stream: Array) -> ArrayFile:
        file = ArrayFile(self.folder, stream.dtype)
        file.append(stream)
        return file

    def write_stored(self, stream: ArrayFile) -> list[WindowFile]:
        return self.write(stream.read(0, stream.size))

    def write(self, stream: Array) -> list[WindowFile]:
        """The first round."""
        size, stream = len(stream), np.pad(stream, (1, self.plan.order), constant_values=END)
        files, distinct = [], DistinctWindows(self.dtype, self.width)
        most = min(self._room // self._bytes_a_window // 2, _MOST_WINDOWS)
        for start in range(0, size, _STEP):
            distinct.add(stream, np.arange(start, min(start + _STEP, size)), 1)
            if len(distinct) >= most or start + _STEP >= size:
                windows, counts = distinct.arrays()
                ranges = np.repeat(
                    np.arange(len(self.firsts) - 1, dtype=np.int32), np.diff(self.firsts)
                )
                order, offsets = _grouped(ranges[windows[1 :: self.width]], 0, len(self.firsts) - 1)
                windows = windows.reshape(-1, self.width).take(order, axis=0).ravel()
                counts = counts[order].astype(index_type(size))
                files.append(WindowFile(self.store(windows), self.store(counts), offsets))
                distinct = DistinctWindows(self.dtype, self.width)
        return files

    def count(self, index: int, parts: list[WindowFile]) -> list[Piece]:
        """The second round."""
        read = (part.read(self.width) for part in parts)
        if sum(int(np.ptp(part.offsets)) for part in parts) <= min(
            _RANGE.stop, self._room // self._bytes_a_window
        ):
            windows, counts = map(np.concatenate, zip(*read, strict=True))
        else:  # a frequent first token, many of whose windows are in several files
            distinct = DistinctWindows(self.dtype, self.width)
            for windows, counts in read:
                distinct.add(
                    windows, np.arange(0, len(windows), self.width), counts.astype(np.int64)
                )
                self._require(len(distinct))
            windows, counts = distinct.arrays()
        low, high = map(int, self.firsts[index : index + 2])
        order, groups = _grouped(windows[1 :: self.width].astype(np.int32), low, high)
        positions = order.astype(index_type(len(windows))) * self.width + 1
        chunk = Chunk(np.arange(low, high, dtype=np.int32), groups.astype(np.int32), positions)
        return self.plan.count(chunk, windows, counts)[0]

    def count_and_store(self, index: int, parts: list[WindowFile]) -> list[dict[str, ArrayFile]]:
        pieces = self.count(index, parts)
        return [{name: self.store(array) for name, array in piece.items()} for piece in pieces]

    @property
    def _room(self) -> int:
        """Bytes for one thread."""
        return (self.memory - PROCESS) // self.threads

    @property
    def _bytes_a_window(self) -> int:
        return (
            bytes_for_chunk(1, self.plan.order)
            + 3 * self.width * np.dtype(self.dtype).itemsize
            + 64
        )

    def _require(self, windows: int) -> None:
        if windows * self._bytes_a_window > self._room:
            needed = PROCESS + windows * self._bytes_a_window * self.threads
            raise InputError(f"counting these n-grams needs --memory {(needed >> 20) + 1}M or more")


def _grouped(keys: Array, low: int, high: int) -> tuple[Array, Array]:
    """The order that sorts these keys, which are from `low` to `high`; and each key's offsets."""
    offsets = ragged.offsets_of(np.bincount(keys - low, minlength=high - low))
    order = np.empty(len(keys), np.int32)
    kernels.collect(keys, low, offsets[:-1].astype(np.int32), order)
    return order, offsets


def _load(pieces: list[dict[str, ArrayFile]]) -> list[Piece]:
    loaded = [{name: file.read(0, file.size) for name, file in piece.items()} for piece in pieces]
    for piece in pieces:
        for file in piece.values():
            file.path.unlink()
    return loaded
