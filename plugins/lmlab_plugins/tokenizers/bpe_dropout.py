"""BPE dropout (Provilkov et al. 2020): at each step, each possible merge is skipped by chance.

The library has its own, but it takes no seed.
"""

import numpy as np

from lmlab import RESERVED, Array, Strings, Text, Tokens, Vocabulary, kernel, ragged
from lmlab_plugins.tokenizers import library
from lmlab_plugins.tokenizers.library import Definition
from lmlab_plugins.tokenizers.subwords import Subwords


class _Symbols(Subwords):
    """The tokens before any merge, with the id negated where a pre-token begins."""

    def encode_chunks(self, chunks: Strings) -> Tokens:
        return self._encode_lines(chunks)

    def _encode_lines(self, lines: Strings) -> Tokens:
        tokens = super()._encode_lines(lines)
        begins = np.diff(self._encoder.chunks(lines), prepend=-1) != 0
        begins[tokens.offsets[:-1][tokens.lengths > 0]] = True
        return Tokens(np.where(begins, -tokens.ids, tokens.ids), tokens.offsets)


class Dropout:
    def __init__(self, vocabulary: Vocabulary, definition: library.Definition) -> None:
        model = definition["model"]
        unmerged: Definition = {**definition, "model": {**model, "merges": []}}
        self._symbols = _Symbols(vocabulary, unmerged)
        ids = [[model["vocab"][name] for name in (a, b, a + b)] for a, b in model["merges"]]
        left, right, self._merged = (np.array(ids, np.int64).reshape(-1, 3) + RESERVED).T.copy()
        self._ranks = np.argsort(left << 32 | right)
        self._pairs = (left << 32 | right)[self._ranks]

    def encode(self, text: Text, rate: float, rng: np.random.Generator) -> Tokens:
        symbols = self._symbols.encode(text)
        bounds = np.append(np.flatnonzero(symbols.ids < 0), len(symbols.ids))
        ids, ranks = np.abs(symbols.ids), np.empty(np.diff(bounds).max(initial=0), np.int64)
        _merge(ids, bounds, self._pairs, self._ranks, self._merged, rate, rng, ranks)
        kept = ids > 0
        return Tokens(ids[kept], ragged.offsets_of(kept)[symbols.offsets])


@kernel
def _rank(left: int, right: int, pairs: Array, ranks: Array) -> int:
    pair = np.int64(left) << 32 | right
    at = np.searchsorted(pairs, pair)
    return ranks[at] if at < len(pairs) and pairs[at] == pair else len(pairs)


@kernel
def _merge(
    ids: Array,
    bounds: Array,
    pairs: Array,
    ranks: Array,
    merged: Array,
    rate: float,
    rng: np.random.Generator,
    next_rank: Array,
) -> None:
    """Merge within each pre-token, in place, and leave zeros behind its tokens."""
    for chunk in range(len(bounds) - 1):
        word = ids[bounds[chunk] : bounds[chunk + 1]]
        size = len(word)
        for i in range(size - 1):
            next_rank[i] = _rank(word[i], word[i + 1], pairs, ranks)
        while True:
            best, at = len(pairs), -1
            for i in range(size - 1):
                if next_rank[i] < best and rng.random() >= rate:
                    best, at = next_rank[i], i
            if at < 0:
                break
            word[at] = merged[best]
            size -= 1
            for i in range(at + 1, size):
                word[i], next_rank[i] = word[i + 1], next_rank[i + 1]
            word[size] = 0
            for i in range(max(at - 1, 0), min(at + 1, size - 1)):
                next_rank[i] = _rank(word[i], word[i + 1], pairs, ranks)
