"""An n-gram model as a sorted trie, and the one recursion that every smoothing shares:

    P(x | c) = weight(c, x) + backoff(c) · P(x | c without its first token)

It ends in the uniform distribution, and skips contexts that were never seen.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import release, unchanged
from lmlab.arrays.kernels import Array, thread_map
from lmlab.arrays.stored import Stored
from lmlab.data.tokens import START, Contexts, Tokens
from lmlab.trie import lookup_kernels as kernels

MAX_ORDER = 64
UNLISTED = -1.0
"""Under `back-off`, the weight of an n-gram that is only the context of longer ones."""

_BLOCK = 1 << 15
_LIGHT_USE = 32  # stored n-grams for each token scored
_TYPES = ("u1", "u2", "i4"), ("f4",), ("i4", "i8"), ("f4",)  # of a level's arrays
_RULES = {
    "interpolate": kernels.INTERPOLATE,
    "top-order": kernels.TOP_ORDER,
    "back-off": kernels.BACK_OFF,
}


@dataclass(frozen=True, eq=False)
class Level(Stored):
    """The n-grams of one order, sorted. Their contexts are the n-grams of the level above.

    The arrays may be mapped files, and must not be changed in place.
    """

    tokens: Array  # uint8, uint16 or int32, by n-gram: its last token
    weights: Array  # float32, by n-gram
    starts: Array  # int32 or int64, by context, and one more: its first n-gram
    backoffs: Array  # float32, by context

    def save(self, folder: Path) -> None:
        super().save(folder)
        self.release()  # copying has read every page

    def release(self) -> None:
        release(self.tokens, self.weights, self.starts, self.backoffs)

    def children(self, contexts: Array, ids: Array) -> Array:
        """The n-gram that extends each context by each id; negative where there is none."""
        nodes = np.empty(len(ids), self.starts.dtype)
        kernels.descend(self.tokens, self.starts, contexts, ids, nodes)
        return nodes

    def range_sums(self, contexts: Array, ranks: Array, lows: Array, highs: Array) -> Array:
        """The weights of each context's n-grams whose last id has a rank in `low:high`."""
        distinct, which = np.unique(contexts, return_inverse=True)
        ids, offsets = ragged.take_rows(self.tokens, self.starts, distinct)
        weights, _ = ragged.take_rows(self.weights, self.starts, distinct)
        keys = ragged.row_of(offsets) << 32 | ranks[ids]
        order = np.argsort(keys)
        keys, running = keys[order], np.append(0, weights[order].cumsum(dtype=np.float64))
        first, stop = (np.searchsorted(keys, which << 32 | bounds) for bounds in (lows, highs))
        return running[stop] - running[first]


