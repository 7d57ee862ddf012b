"""fastText (Bojanowski et al. 2017): a token is made of itself and its character n-grams.

    v(token) = mean of z(g) over the token itself and the set of n-grams g of "<token>"

So a token that train lacks still has a vector. N-grams are hashed into buckets, and only the
buckets that train's tokens use get a row.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from lmlab import RESERVED, Array, Context, Strings, TrainingData, ragged
from lmlab.arrays import hash_spans
from lmlab_plugins.representations.examples import Ragged
from lmlab_plugins.representations.negative_sampling import NegativeSampling, TokenVectors

_LONGEST = 100  # characters of a token that give n-grams
_BATCH = 1 << 18  # bytes of tokens, or n-grams, that are worked on at once


def ngram_buckets(pieces: Strings, shortest: int, longest: int, buckets: int) -> Ragged:
    """The distinct buckets of each piece's n-grams. A character is a UTF-8 sequence."""
    # Marks that no UTF-8 text holds, for "<" and ">".
    edges = np.repeat(pieces.offsets, 2)[1:-1]
    data = np.insert(pieces.data, edges, np.tile(np.array([0xFE, 0xFF], np.uint8), len(pieces)))
    bounds = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    offsets = np.searchsorted(bounds, pieces.offsets + 2 * np.arange(len(pieces) + 1))
    owner = ragged.row_of(offsets)
    room = np.minimum(offsets[1:], offsets[:-1] + _LONGEST)[owner] - np.arange(len(owner))
    keys = []
    for n in range(shortest, longest + 1):
        at = np.flatnonzero(room >= n)
        hashes = hash_spans(data, bounds[at], bounds[at + n]) % np.uint64(buckets)
        keys.append(owner[at] * buckets + hashes.astype(np.int64))
    pairs = np.sort(np.concatenate(keys))
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    offsets = np.searchsorted(pairs, np.arange(len(pieces) + 1) * buckets)
    return (pairs % buckets).astype(np.int32), offsets


def _batched_buckets(pieces: Strings, shape: list[int]) -> Ragged:
    ranges = list(ragged.row_ranges(pieces.offsets, _BATCH)) or [(0, 0)]
    parts = [ngram_buckets(pieces.slice(*rows), *shape) for rows in ranges]
    lengths = np.concatenate([np.diff(offsets) for _, offsets in parts])
    return np.concatenate([values for values, _ in parts]), ragged.offsets_of(lengths)


def _means(table: Array, rows: Array, offsets: Array) -> Array:
    from scipy import sparse

    means = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    for start, stop in ragged.row_ranges(offsets, _BATCH):
        columns, bounds = ragged.slice_rows(rows, offsets, start, stop)
        sizes = np.diff(bounds)
        shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
        means[start:stop] = (
            sparse.csr_array((shares, columns, bounds), (len(sizes), len(table))) @ table
        )
    return means


@dataclass(frozen=True, eq=False)
class SubwordVectors(TokenVectors):
    shape: list[int]
    """The shortest and longest n-gram, and the number of buckets."""
    used: Array
    """The buckets that have a row in `ngram_vectors`, ascending."""
    ngram_vectors: Array

    def unknown_vectors(self, pieces: Strings) -> Array:
        buckets, offsets = _batched_buckets(pieces, self.shape)
        rows = np.searchsorted(self.used, buckets)
        seen = np.append(self.used, -1)[rows] == buckets
        return _means(self.ngram_vectors, rows[seen], ragged.offsets_of(seen)[offsets])


class Fasttext(NegativeSampling):
    """Token vectors built from character n-grams, so that unseen words get vectors too."""

    objective: Literal["skipgram", "cbow"] = Field("skipgram", description="What predicts what.")
    min_n: int = Field(3, ge=1, le=20, description="The shortest n-gram, in characters.")
    max_n: int = Field(6, ge=1, le=20, description="The longest n-gram, in characters.")
    buckets: int = Field(2_000_000, ge=1, le=100_000_000, description="Hash buckets for n-grams.")

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min_n > self.max_n:
            raise ValueError(f"min_n={self.min_n} must not be above max_n={self.max_n}")
        return self

    def fit(self, data: TrainingData, context: Context) -> SubwordVectors:
        size, shape = len(data.vocabulary), [self.min_n, self.max_n, self.buckets]
        present = data.train.counts(size) > 0
        present[:RESERVED] = False
        buckets, offsets = _batched_buckets(data.vocabulary.pieces.take(present), shape)
        numbers = np.zeros(self.buckets, np.int32)
        numbers[buckets] = 1
        used = np.flatnonzero(numbers)
        numbers[used] = np.arange(len(used))
        # The tokens' own rows come first in the table, then those of the buckets.
        rows = np.insert(size + numbers[buckets], offsets[:-1], np.flatnonzero(present))
        lengths = np.zeros(size, np.int64)
        lengths[present] = np.diff(offsets) + 1
        bags = rows, ragged.offsets_of(lengths)
        table, facts = self.learn(data, context, skipgram=self.objective == "skipgram", rows=bags)
        table = table.copy()
        fitted = SubwordVectors(_means(table, *bags), facts, shape, used, table[size:])
        absent = RESERVED + np.flatnonzero(~present[RESERVED:])
        fitted.vectors[absent] = fitted.unknown_vectors(data.vocabulary.pieces.take(absent))
        return fitted
