"""The matches of the known `patterns`, found by a kernel in place of a regular expression.

Each function returns where the pre-token ends that begins at `at`, in a line that ends at `stop`.
"""

import numpy as np

from lmlab.arrays.kernels import Array, inlined_kernel, lean_kernel
from lmlab.arrays.strings import Strings
from lmlab.subwords import patterns
from lmlab.subwords.characters import (
    BLANK,
    DIGIT,
    JOINER,
    LATER_BYTE,
    LETTER,
    MARK,
    SPACE,
    flags_of,
)

_WORDS, _SPACES, _GPT2, _GPT4, _DIGITS = range(5)
_ANY = 1 << 60
SCANNERS = {  # each with the most digits in a pre-token
    patterns.WORDS: (_WORDS, 64),
    patterns.SPACES: (_SPACES, _ANY),
    patterns.GPT2: (_GPT2, _ANY),
    patterns.GPT4: (_GPT4, 3),
    patterns.GPT4_WHOLE_NUMBERS: (_GPT4, _ANY),
    patterns.GPT4_SINGLE_DIGITS: (_GPT4, 1),
    patterns.SINGLE_DIGITS: (_DIGITS, 1),
    patterns.DIGITS_IN_THREES: (_DIGITS, 3),
}
_S, _T, _M, _D, _R, _V, _E, _L = b"stmdrvel"


def starts(pattern: str, lines: Strings) -> Array:
    """Where in `lines.data` the pre-tokens start."""
    begins = np.zeros(len(lines.data), np.bool_)
    _scan(*SCANNERS[pattern], lines.data, flags_of(lines.data), lines.offsets, begins)
    return np.flatnonzero(begins)


@inlined_kernel
def _run(flags: Array, at: int, stop: int, tested: int, wanted: bool, most: int) -> int:
    """Up to `most` characters that have one of the `tested` flags, or if not `wanted` have none."""
    while at < stop and (flags[np.uint64(at)] & tested != 0) == wanted:
        most -= flags[np.uint64(at)] < LATER_BYTE
        if most < 0:
            break
        at += 1
    return at


@inlined_kernel
def _marked_run(flags: Array, at: int, stop: int, base: int, marks: int) -> int:
    """Up to 64 base characters, each with up to 30 marks."""
    bases = marked = 0
    while at < stop:
        found = flags[np.uint64(at)]
        if found < LATER_BYTE:
            bases, marked = (bases + 1, 0) if found & base else (bases, marked + 1)
            if not found & (base | marks) or bases > 64 or marked > 30:
                break
        at += 1
    return at


@inlined_kernel
def _begins_word(data: Array, flags: Array, at: int, stop: int, white: int) -> bool:
    """Whether a space is here, and no white space after it."""
    return data[np.uint64(at)] == 32 and at + 1 < stop and not flags[np.uint64(at + 1)] & white


@inlined_kernel
def _words(data: Array, flags: Array, at: int, stop: int, by_class: bool) -> int:
    first = at + _begins_word(data, flags, at, stop, BLANK)
    found = flags[np.uint64(first)]
    if found & BLANK:
        end, last = at + 1, min(at + 64, stop) if by_class else stop
        while end < last and flags[end] & BLANK and not _begins_word(data, flags, end, stop, BLANK):
            end += 1
        return end
    if not by_class:
        return _run(flags, first, stop, BLANK, False, _ANY)
    if found & (LETTER | DIGIT):
        marks = MARK | JOINER if found & LETTER else MARK
        return _marked_run(flags, first, stop, found & (LETTER | DIGIT), marks)
    return _run(flags, first, stop, BLANK | LETTER | DIGIT, False, 64)


@lean_kernel
def _contraction(data: Array, at: int, stop: int, any_case: bool) -> int:
    """After an apostrophe: the end of s, t, m, d, re, ve or ll, or 0."""
    one, two = data[at] if at < stop else 0, data[at + 1] if at + 1 < stop else 0
    if any_case:
        if one == 0xC5 and two == 0xBF:  # the long s
            return at + 2
        one, two = one | 32, two | 32
    if one in (_S, _T, _M, _D):
        return at + 1
    return at + 2 if (one in (_R, _V) and two == _E) or one == two == _L else 0


@lean_kernel
def _white_space(data: Array, flags: Array, at: int, stop: int, to_line_break: bool) -> int:
    """A run, which leaves its last character to what follows; or one up to its last line break."""
    end = _run(flags, at, stop, SPACE, True, _ANY)
    for last in range(end - 1 if to_line_break else at - 1, at - 1, -1):
        if data[last] == 10 or data[last] == 13:
            return last + 1
    last = end - 1
    while flags[last] >= LATER_BYTE and last > at:
        last -= 1
    return last if at < last and end < stop else end


@lean_kernel
def _gpt(data: Array, flags: Array, at: int, stop: int, digits: int, is_4: bool) -> int:
    end = _contraction(data, at + 1, stop, is_4) if data[at] == 39 else 0
    if end:
        return end
    first = at + _begins_word(data, flags, at, stop, SPACE)
    if is_4 and not flags[at] & (LETTER | DIGIT) and data[at] != 10 and data[at] != 13:
        second = _run(flags, at, stop, 0, False, 1)
        if second < stop and flags[second] & LETTER:  # a word may begin with any one sign
            first = second
        elif flags[first] & DIGIT:
            first = at
    found = flags[first]
    if found & (LETTER | DIGIT):
        most = _ANY if found & LETTER else digits
        return _run(flags, first, stop, found & (LETTER | DIGIT), True, most)
    if found & SPACE:
        return _white_space(data, flags, at, stop, is_4)
    end = _run(flags, first, stop, SPACE | LETTER | DIGIT, False, _ANY)
    while is_4 and end < stop and (data[end] == 10 or data[end] == 13):
        end += 1
    return end


@lean_kernel
def _digits(flags: Array, at: int, stop: int, group: int, begins: Array) -> int:
    """A run of digits, whose groups are marked from the right; or a run of anything else."""
    is_number, counted = flags[at] & DIGIT != 0, 0
    end = _run(flags, at, stop, DIGIT, is_number, _ANY)
    for digit in range(end - 1 if is_number else at, at, -1):
        if flags[digit] < LATER_BYTE:
            counted += 1
            begins[digit] = counted % group == 0
    return end


@lean_kernel
def _scan(kind: int, digits: int, data: Array, flags: Array, lines: Array, begins: Array) -> None:
    for line in range(len(lines) - 1):
        at, stop = lines[line], lines[line + 1]
        while at < stop:
            begins[np.uint64(at)] = True
            if kind == _DIGITS:
                end = _digits(flags, at, stop, digits, begins)
            elif kind in (_GPT2, _GPT4):
                end = _gpt(data, flags, at, stop, digits, kind == _GPT4)
            else:
                end = _words(data, flags, at, stop, kind == _WORDS)
            at = max(end, at + 1)  # bytes that aren't UTF-8 must not stop the scan