@dataclass(frozen=True, eq=False)
class Trie(Stored):
    levels: list[Level]
    """The first has one context, and one n-gram for every id."""
    shares: list[float]
    """By order, the share that its own estimate gets; the shorter context gets the rest."""
    rule: Literal["interpolate", "top-order", "back-off"] = "interpolate"
    """`top-order` backs off straight to the uniform distribution. `back-off` takes a listed
    n-gram's weight as its whole probability, as ARPA files do."""

    def __post_init__(self) -> None:
        contexts = 1
        for level in self.levels:
            arrays = level.tokens, level.weights, level.starts, level.backoffs
            size = len(level.tokens)
            shapes = [(size,), (size,), (contexts + 1,), (contexts,)]
            types = zip(arrays, _TYPES, strict=True)
            if [a.shape for a in arrays] != shapes or any(a.dtype not in t for a, t in types):
                raise ValueError("the arrays of the n-gram trie don't fit together")
            contexts = size

    @property
    def order(self) -> int:
        return len(self.levels)

    @property
    def vocabulary_size(self) -> int:
        return len(self.levels[0].tokens)

    @property
    def uniform(self) -> float:
        return 1 / (self.vocabulary_size - 1)  # the start is never predicted

    def linked(self) -> "Trie":
        """A loaded trie whose saved copy will share its files."""
        for level in self.levels:
            for array in vars(level).values():
                unchanged(array)
        return self

    def ngrams(self, order: int, start: int, stop: int) -> tuple[Array, Array]:
        """(order, n-grams): the ids of a range of one order's n-grams; and each one's context."""
        ids, nodes = np.empty((order, stop - start), np.int32), np.arange(start, stop)
        contexts = []
        for n in reversed(range(order)):
            level = self.levels[n]
            ids[n] = level.tokens[nodes]
            ends = np.array([nodes[0], nodes[-1]], level.starts.dtype)
            low, high = np.searchsorted(level.starts, ends, "right") - 1
            bounds = np.clip(level.starts[low : high + 2], ends[0], ends[1] + 1)
            nodes = np.repeat(np.arange(low, high + 1), np.diff(bounds))[nodes - ends[0]]
            contexts.append(nodes)
        return ids, contexts[0]

    def walk(self, stream: Array) -> Iterator[tuple[Level, Array, Array]]:
        """For each level: the context of, and the n-gram that ends at, each place in `stream`."""
        if len(stream) and not 0 <= stream.min() <= stream.max() < self.vocabulary_size:
            raise ValueError("a token id is outside the model's vocabulary")
        nodes = stream
        yield self.levels[0], np.zeros_like(stream), nodes
        for level in self.levels[1:]:
            contexts = np.empty_like(nodes)
            contexts[:1], contexts[1:] = kernels.OUTSIDE, nodes[:-1]
            nodes = level.children(contexts, stream)
            yield level, contexts, nodes

    def score(self, tokens: Tokens, threads: int = 1) -> Array:
        """The natural log-probability of each token and each line's end."""
        stream = tokens.marked()
        firsts = range(0, len(stream), _BLOCK)
        threads = threads if len(firsts) > 1 else 1
        blocks = [self._score_block(stream, first) for first in firsts]
        if self._is_lightly_used(len(stream)):
            for level in self.levels:
                list(thread_map(next, blocks, threads))
                level.release()
        scores = thread_map(lambda steps: list(steps)[-1], blocks, threads)
        return np.concatenate([np.empty(0), *scores])

    def _score_block(self, stream: Array, first: int) -> Iterator[Array]:
        """Pauses after each level. The last thing that it yields is the block's scores."""
        history = min(first, self.order - 1)
        block = stream[first - history : first + _BLOCK]
        probabilities = np.full(len(block), self.uniform)
        for depth, (_, contexts, nodes) in enumerate(self.walk(block)):
            yield self.lengthen(depth, contexts, nodes, probabilities)
        with np.errstate(divide="ignore"):
            scores = np.log(probabilities[history:][block[history:] != START])
        yield scores

    def _is_lightly_used(self, tokens: int) -> bool:
        """Most large models score one held-out text and no more, for which it is enough to have one
        level in memory at a time. A model that goes on being used keeps its pages."""
        if tokens < _BLOCK:
            return False
        scored = vars(self)["_scored"] = vars(self).get("_scored", 0) + tokens
        return scored * _LIGHT_USE < sum(len(level.tokens) for level in self.levels)

    def lengthen(self, depth: int, contexts: Array, nodes: Array, shorter: Array) -> Array:
        """One step of the recursion, in place: from the probabilities under the shorter contexts
        to those of the n-grams `nodes`, under `contexts` of `depth` tokens."""
        level, rule = self.levels[depth], (self.shares[depth], _RULES[self.rule], self.uniform)
        kernels.combine(level.weights, level.backoffs, *rule, contexts, nodes, shorter)
        return shorter

    def lengthen_mass(
        self, depth: int, contexts: Array, sums: Array, shorter: Array, uniform: Array
    ) -> Array:
        """The same for sets of ids, from the `sums` of their weights and their mass under the
        `uniform` distribution. Every context was seen. Not for `back-off`."""
        share, backoffs = self.shares[depth], self.levels[depth].backoffs[contexts]
        shorter = uniform if self.rule == "top-order" else shorter
        return share * sums + (1 - share + share * backoffs.astype(np.float64)) * shorter

    def next_probabilities(self, contexts: Contexts) -> Array:
        """The recursion unrolled: each order's weights, times the back-offs of the longer ones."""
        terms, scale = [], np.ones(len(contexts))
        floor = np.zeros(len(contexts))  # what reaches the uniform distribution early
        by_order = list(zip(self.shares, self._context_nodes(contexts), strict=True))
        for share, (level, nodes) in reversed(by_order):
            seen = nodes >= 0
            terms.append((level, nodes, share * scale))
            scale[seen] *= 1 - share + share * level.backoffs[nodes[seen]].astype(np.float64)
            if self.rule == "top-order":
                inside = nodes != kernels.OUTSIDE
                floor[inside] += scale[inside]
                scale[inside] = 0
        (unigrams, _, first), *longer = reversed(terms)
        probabilities = first[:, None] * unigrams.weights
        probabilities += (scale + floor)[:, None] * self.uniform
        for level, nodes, factors in longer:
            (rows,) = np.nonzero(nodes >= 0)
            ids, offsets = ragged.take_rows(level.tokens, level.starts, nodes[rows])
            weights, _ = ragged.take_rows(level.weights, level.starts, nodes[rows])
            listed = weights != UNLISTED
            rows, ids = np.repeat(rows, np.diff(offsets))[listed], ids[listed]
            shorter = 0 if self.rule == "back-off" else probabilities[rows, ids]
            probabilities[rows, ids] = shorter + factors[rows] * weights[listed]
        probabilities[:, START] = 0
        return probabilities

    def mass(self, contexts: Contexts, members: Array) -> Array:
        """The probability that the next id is in the mask `members`. Not for `back-off`."""
        uniform = self.uniform * np.count_nonzero(members[START + 1 :])
        masses = np.full(len(contexts), uniform)
        for share, (level, nodes) in zip(self.shares, self._context_nodes(contexts), strict=True):
            distinct, inverse = np.unique(nodes[nodes >= 0], return_inverse=True)
            ids, offsets = ragged.take_rows(level.tokens, level.starts, distinct)
            weights, _ = ragged.take_rows(level.weights, level.starts, distinct)
            sums = ragged.row_sums(weights * members[ids], offsets).astype(np.float32)
            which = np.full_like(nodes, kernels.UNSEEN)
            which[nodes >= 0] = inverse
            rule = share, _RULES[self.rule], uniform
            kernels.combine(sums, level.backoffs, *rule, nodes, which, masses)
        return masses

    def _context_nodes(self, contexts: Contexts) -> Iterator[tuple[Level, Array]]:
        # A last column stands for the token to come: any id but the start will do.
        windows = np.pad(contexts.last(self.order - 1), [(0, 0), (0, 1)], constant_values=1)
        for level, nodes, _ in self.walk(windows.ravel()):
            yield level, nodes[self.order - 1 :: self.order].copy()
