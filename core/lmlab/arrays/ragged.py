"""Rows of different lengths, held as one flat array and `offsets`: row i is
`values[offsets[i]:offsets[i + 1]]`. Offsets are int64 and start at 0."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from lmlab.arrays.kernels import Array, kernel


def offsets_of(lengths: Array | list[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def row_sums(values: Array, offsets: Array) -> Array:
    """The float64 sum of each row; 0 for an empty one."""
    sums = np.zeros(len(offsets) - 1)
    filled = np.diff(offsets) > 0
    sums[filled] = np.add.reduceat(values, offsets[:-1][filled], dtype=np.float64)
    return sums


def row_of(offsets: Array) -> Array:
    """The row of each value."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def row_ranges(offsets: Array, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of consecutive rows that hold about `size` values each, and at least one row."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size))
    return pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1}))


def slice_rows(values: Array, offsets: Array, start: int, stop: int) -> tuple[Array, Array]:
    return values[offsets[start] : offsets[stop]], offsets[start : stop + 1] - offsets[start]


def take_spans(values: Array, starts: Array, lengths: Array) -> tuple[Array, Array]:
    """New rows, each a copy of `values[start:start + length]`."""
    starts = starts.astype(np.int64, copy=False)
    if len(starts) and min(starts.min(), lengths.min(), len(values) - (starts + lengths).max()) < 0:
        raise IndexError("a span lies outside its array")
    offsets = offsets_of(lengths)
    taken = np.empty(offsets[-1], values.dtype)
    _copy_spans(values, starts, offsets, taken)
    return taken, offsets


def take_rows(values: Array, offsets: Array, rows: Array) -> tuple[Array, Array]:
    starts = offsets[:-1][rows]
    return take_spans(values, starts, offsets[1:][rows] - starts)


def join_rows(values: Array, offsets: Array, rows: Array, groups: Array) -> tuple[Array, Array]:
    """New rows, each the rows `rows[groups[i]:groups[i + 1]]` one after another."""
    check_offsets(groups, len(rows))
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(offsets) - 1:
        raise IndexError("a row lies outside its array")
    joined_offsets = np.zeros(len(groups), np.int64)
    _measure_groups(offsets, rows, groups, joined_offsets)
    joined = np.empty(joined_offsets[-1], values.dtype)
    _copy_rows(values, offsets, rows, joined)
    return joined, joined_offsets


def check_offsets(offsets: Array, size: int) -> None:
    """Kernels trust offsets, so everything that holds them checks them when it is made."""
    if offsets.dtype != np.int64 or offsets.ndim != 1 or not len(offsets):
        raise ValueError("offsets must be a flat int64 array that starts with 0")
    if offsets[0] != 0 or offsets[-1] != size or (offsets[1:] < offsets[:-1]).any():
        raise ValueError(f"offsets must rise from 0 to {size}")


@kernel
def _measure_groups(offsets: Array, rows: Array, groups: Array, out: Array) -> None:
    size = 0
    for group in range(len(groups) - 1):
        for row in rows[groups[group] : groups[group + 1]]:
            size += offsets[np.uint64(row + 1)] - offsets[np.uint64(row)]
        out[group + 1] = size


@kernel
def _copy_rows(values: Array, offsets: Array, rows: Array, out: Array) -> None:
    size = 0
    for row in rows:
        for i in range(offsets[np.uint64(row)], offsets[np.uint64(row + 1)]):
            out[np.uint64(size)] = values[np.uint64(i)]
            size += 1


@kernel
def _copy_spans(values: Array, starts: Array, offsets: Array, out: Array) -> None:
    for row in range(len(starts)):
        shift = starts[row] - offsets[row]
        for i in range(offsets[row], offsets[row + 1]):
            out[np.uint64(i)] = values[np.uint64(i + shift)]
