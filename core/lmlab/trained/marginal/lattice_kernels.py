"""Finding the pieces that match a text, by narrowing a range of the sorted vocabulary."""

import numpy as np

from lmlab.arrays.kernels import Array, kernel
from lmlab.arrays.strings import Strings
from lmlab.trained.piece_edges import WHITE_SPACE

KEYS = np.argsort(sorted(range(256), key=lambda byte: byte not in WHITE_SPACE)).astype(np.uint8)
"""Each byte's place in an order that puts white space first."""
WHITE, SPACE, NO_BYTE = len(WHITE_SPACE), int(KEYS[32]), -1
PLAIN, CLOSES_WORD = 1, 2  # the kinds of cut

_STEP = 1 << 16  # positions in one call


def match(text: Array, cuts: Array, pieces: Strings) -> tuple[Array, Array]:
    """(3, matches): the start, rank and stop of each piece that stands in the text.
    (4, ranges): a start, a cut after it, and the ranks of the pieces that match up to the cut and
    go on beyond it."""
    matches, ranges = [], []
    for first in range(0, len(text), _STEP):
        room, needed = (0, 0), (6 * _STEP, _STEP)
        while needed[0] > room[0] or needed[1] > room[1]:
            room = needed
            found = np.empty((room[0], 3), np.int64), np.empty((room[1], 4), np.int64)
            stop = min(first + _STEP, len(text))
            needed = _match(text, cuts, first, stop, pieces.data, pieces.offsets, *found)
        matches.append(found[0][: needed[0]].copy())
        ranges.append(found[1][: needed[1]].copy())
    return np.concatenate(matches).T, np.concatenate(ranges).T


@kernel
def _first_from(data: Array, offsets: Array, low: int, high: int, depth: int, key: int) -> int:
    """The first piece of the range whose byte at `depth` is at least `key`."""
    while low < high:
        middle = (low + high) >> 1
        if data[offsets[middle] + depth] < key:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _match(
    text: Array,
    cuts: Array,
    first: int,
    stop: int,
    data: Array,
    offsets: Array,
    matches: Array,
    ranges: Array,
) -> tuple[int, int]:
    """Gives how many of each there are, and writes those that fit."""
    matched = crossing = 0
    for start in range(first, stop):
        low, high, depth = 1, len(offsets) - 2, 0  # without the end and unknown
        while low < high and text[start + depth] != NO_BYTE:
            key = np.int64(text[start + depth])
            low = _first_from(data, offsets, low, high, depth, key)
            high = _first_from(data, offsets, low, high, depth, key + 1)
            depth += 1
            while low < high and offsets[low + 1] - offsets[low] == depth:
                if matched < len(matches):
                    matches[matched] = start, low, start + depth
                matched, low = matched + 1, low + 1
            kind = cuts[start + depth]
            if kind:
                last = _first_from(data, offsets, low, high, depth, 256 if kind == PLAIN else WHITE)
                if low < last and crossing < len(ranges):
                    ranges[crossing] = start, start + depth, low, last
                crossing += low < last
    return matched, crossing
