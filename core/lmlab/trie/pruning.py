"""Dropping the n-grams that smoothing has marked with a negative weight, a block at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import ArrayFile
from lmlab.arrays.kernels import Array
from lmlab.trie.model import Level

BLOCK = 1 << 18


def blocks(read: Callable[[int, int], Array], contexts: int) -> Iterator[tuple[int, Array]]:
    """Runs of contexts, with about `BLOCK` n-grams at most: the first context of each, and the
    `starts` of them all and of the next. `read` gives a range of those."""
    for first in range(0, contexts, BLOCK):
        starts = read(first, min(first + BLOCK, contexts) + 1)
        for low, high in ragged.row_ranges(starts - starts[0], BLOCK):
            yield first + low, starts[low : high + 1]


def without_pruned(level: Level, above: Level, folder: Path) -> Level:
    """An n-gram occurs no more often than its context, so a dropped context leaves no orphans."""
    tokens, starts = ArrayFile(folder, level.tokens.dtype), ArrayFile(folder, np.int32)
    weights, backoffs = ArrayFile(folder, np.float32), ArrayFile(folder, np.float32)
    for first, bounds in blocks(lambda start, stop: level.starts[start:stop], len(level.backoffs)):
        contexts, ngrams = slice(first, first + len(bounds) - 1), slice(bounds[0], bounds[-1])
        kept, kept_contexts = level.weights[ngrams] >= 0, above.weights[contexts] >= 0
        starts.append_growing(
            tokens.size + ragged.offsets_of(kept)[bounds[:-1][kept_contexts] - bounds[0]]
        )
        tokens.append(level.tokens[ngrams][kept])
        weights.append(level.weights[ngrams][kept])
        backoffs.append(level.backoffs[contexts][kept_contexts])
        level.release()
        above.release()
    starts.append_growing(np.array([tokens.size]))
    return Level(tokens.finish(), weights.finish(), starts.finish(), backoffs.finish())
