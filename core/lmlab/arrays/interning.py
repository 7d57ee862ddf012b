"""Numbering distinct byte strings, with a hash table that never makes a Python object.

Most strings are short words. Such a string is one number, its head, and so is hashed and compared
without a loop, whose end the processor would mispredict.
"""

from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array, inlined_kernel, kernel, lean_kernel, prefetch
from lmlab.arrays.strings import Strings

_STEP = 1 << 16  # strings per kernel call, and so the room that must be free before it
_AHEAD = 12  # how many lookups early a string is prefetched; its slot, twice as many
_SHORT = 7  # bytes; the eighth of a head holds the length

u64 = np.uint64  # an unsigned index spares numba's test for a negative one


class Interner:
    """Gives each new string the next id, from 0."""

    def __init__(self) -> None:
        self._size = 0
        self._slots = np.zeros(16, np.uint64)  # 32 bits of hash, then id + 1; 0 is empty
        self._heads = np.empty(16, np.uint64)  # by id
        self._data = np.empty(16, np.uint8)
        self._offsets = np.zeros(16, np.int64)

    def __len__(self) -> int:
        return self._size

    def strings(self) -> Strings:
        """The distinct strings, by id."""
        offsets = self._offsets[: self._size + 1]
        return Strings(self._data[: offsets[-1]], offsets)

    def add(self, strings: Strings) -> Array:
        return self.spans(strings.data, strings.offsets[:-1], strings.offsets[1:], add=True)

    def find(self, strings: Strings) -> Array:
        """The id of each string, or -1."""
        return self.spans(strings.data, strings.offsets[:-1], strings.offsets[1:], add=False)

    def spans(self, data: Array, starts: Array, stops: Array, *, add: bool) -> Array:
        """The ids of the strings `data[start:stop]`."""
        ids = np.empty(len(starts), np.int32)
        for first in range(0, len(starts), _STEP):
            part = slice(first, first + _STEP)
            begin, end = starts[part], stops[part]
            if add:
                self._reserve(len(begin), int((end - begin).sum()))
            heads, tags = np.empty((2, len(begin)), np.uint64)
            _heads_and_tags(data, begin, end, heads, tags)
            table = self._slots, self._heads, self._data, self._offsets, self._size
            self._size = _intern(data, begin, end, heads, tags, *table, add, ids[part])
        return ids

    def _reserve(self, strings: int, size: int) -> None:
        self._data = _with_room(self._data, int(self._offsets[self._size]) + size)
        self._heads = _with_room(self._heads, self._size + strings)
        self._offsets = _with_room(self._offsets, self._size + strings + 1)
        if (needed := 2 * (self._size + strings)) > len(self._slots):
            slots = np.zeros(1 << needed.bit_length(), np.uint64)
            _rehash(self._slots, slots)
            self._slots = slots


def _with_room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.empty(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger


def hash_spans(data: Array, starts: Array, stops: Array) -> Array:
    """A 64-bit hash of each span. It decides a file's splits, so it must never change."""
    hashes = np.empty(len(starts), np.uint64)
    _hash(data, starts, stops, hashes)
    return hashes


def hash_strings(strings: Strings) -> Array:
    return hash_spans(strings.data, strings.offsets[:-1], strings.offsets[1:])


@kernel
def _hash(data: Array, starts: Array, stops: Array, hashes: Array) -> None:
    for i in range(len(starts)):
        value = np.uint64(0xCBF29CE484222325)  # FNV-1a, then a mix that spreads its low bits
        for j in range(starts[i], stops[i]):
            value = (value ^ np.uint64(data[np.uint64(j)])) * np.uint64(0x100000001B3)
        value = (value ^ (value >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        hashes[i] = value ^ (value >> np.uint64(29))


@inlined_kernel
def _eight_bytes(data: Array, start: int) -> Any:
    """As one number, with zeros beyond the end of `data`."""
    value = u64(0)
    if start + 8 <= len(data):
        for j in range(8):  # the compiler makes one read of this
            value |= u64(data[u64(start) + u64(j)]) << u64(8 * j)
    else:
        for j in range(len(data) - start):
            value |= u64(data[u64(start) + u64(j)]) << u64(8 * j)
    return value


@inlined_kernel
def _mixed(value: Any) -> Any:
    value *= u64(0x9E3779B97F4A7C15)
    return value ^ value >> u64(32)


@lean_kernel
def _heads_and_tags(data: Array, starts: Array, stops: Array, heads: Array, tags: Array) -> None:
    """A head is the first seven bytes and the length up to eight. A tag is a 32-bit hash."""
    for i in range(len(starts)):
        start: Any = np.int64(starts[i])
        stop: Any = np.int64(stops[i])
        first = _eight_bytes(data, start) & (u64(1) << u64(8 * min(stop - start, _SHORT))) - u64(1)
        heads[i] = first | u64(min(stop - start, _SHORT + 1)) << u64(56)
        value = _mixed(heads[i])
        for at in range(start + _SHORT, stop, 8):
            value = _mixed(value ^ _eight_bytes(data, min(at, stop - 8))) + u64(stop - at)
        tags[i] = _mixed(value) >> u64(32)


@inlined_kernel
def _have_same_rest(data: Array, start: int, known: Array, begin: int, length: int) -> bool:
    """Of two strings of one length and head. The last read overlaps the one before."""
    for at in range(_SHORT, length, 8):
        step = min(at, length - 8)
        if _eight_bytes(data, start + step) != _eight_bytes(known, begin + step):
            return False
    return True


@lean_kernel
def _intern(
    data: Array,
    starts: Array,
    stops: Array,
    heads: Array,
    tags: Array,
    slots: Array,
    known_heads: Array,
    known: Array,
    offsets: Array,
    size: int,
    add: bool,
    ids: Array,
) -> int:
    mask, half, one = u64(len(slots) - 1), u64(32), u64(1)
    for i in range(len(starts)):
        prefetch(slots, tags[u64(min(i + 2 * _AHEAD, len(starts) - 1))] & mask)
        likely = slots[tags[u64(min(i + _AHEAD, len(starts) - 1))] & mask] & u64(0xFFFFFFFF)
        prefetch(known_heads, likely - one)
        prefetch(offsets, likely)
        start, length = np.int64(starts[i]), np.int64(stops[i] - starts[i])
        slot, found = tags[i] & mask, -1
        while slots[slot]:
            other = (slots[slot] & u64(0xFFFFFFFF)) - one
            if (
                slots[slot] >> half == tags[i]
                and known_heads[other] == heads[i]
                and (
                    length <= _SHORT
                    or (
                        offsets[other + one] - offsets[other] == length
                        and _have_same_rest(data, start, known, offsets[other], length)
                    )
                )
            ):
                found = int(np.int64(other))
                break
            slot = (slot + one) & mask
        if found < 0 and add:
            for j in range(length):
                known[u64(offsets[size] + j)] = data[u64(start + j)]
            known_heads[size], offsets[size + 1] = heads[i], offsets[size] + length
            found = size
            size += 1
            slots[slot] = tags[i] << half | u64(size)
        ids[i] = found
    return size


@kernel
def _rehash(old: Array, new: Array) -> None:
    mask = np.uint64(len(new) - 1)
    for entry in old:
        if entry:
            slot = (entry >> np.uint64(32)) & mask
            while new[slot]:
                slot = (slot + np.uint64(1)) & mask
            new[slot] = entry
