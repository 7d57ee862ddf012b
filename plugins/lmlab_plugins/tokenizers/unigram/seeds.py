"""The pieces that unigram training starts from: all characters, and the repeated substrings.

A substring that always has the same character before it, or after it, is left out: the longer one
serves wherever it does.
"""

import numpy as np

from lmlab import Array, Lexicon, Strings, kernel, ragged

_EDGE = 0  # the symbol before and after each pre-token; character i is the symbol i + 1


class Seeds:
    """The pre-tokens lie side by side, with an edge between them. A place is an index into that.
    Seed i occurs at the places `order[firsts[i]:lasts[i]]`."""

    def __init__(self, pre_tokens: Lexicon, max_length: int, most: int) -> None:
        types = pre_tokens.types
        starts = np.flatnonzero(types.character_starts())
        offsets = np.searchsorted(starts, types.offsets)
        points = np.frombuffer(types.data.tobytes().decode().encode("utf-32-le"), "<u4")
        numbers = np.cumsum(np.bincount(points, minlength=1) > 0, dtype=np.int32)
        symbols = np.insert(numbers[points], offsets, _EDGE)
        self.characters = int(numbers[-1])
        self.edges = offsets + np.arange(len(offsets))
        """The place before each pre-token, and after the last."""
        self.weights = pre_tokens.counts.astype(np.float64)
        self.order = np.flatnonzero(symbols).astype(np.int32)
        by_place = np.repeat(self.weights, np.diff(self.edges))
        found = _repeats(symbols, by_place, self.order, self.characters + 1, max_length)
        rank = np.where(found[:, 2] == 1, np.iinfo(np.int64).max, found[:, 2] * found[:, 3])
        found = found[np.argsort(-rank, kind="stable")[: self.characters + most]]
        self.firsts, self.lasts, self.lengths, self.counts = found.T.copy()

        places = self.order[self.firsts]
        first = places - np.searchsorted(self.edges, places)  # without the edges before it
        bounds = np.append(starts, len(types.data))
        sizes = bounds[first + self.lengths] - bounds[first]
        self.texts = Strings(*ragged.take_spans(types.data, bounds[first], sizes))


@kernel
def _repeats(symbols: Array, weights: Array, order: Array, alphabet: int, longest: int) -> Array:
    """Rows of (first, last, length, count). Sorts `order` by the text at each place, one character
    deeper at a time, so that the places of each substring are a range of it."""
    found, size = np.empty((1024, 4), np.int64), 0
    sizes, counts = np.zeros(alphabet, np.int32), np.zeros(alphabet)
    present, following, copy = np.empty(alphabet + 1, np.int32), np.empty_like(order), order.copy()
    waiting = [(0, len(order), 0, 0.0)]
    while waiting:
        first, last, length, count = waiting.pop()
        kinds, varies_before = 0, length in (1, longest)
        for i in range(first, last):
            place = np.uint64(order[i])
            before = symbols[place - np.uint64(1)]
            varies_before |= (before == _EDGE) | (before != symbols[order[first] - 1])
            following[i] = symbol = symbols[place + np.uint64(length)]
            present[kinds] = symbol
            kinds += sizes[symbol] == 0
            sizes[symbol] += 1
            counts[symbol] += weights[place]
        varies_after = length in (1, longest) or kinds > 1 or present[0] == _EDGE
        if length and varies_before and varies_after:
            if size == len(found):
                found = np.concatenate((found, np.empty_like(found)))
            found[size, 0], found[size, 1], found[size, 2], found[size, 3] = (
                first,
                last,
                length,
                count,
            )
            size += 1
        start = first
        for symbol in present[:kinds]:
            stop = start + sizes[symbol]
            if symbol != _EDGE and length < longest and (counts[symbol] > 1 or not length):
                waiting.append((start, stop, length + 1, counts[symbol]))
            sizes[symbol], start = start, stop
        if kinds > 1:
            for i in range(first, last):
                copy[sizes[following[i]]] = order[i]
                sizes[following[i]] += 1
            for i in range(first, last):
                order[i] = copy[i]
        for symbol in present[:kinds]:
            sizes[symbol] = counts[symbol] = 0
    return found[:size]
