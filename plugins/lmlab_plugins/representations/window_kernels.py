"""From a run of tokens to word2vec's contexts: subsampling, and a window of random width."""

import numpy as np

from lmlab import Array, kernel

_HALF = np.uint64(32)
_LOW = np.uint64(0xFFFFFFFF)


@kernel
def _random(seed: np.uint64, index: int) -> np.uint64:
    """Number `index` of the SplitMix64 stream (Steele et al. 2014)."""
    x = seed + np.uint64(index) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def windows(
    ids: Array, lines: Array, keep: Array, window: int, seed: np.uint64, words: Array, spans: Array
) -> int:
    """Keep each token with probability `keep[id]` ÷ 2³², as the next of `words`. Give it a span
    of 1 to `window` kept words on either side, within its line. Returns how many are kept."""
    size = 0
    for line in range(len(lines) - 1):
        first = size
        for i in range(lines[line], lines[line + 1]):
            token, bits = ids[np.uint64(i)], _random(seed, i)
            words[np.uint64(size)] = token
            spans[np.uint64(size), 0] = 1 + np.int64((bits & _LOW) * np.uint64(window) >> _HALF)
            size += np.int64(bits >> _HALF) < keep[np.uint64(token)]
        for i in range(first, size):
            reach = spans[np.uint64(i), 0]
            spans[np.uint64(i), 0] = max(i - reach, first)
            spans[np.uint64(i), 1] = min(i + reach + 1, size)
    return size


@kernel
def contexts(words: Array, spans: Array, window: int, around: Array, offsets: Array) -> None:
    """Write the words of each span without its centre. `words` and `around` have `window` slots
    to spare: copying a whole window and keeping a part avoids a branch that can't be predicted."""
    size = offsets[0] = 0
    for centre in range(len(spans)):
        for start, stop in (spans[centre, 0], centre), (centre + 1, spans[centre, 1]):
            for i in range(window):
                around[np.uint64(size + i)] = words[np.uint64(start + i)]
            size += stop - start
        offsets[centre + 1] = size
