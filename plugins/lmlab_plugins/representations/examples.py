"""What word2vec learns from: the tokens that are kept, their contexts, and negative samples."""

import numpy as np

from lmlab import Array, Tokens
from lmlab_plugins.representations import window_kernels

Ragged = tuple[Array, Array]  # values and offsets


def keep_chances(counts: Array, threshold: float | None) -> Array:
    """How many times in 2³² each token is kept."""
    if threshold is None:  # in a small vocabulary, word2vec's 0.001 would drop most of the text
        threshold = max(1e-3, 10 / int(np.count_nonzero(counts)))
    ratio = (threshold or 1) * counts.sum() / np.maximum(counts, 1)
    return (np.minimum(np.sqrt(ratio) + ratio, 1) * (counts > 0) * 2**32).astype(np.int64)


def noise_pool(counts: Array, most: int, rng: np.random.Generator) -> Array:
    """Shuffled tokens in proportion to count^¾. A run takes up to `most` negatives from a random
    place in it, which costs nothing and lets the kernel see which rows come next."""
    size = min(64 * len(counts) + 2 * most, 1 << 24) + most
    bounds = np.cumsum(counts**0.75)
    copies = np.diff(np.rint(bounds * (size / bounds[-1])).astype(np.int64), prepend=0)
    pool = np.repeat(np.arange(len(counts), dtype=np.int32), copies)
    rng.shuffle(pool)
    return pool


def windows(
    tokens: Tokens, start: int, stop: int, keep: Array, window: int, seed: np.uint64
) -> tuple[Ragged, Ragged]:
    """The kept tokens of `ids[start:stop]`, one to a row, and the context of each."""
    first, last = np.searchsorted(tokens.offsets, [start + 1, stop])
    lines = tokens.offsets[first - 1 : last + 1].clip(start, stop)
    words, spans = np.empty(stop - start + window, np.int32), np.empty((stop - start, 2), np.int64)
    size = window_kernels.windows(tokens.ids, lines, keep, window, seed, words, spans)
    around, offsets = np.empty((2 * size + 1) * window, np.int32), np.empty(size + 1, np.int64)
    window_kernels.contexts(words, spans[:size], window, around, offsets)
    return (words[:size], np.arange(size + 1)), (around[: offsets[-1]], offsets)
