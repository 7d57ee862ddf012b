"""A heap, and a hash table keyed by pairs of numbers, for the kernels of this package."""

from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array, inlined_kernel, lean_kernel


@inlined_kernel
def pair_key(left: int, right: int) -> Any:
    return np.int64(left) << 32 | np.int64(right)


@inlined_kernel
def spread(key: int) -> Any:
    """A hash whose low bits depend on all of the key's."""
    mixed = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    return mixed >> np.uint64(32)


def pair_table(pairs: int) -> Array:
    """Rows of (key, value), with room for so many pairs. The value of an absent pair is -1."""
    return np.full((1 << (2 * pairs).bit_length(), 2), -1, np.int64)


@inlined_kernel
def row_for(table: Array, left: int, right: int) -> Any:
    """The row of a `pair_table` that has this pair, or would have it."""
    key, mask = pair_key(left, right), np.uint64(len(table) - 1)
    row = spread(key) & mask
    while table[row, 0] != key and table[row, 0] >= 0:
        row = (row + np.uint64(1)) & mask
    return row


# A heap is rows of (priority, key). Row 0 has the highest priority, and of those the lowest key.


@inlined_kernel
def _precedes(priority: int, key: int, other_priority: int, other_key: int) -> bool:
    return (priority > other_priority) | ((priority == other_priority) & (key < other_key))


@lean_kernel
def heap_push(heap: Array, size: int, priority: int, key: int) -> int:
    """Returns the new size."""
    at, parent = size, (size - 1) >> 1
    while at and _precedes(priority, key, heap[parent, 0], heap[parent, 1]):
        heap[at, 0], heap[at, 1] = heap[parent, 0], heap[parent, 1]
        at, parent = parent, (parent - 1) >> 1
    heap[at, 0], heap[at, 1] = priority, key
    return size + 1


@lean_kernel
def heap_pop(heap: Array, size: int) -> int:
    """Drop row 0, and return the new size."""
    size -= 1
    priority, key, at, child = heap[size, 0], heap[size, 1], 0, 1
    while child < size:
        child += _precedes(heap[child + 1, 0], heap[child + 1, 1], heap[child, 0], heap[child, 1])
        if not _precedes(heap[child, 0], heap[child, 1], priority, key):
            break
        heap[at, 0], heap[at, 1] = heap[child, 0], heap[child, 1]
        at, child = child, 2 * child + 1
    heap[at, 0], heap[at, 1] = priority, key
    return size
