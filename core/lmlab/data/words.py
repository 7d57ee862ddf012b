"""Finding the words of lines and documents, a bounded portion of text at a time."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, kernel
from lmlab.arrays.strings import Strings

_PORTION = 1 << 22  # bytes
_WORD_END = re.compile(rb"\S\s")


class Portion(NamedTuple):
    rows: slice
    lines: Strings
    """Those rows, of which the first and the last may be incomplete."""
    continues: bool
    """Whether its first row began in the portion before."""


def portions(lines: Strings) -> Iterator[Portion]:
    """Runs of rows of a few megabytes. A longer row is divided where a word ends."""
    for start, stop in ragged.row_ranges(lines.offsets, _PORTION):
        first, last_row, end = map(int, lines.offsets[[start, stop - 1, stop]])
        while True:
            cut = end
            if end - first > 2 * _PORTION:
                cut = word_end(lines.data, max(first + _PORTION, last_row), end)
            offsets = np.clip(lines.offsets[start : stop + 1], first, cut) - first
            part = Strings(lines.data[first:cut], offsets)
            yield Portion(slice(start, stop), part, bool(first > lines.offsets[start]))
            if cut == end:
                break
            start, first = stop - 1, cut


def word_end(data: Array, start: int, stop: int) -> int:
    """The first place after `start` where white space follows a word; `stop` if there is none."""
    found = _WORD_END.search(data[start:stop].data)
    return start + found.start() + 1 if found else stop


def find_words(lines: Strings) -> tuple[Array, Array, Array]:
    """The start and stop of each word in `lines.data`, and the words' offsets by line.
    Inside a document, a line break is a word of its own."""
    most = (len(lines.data) + len(lines)) // 2 + np.count_nonzero(lines.data == 10) + 1
    starts, stops = np.empty(most, np.int64), np.empty(most, np.int64)
    offsets = np.zeros(len(lines) + 1, np.int64)
    _find_words(lines.data, lines.offsets, starts, stops, offsets)
    return starts[: offsets[-1]], stops[: offsets[-1]], offsets


def find_chunks(portion: Portion) -> tuple[Strings, Array]:
    """Each line with a space put before it, cut into chunks; and their offsets by line.

    A chunk is a word with the space before it, if it has one, or a run of other white space.
    """
    lines, spaced = portion.lines, portion.lines.lengths > 0
    spaced[0] &= not portion.continues
    data = np.insert(lines.data, lines.offsets[:-1][spaced], 32)
    bounds, offsets = np.empty(len(data) + 1, np.int64), np.zeros(len(lines) + 1, np.int64)
    _find_chunks(data, lines.offsets + ragged.offsets_of(spaced), bounds, offsets)
    bounds[offsets[-1]] = len(data)
    return Strings(data, bounds[: offsets[-1] + 1]), offsets


@kernel
def _is_letter(byte: int) -> bool:
    return (byte != 32) & ((byte < 9) | (byte > 13))


@kernel
def _find_words(data: Array, lines: Array, starts: Array, stops: Array, offsets: Array) -> None:
    # With few branches: every byte writes the next free slot, and only a word's edge keeps it.
    begun = ended = 0
    for line in range(len(lines) - 1):
        inside = False
        for i in range(lines[line], lines[line + 1]):
            byte = data[np.uint64(i)]
            letter = _is_letter(byte)
            starts[np.uint64(begun)] = i
            stops[np.uint64(ended)] = i
            begun += letter > inside
            ended += letter < inside
            inside = letter
            if byte == 10:
                stops[np.uint64(ended)] = i + 1
                begun = ended = ended + 1
        stops[ended] = lines[line + 1]
        ended = begun
        offsets[line + 1] = ended


@kernel
def _find_chunks(data: Array, lines: Array, starts: Array, offsets: Array) -> None:
    found = 0
    for line in range(len(lines) - 1):
        first, last = lines[line], lines[line + 1] - 1
        was_letter = was_in_word = False
        for i in range(first, last + 1):
            byte = data[np.uint64(i)]
            letter = _is_letter(byte)
            in_word = letter | ((byte == 32) & _is_letter(data[np.uint64(min(i + 1, last))]))
            starts[np.uint64(found)] = i
            found += (i == first) | (in_word != was_in_word) | (was_letter > letter)
            was_letter, was_in_word = letter, in_word
        offsets[line + 1] = found
