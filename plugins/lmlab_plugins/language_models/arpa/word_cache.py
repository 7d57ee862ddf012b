"""A fast way to the ids of short words, which are nearly all the words of a file.

A slot is 16 bytes: a word of up to 12, filled up with spaces, and its id. Each word has only one
slot that it can be in, so a look-up is one read of memory and has no branch. Words that are too
long, or that lost their slot to another, are simply not found.
"""

import numpy as np

from lmlab import Array, Strings, kernel
from lmlab.arrays import prefetch

u64 = np.uint64
WIDTH = 12
SPACES = u64(0x2020202020202020)  # no word holds a space
LOW_HALF = u64(0xFFFFFFFF)
# By a word's length: the bits that it takes of its first 8 bytes, and of the next 4.
MASKS = np.array([divmod((1 << 8 * n) - 1, 1 << 64)[::-1] for n in range(WIDTH + 1)], u64)

_MOST_BITS = 20  # a larger table would be slower, since less of it stays in the cache
_BATCH = 256  # look-ups whose cache misses overlap


class WordCache:
    def __init__(self, words: Strings, ids: Array, probabilities: Array) -> None:
        """Of two words with the same slot, the more probable gets it."""
        self._bits = min(len(words).bit_length() + 2, _MOST_BITS)
        self._slots = np.full((1 << self._bits, 2), SPACES)
        ranking = np.argsort(probabilities)[-len(self._slots) :]
        ranking = ranking[words.lengths[ranking] <= WIDTH]
        keys = np.empty((len(ranking), 3), u64)
        starts, stops = words.offsets[ranking], words.offsets[ranking + 1]
        _keys(np.pad(words.data, (0, WIDTH)), starts, stops, self._bits, self._slots, keys)
        keys[:, 1] |= ids[ranking].astype(u64) << u64(32)
        self._slots[keys[:, 2]] = keys[:, :2]

    def find(self, data: Array, starts: Array, stops: Array) -> Array:
        """The id of each word `data[start:stop]`, or -1."""
        ids = np.full(len(starts), -1, np.int32)
        if len(data) >= WIDTH:
            _find(data, starts, stops, self._bits, self._slots, ids)
        return ids


@kernel
def _keys(data: Array, starts: Array, stops: Array, bits: int, slots: Array, keys: Array) -> None:
    """For each word: its first 8 bytes, its next 4, and its slot, which is prefetched."""
    for i in range(len(starts)):
        start, length = u64(min(starts[i], len(data) - WIDTH)), stops[i] - starts[i]
        head, tail = u64(0), u64(0)
        for j in range(8):  # the compiler makes one read of each of these loops
            head |= u64(data[start + u64(j)]) << u64(8 * j)
        for j in range(4):
            tail |= u64(data[start + u64(8 + j)]) << u64(8 * j)
        size = u64(min(length, WIDTH))
        head = (head ^ SPACES) & MASKS[size, 0] ^ SPACES
        tail = ((tail ^ SPACES) & MASKS[size, 1] ^ SPACES) & LOW_HALF
        mixed = head * u64(0x9E3779B97F4A7C15) ^ tail
        slot = (mixed ^ mixed >> u64(32)) * u64(0xD6E8FEB86659FD93) >> u64(64 - bits)
        prefetch(slots, u64(2) * slot)
        unfit = (length > WIDTH) | (starts[i] > len(data) - WIDTH)
        keys[i, 0], keys[i, 1], keys[i, 2] = head, tail | u64(unfit) << u64(32), slot


@kernel
def _find(data: Array, starts: Array, stops: Array, bits: int, slots: Array, ids: Array) -> None:
    keys = np.empty((_BATCH, 3), u64)
    for first in range(0, len(starts), _BATCH):
        stop = min(first + _BATCH, len(starts))
        _keys(data, starts[first:stop], stops[first:stop], bits, slots, keys)
        for i in range(stop - first):
            head, rest = slots[keys[i, 2], 0], slots[keys[i, 2], 1]
            found = (head == keys[i, 0]) & (rest & LOW_HALF == keys[i, 1])
            ids[u64(first + i)] = np.int32(rest >> u64(32)) if found else -1
