"""Which characters are letters, digits and so on.

The answers come from the library's own regular expressions, since Python's tables may be of another
version of Unicode. It is asked about a block of characters when the text first has one of them.
"""

import sys
from typing import Any

import numpy as np

from lmlab.arrays.kernels import Array, lean_kernel
from lmlab.subwords import library

LETTER, DIGIT, MARK, JOINER, SPACE, BLANK, LATER_BYTE = 1, 2, 4, 8, 16, 32, 64
"""Flags. `SPACE` is any white space, and `BLANK` that of ASCII, at which words end."""
_CLASSES = {
    LETTER: r"\p{L}",
    DIGIT: r"\p{N}",
    MARK: r"\p{M}",
    JOINER: r"\x{200C}\x{200D}",
    SPACE: r"\s",
    BLANK: r" \t\n\x0B\f\r",
}
_BLOCK = 256
_UNSEEN = 255
_flags = np.full(sys.maxunicode + 1, _UNSEEN, np.uint8)  # by code point


def flags_of(data: Array) -> Array:
    """For each byte of UTF-8, the flags of its character."""
    flags, unseen = np.empty(len(data), np.uint8), np.zeros(len(_flags) // _BLOCK, np.bool_)
    _look_up(data, _flags, flags, unseen)
    if unseen.any():
        _learn((np.flatnonzero(unseen)[:, None] * _BLOCK + np.arange(_BLOCK)).ravel())
        _look_up(data, _flags, flags, unseen)
    return flags


def _learn(points: Array) -> None:
    characters = points.astype("<u4").tobytes().decode("utf-32-le", "ignore")
    found = np.zeros(len(_flags), np.uint8)
    for flag, members in _CLASSES.items():
        kept = library.without(f"[^{members}]+", characters)
        found[np.frombuffer(kept.encode("utf-32-le"), "<u4")] |= flag
    _flags[points] = found[points]


@lean_kernel
def _look_up(data: Array, by_point: Array, flags: Array, unseen: Array) -> None:
    at = 0
    while at < len(data):
        point: Any = np.int64(data[np.uint64(at)])
        stop = at + 1
        if point >= 0xC0:
            stop = min(at + 2 + (point >= 0xE0) + (point >= 0xF0), len(data))
            point &= 0x7F >> (stop - at)
            for later in range(at + 1, stop):
                point = point << 6 | data[np.uint64(later)] & 0x3F
            point = min(point, len(by_point) - 1)
        flags[np.uint64(at)] = found = by_point[np.uint64(point)]
        if found == _UNSEEN:
            unseen[point // _BLOCK] = True
        for later in range(at + 1, stop):
            flags[np.uint64(later)] = found | LATER_BYTE
        at = stop
