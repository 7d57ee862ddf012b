"""Numbering distinct byte strings, with a hash table that never makes a Python object."""

from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array, kernel, prefetch
from lmlab.arrays.strings import Strings

_STEP = 1 << 16  # strings per kernel call, and so the room that must be free before it
_AHEAD = 12  # how many lookups early a slot is prefetched


class Interner:
    """Gives each new string the next id, from 0."""

    def __init__(self) -> None:
        self._size = 0
        self._slots = np.zeros(16, np.uint64)  # 32 bits of hash, then id + 1; 0 is empty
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
            hashes = hash_spans(data, begin, end)
            table = self._slots, self._data, self._offsets, self._size
            size = _intern(data, begin, end, hashes, *table, add, ids[part])
            self._size = size
        return ids

    def _reserve(self, strings: int, size: int) -> None:
        self._data = _with_room(self._data, int(self._offsets[self._size]) + size)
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


@kernel
def _intern(
    data: Array,
    starts: Array,
    stops: Array,
    hashes: Array,
    slots: Array,
    known: Array,
    offsets: Array,
    size: int,
    add: bool,
    ids: Array,
) -> int:
    mask, half, one = np.uint64(len(slots) - 1), np.uint64(32), np.uint64(1)
    for i in range(len(starts)):
        prefetch(slots, (hashes[min(i + _AHEAD, len(starts) - 1)] >> half) & mask)
        start, length = starts[i], stops[i] - starts[i]
        tag = hashes[i] >> half
        slot = tag & mask
        found = -1
        while found < 0 and slots[slot]:
            if slots[slot] >> half == tag:
                candidate: Any = np.int64(slots[slot] & np.uint64(0xFFFFFFFF)) - 1
                begin = offsets[np.uint64(candidate)]
                if offsets[np.uint64(candidate + 1)] - begin == length:
                    j = 0
                    while j < length and known[np.uint64(begin + j)] == data[np.uint64(start + j)]:
                        j += 1
                    if j == length:
                        found = candidate
            slot = (slot + one) & mask
        if found < 0 and add:
            for j in range(length):
                known[offsets[size] + j] = data[start + j]
            offsets[size + 1] = offsets[size] + length
            found = size
            size += 1
            slots[slot] = tag << half | np.uint64(size)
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
