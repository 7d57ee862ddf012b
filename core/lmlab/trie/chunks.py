"""The positions of a token stream, grouped by the n-gram that begins there, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import ArrayFile
from lmlab.arrays.kernels import Array
from lmlab.base.context import Context
from lmlab.base.errors import InputError
from lmlab.trie import counting_kernels as kernels

_CHUNK = 1 << 16  # positions sorted together, few enough to stay in the cache
_PROCESS = 300 << 20  # bytes for the interpreter, its libraries and the buffers


@dataclass(frozen=True)
class Chunk:
    """The n-grams of one order that begin with a few tokens, and where each occurs."""

    ids: Array  # by n-gram: its last token
    groups: Array  # by n-gram, and one more: its first place in `positions`
    positions: Array


def first_chunks(
    stream: Array, vocabulary_size: int, order: int, context: Context
) -> Iterator[Chunk]:
    """Those of the unigrams. Each scan of the stream collects as many as the memory allows."""
    frequencies = np.zeros(vocabulary_size, np.int64)
    np.add.at(frequencies, stream, 1)
    bounds = ragged.offsets_of(frequencies)
    for low, high in ragged.row_ranges(bounds, _shard_size(stream, frequencies, order, context)):
        offsets = bounds[low : high + 1] - bounds[low]
        positions = np.empty(offsets[-1], np.int32)
        kernels.collect(stream, low, offsets[:-1].astype(np.int32), positions)
        for first, last in ragged.row_ranges(offsets, _CHUNK):
            chunk, groups = ragged.slice_rows(positions, offsets, first, last)
            ids = np.arange(low + first, low + last, dtype=np.int32)
            yield Chunk(ids, groups.astype(np.int32), chunk)


def _shard_size(stream: Array, frequencies: Array, order: int, context: Context) -> int:
    """How many positions to collect in one scan of the stream, within the memory budget."""
    largest = max(int(frequencies.max()), _CHUNK)
    fixed = _PROCESS + 2 * stream.nbytes + largest * (32 + 4 * order)
    if context.memory < fixed:
        raise InputError(f"counting these n-grams needs --memory {(fixed >> 20) + 1}M or more")
    return max((context.memory - fixed) // 16, largest)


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
