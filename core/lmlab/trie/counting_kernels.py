"""The loops of `counting`. A group is the positions at which one n-gram occurs in the stream."""

import numpy as np

from lmlab.arrays.kernels import Array, kernel, prefetch
from lmlab.data.tokens import END, START

u64 = np.uint64  # an unsigned index spares numba's test for a negative one


@kernel
def collect(stream: Array, low: int, cursors: Array, positions: Array) -> None:
    """Counting sort of the positions whose token is one of the `len(cursors)` from `low` on."""
    for position in range(len(stream)):
        bucket = u64(stream[position] - low)
        if bucket < u64(len(cursors)):
            positions[u64(cursors[bucket])] = position
            cursors[bucket] += 1


@kernel
def gather(stream: Array, positions: Array, windows: Array) -> None:
    """Copy the token before each position and those from it on, and point it at the copy."""
    count, width = windows.shape
    for i in range(count):
        ahead = positions[u64(min(i + 16, count - 1))]
        prefetch(stream, ahead - 1)
        prefetch(stream, ahead + width - 2)
        for j in range(width):
            windows[i, j] = stream[u64(min(max(positions[i] + j - 1, 0), len(stream) - 1))]
        positions[i] = i * width + 1


@kernel
def extend(
    stream: Array,
    depth: int,
    bits: int,
    parents: Array,
    bounds: Array,
    positions: Array,
    keys: Array,
    spare: Array,
    ids: Array,
    groups: Array,
    starts: Array,
) -> int:
    """Split each group by the token `depth` places on, and return the number of new groups.

    `parents` and `bounds` describe the old groups, `ids` and `groups` the new ones; `starts`
    gets each old group's first new one. `positions` is reordered in place.
    """
    total, last = bounds[len(parents)], len(stream) - 1
    shift = 63 - bits  # a key is a token, and below it a position
    for i in range(total):
        prefetch(stream, positions[u64(min(i + 24, total - 1))] + depth)
        position = int(positions[i])
        keys[i] = np.int64(stream[u64(min(position + depth, last))]) << shift | position
    histogram = np.empty(2048, np.int32)
    nodes = size = 0
    for parent in range(len(parents)):
        starts[parent] = nodes
        if parents[parent] == END:
            continue
        low, high = np.int64(bounds[parent]), np.int64(bounds[parent + 1])
        if high - low > 32:
            _radix_sort(keys[low:high], spare[low:high], bits, histogram)
        else:
            for i in range(low + 1, high):
                key, j = keys[u64(i)], i
                while j > low and keys[u64(j - 1)] > key:
                    keys[u64(j)] = keys[u64(j - 1)]
                    j -= 1
                keys[u64(j)] = key
        previous = -1
        for i in range(low, high):
            token = keys[u64(i)] >> shift
            ids[u64(nodes)] = token
            groups[u64(nodes)] = size
            nodes += token != previous
            previous = token
            positions[u64(size)] = keys[u64(i)] & ((1 << shift) - 1)
            size += 1
    groups[nodes] = size
    return nodes


@kernel
def _radix_sort(keys: Array, spare: Array, bits: int, histogram: Array) -> None:
    """Stable sort by the highest `bits` bits, with narrower digits for fewer keys."""
    widest = 7 if len(keys) < 512 else 11
    passes = (bits + widest - 1) // widest
    width = (bits + passes - 1) // passes
    mask = (1 << width) - 1
    for shift in range(63 - bits, 63, width):
        for digit in range(mask + 1):
            histogram[digit] = 0
        for i in range(len(keys)):
            spare[i] = keys[i]
            histogram[u64(keys[i] >> shift & mask)] += 1
        total = 0
        for digit in range(mask + 1):
            total, histogram[digit] = total + histogram[digit], total
        for key in spare:
            bucket = u64(key >> shift & mask)
            keys[u64(histogram[bucket])] = key
            histogram[bucket] += 1


@kernel
def count_predecessors(
    stream: Array, positions: Array, groups: Array, seen: Array, tokens: Array, counts: Array
) -> None:
    """Replace counts by continuation counts. `seen` is all false before and after, and
    `tokens` is room for as many ids as there are positions."""
    for group in range(len(counts)):
        low, high = groups[group], groups[group + 1]
        if counts[group] < 2 or stream[u64(positions[u64(low)])] == START:
            continue
        distinct = 0
        for i in range(low, high):
            prefetch(stream, positions[u64(min(i + 24, len(positions) - 1))] - 1)
            before = u64(stream[u64(positions[u64(i)] - 1)])
            tokens[u64(distinct)] = before
            distinct += not seen[before]
            seen[before] = True
        for i in range(distinct):
            seen[u64(tokens[i])] = False
        counts[group] = distinct


@kernel
def smooth(
    counts: Array,
    starts: Array,
    discounts: Array,
    pseudo_count: float,
    per_type: float,
    weights: Array,
    backoffs: Array,
) -> None:
    """The formula of `Smoothing`, for a run of contexts. An n-gram with a negative count leaves
    its weight to the back-off, and gets the weight -1."""
    for context in range(len(backoffs)):
        low, high = starts[context] - starts[0], starts[context + 1] - starts[0]
        total, types, discounted = 0, 0, 0.0
        for i in range(low, high):
            count = counts[u64(i)]
            total += abs(count)
            types += count != 0
            discounted += discounts[u64(min(count, 3))] if count >= 0 else -count
        reserved = pseudo_count + per_type * types
        scale = 1 / (total + reserved) if total else 0.0
        for i in range(low, high):
            count = counts[u64(i)]
            weights[u64(i)] = (count - discounts[u64(min(count, 3))]) * scale if count >= 0 else -1
        backoffs[context] = (discounted + reserved) * scale if total else 1.0
