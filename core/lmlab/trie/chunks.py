"""The positions of a token stream, grouped by the n-gram that begins there, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import ArrayFile, index_type, narrowest
from lmlab.arrays.kernels import Array
from lmlab.base.context import Context
from lmlab.trie import counting_kernels as kernels

_CHUNK = 1 << 16  # positions sorted together, few enough to stay in the cache
_SHARD = 1 << 22  # positions that are always worth a scan of the stream
_SCANS = 4  # so many shards cost hardly more time than one
PROCESS = 300 << 20
"""Bytes for the interpreter, its libraries and the buffers."""


@dataclass(frozen=True)
class Chunk:
    """The n-grams of one order that begin with a few tokens, and where each occurs."""

    ids: Array  # by n-gram: its last token
    groups: Array  # by n-gram, and one more: its first place in `positions`
    positions: Array


def bytes_for_chunk(positions: int, order: int) -> int:
    return positions * (32 + 4 * order)


def shard_size(frequencies: Array, order: int, context: Context) -> int | None:
    """How many positions to collect in one scan of the stream, within the memory budget. None if
    the stream is too long to be counted in memory."""
    largest, size = max(int(frequencies.max()), _CHUNK), int(frequencies.sum())
    stream = size * np.dtype(narrowest(len(frequencies) - 1)).itemsize
    room = context.memory - PROCESS - stream - bytes_for_chunk(largest, order)
    if room < 4 * largest or index_type(size) != np.int32:
        return None
    return max(min(room // 16, max(size // _SCANS, _SHARD)), largest)


def first_chunks(stream: Array, frequencies: Array, shard: int) -> Iterator[Chunk]:
    """Those of the unigrams. Each scan of the stream collects about `shard` positions."""
    bounds = ragged.offsets_of(frequencies)
    for low, high in ragged.row_ranges(bounds, shard):
        offsets = bounds[low : high + 1] - bounds[low]
        positions = np.empty(offsets[-1], np.int32)
        kernels.collect(stream, low, offsets[:-1].astype(np.int32), positions)
        for first, last in ragged.row_ranges(offsets, _CHUNK):
            chunk, groups = ragged.slice_rows(positions, offsets, first, last)
            ids = np.arange(low + first, low + last, dtype=np.int32)
            yield Chunk(ids, groups.astype(np.int32), chunk)


class ChunkFile:
    """Chunks that wait on disk for the next level to be counted."""

    def __init__(self, context: Context) -> None:
        self._file = ArrayFile(context.scratch, np.int32)
        self._bounds: list[Array] = []

    def append(self, chunk: Chunk) -> None:
        arrays = chunk.ids, chunk.groups, chunk.positions
        self._bounds.append(self._file.size + ragged.offsets_of(list(map(len, arrays))))
        for array in arrays:
            self._file.append(array)

    def read_once(self) -> Iterator[Chunk]:
        for bounds in self._bounds:
            values = self._file.read(int(bounds[0]), int(bounds[-1]))
            yield Chunk(*np.split(values, bounds[1:-1] - bounds[0]))
        self._file.path.unlink()
