"""The loop of `parsing`: one pass over lines of `number word… [number]`."""

import numpy as np

from lmlab import Array, kernel

u64 = np.uint64  # an unsigned index spares numba's test for a negative one
LINE_FEED, PLUS, MINUS, POINT, ZERO, NINE, E, F, I, N = b"\n+-.09efin"  # noqa: E741
LOWER = 32  # the bit that makes a letter lower case


@kernel
def _separates(byte: int) -> bool:
    """As in KenLM, a form feed or a vertical tab is part of a word."""
    return byte == 32 or byte == 9 or byte == LINE_FEED or byte == 13


@kernel
def scan(
    data: Array, lines: Array, fields: Array, numbers: Array, starts: Array, stops: Array
) -> int:
    """For each line that isn't blank: its index, its number of fields, 10 to the power of its
    numbers (NaN for none), and its words' spans. `data` ends with a line feed."""
    at, line, count, field, order = 0, 0, 0, 0, starts.shape[1]
    while at < len(data):
        byte = data[u64(at)]
        if _separates(byte):
            at += 1
            if byte == LINE_FEED:
                lines[count], fields[count] = line, field
                line, count, field = line + 1, count + (field > 0), 0
            continue
        start, power = at, np.nan
        if field == 0 or field == order + 1:
            sign = -1.0 if byte == MINUS else 1.0
            at += (byte == MINUS) | (byte == PLUS)
            first, value, scale = at, 0.0, 1.0
            while ZERO <= data[u64(at)] <= NINE:
                value, at = value * 10 + (data[u64(at)] - ZERO), at + 1
            point = data[u64(at)] == POINT
            at += point
            while ZERO <= data[u64(at)] <= NINE:
                value, scale, at = value * 10 + (data[u64(at)] - ZERO), scale * 10, at + 1
            valid = at > first + point
            if data[u64(at)] | LOWER == E:
                direction, exponent = -1.0 if data[at + 1] == MINUS else 1.0, 0.0
                at += 1 + ((data[at + 1] == MINUS) | (data[at + 1] == PLUS))
                valid &= ZERO <= data[at] <= NINE
                while ZERO <= data[at] <= NINE:
                    exponent, at = exponent * 10 + (data[at] - ZERO), at + 1
                value *= 10.0 ** (direction * exponent)
            elif at == first and data[at] | LOWER == I and data[at + 1] | LOWER == N:
                valid, value = data[at + 2] | LOWER == F, np.inf
                at += 3 * valid
            start, power = at, np.exp(sign * value / scale * np.log(10.0)) if valid else np.nan
        while data[u64(at)] > 32 or not _separates(data[u64(at)]):
            at += 1
        if field == 0 or field == order + 1:
            numbers[count, min(field, 1)] = power if at == start else np.nan
        elif field <= order:
            starts[count, field - 1], stops[count, field - 1] = start, at
        field += 1
    return count
