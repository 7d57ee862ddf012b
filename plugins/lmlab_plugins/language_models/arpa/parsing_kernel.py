"""The loops of `parsing`, over lines of `number word… [number]`.

The fields are found first, without a branch, so that no misprediction waits at each word's end.
"""

import numpy as np

from lmlab import Array, kernel

u64 = np.uint64  # an unsigned index spares numba's test for a negative one
LINE_FEED, PLUS, MINUS, POINT, ZERO, NINE, E, F, I, N = b"\n+-.09efin"  # noqa: E741
LOWER = 32  # the bit that makes a letter lower case
# As in KenLM, a form feed or a vertical tab is part of a word.
SEPARATES = np.isin(np.arange(256), list(b" \t\n")).astype(np.uint8)


@kernel
def find_separators(data: Array, separators: Array) -> int:
    """Write the place of each, and return their number."""
    count = 0
    for at in range(len(data)):
        separators[u64(count)] = at
        count += SEPARATES[data[u64(at)]]
    return count


@kernel
def scan(
    data: Array,
    separators: Array,
    lines: Array,
    fields: Array,
    numbers: Array,
    starts: Array,
    stops: Array,
) -> int:
    """For each line that isn't blank: its index, its number of fields, 10 to the power of its
    numbers (NaN for none), and its words' spans. `data` ends with a line feed."""
    at, line, count, field, order = 0, 0, 0, 0, starts.shape[1]
    for index in range(len(separators)):
        stop = int(separators[index])
        if at < stop and 0 < field <= order:
            starts[u64(count), u64(field - 1)], stops[u64(count), u64(field - 1)] = at, stop
            field += 1
        elif at < stop:
            byte = data[u64(at)]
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
            power = np.exp(sign * value / scale * np.log(10.0)) if valid and at == stop else np.nan
            numbers[u64(count), u64(min(field, 1))] = power
            field += 1
        if data[u64(stop)] == LINE_FEED:
            lines[u64(count)], fields[u64(count)] = line, field
            line, count, field = line + 1, count + (field > 0), 0
        at = stop + 1
    return count
