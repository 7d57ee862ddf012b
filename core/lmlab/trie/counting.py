"""Counting n-grams into a sorted trie on disk.

All n-grams that begin with one token lie side by side at every level, and neither their counts
nor their smoothed weights depend on any others. So the positions of a few first tokens at a time
are sorted by their second token, then by their third and so on, on any thread, and appended to
the files. Only the token stream and some of its positions are ever in memory; where even that is
too much, `shards` goes through the disk.

A model of order n is the lower levels of any higher order's, with plain counts in level n. So
one count serves many orders, and a search over orders goes on from the positions as it left them.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from lmlab.arrays.arrayfile import ArrayFile, index_type, narrowest
from lmlab.arrays.kernels import thread_map
from lmlab.base.context import Context
from lmlab.data.tokens import END, START, Tokens
from lmlab.trie.chunks import Chunk, ChunkFile, first_chunks, shard_size
from lmlab.trie.model import MAX_ORDER
from lmlab.trie.pieces import Piece, Plan
from lmlab.trie.shards import count_in_shards
from lmlab.trie.smoothing import CountedLevel, Counts

_WORTH_SPREADING = 1 << 22  # tokens; fewer are counted before a worker has started
_ORDERS_A_PASS = 4  # of a search that goes through the disk


def count(
    tokens: Tokens,
    vocabulary_size: int,
    order: int,
    context: Context,
    continuation: bool = False,
    prune: int = 0,
) -> Counts:
    """Count all n-grams up to `order`, each line between one start and one end mark.

    With `continuation`, an n-gram below the top order counts the distinct tokens that precede
    it, unless it begins a line. Those above order 1 that occur at most `prune` times are dropped
    after smoothing, and their probability goes to the shorter context.
    """
    return count_orders(tokens, vocabulary_size, [order], context, continuation, prune)[order]


def count_orders(
    tokens: Tokens,
    vocabulary_size: int,
    orders: Collection[int],
    context: Context,
    continuation: bool = False,
    prune: int = 0,
) -> dict[int, Counts]:
    """What `count` gives for each of these orders, in one pass. They share their lower levels."""
    return _Counter(tokens, vocabulary_size, context, continuation, prune).at_once(sorted(orders))


def count_rising(
    tokens: Tokens,
    vocabulary_size: int,
    context: Context,
    continuation: bool = False,
    prune: int = 0,
) -> Iterator[Counts]:
    """What `count` gives for the orders 1, 2, 3 and on, each counted when it is asked for."""
    counter = _Counter(tokens, vocabulary_size, context, continuation, prune)
    if shard := shard_size(counter.frequencies, 1, context):
        yield from counter.rising(shard)
        return
    for first in range(1, MAX_ORDER + 1, _ORDERS_A_PASS):
        orders = range(first, first + _ORDERS_A_PASS)
        yield from count_orders(
            tokens, vocabulary_size, orders, context, continuation, prune
        ).values()


class _Counter:
    def __init__(
        self, tokens: Tokens, vocabulary_size: int, context: Context, continuation: bool, prune: int
    ) -> None:
        self.tokens, self.context, self.prune = tokens, context, prune
        self.frequencies = tokens.counts(vocabulary_size)
        self.frequencies[[START, END]] += len(tokens)
        self.dtype = narrowest(vocabulary_size - 1)
        self.lower_kind = "continuation" if continuation else "plain"
        self.levels: list[dict[str, CountedLevel]] = []

    def at_once(self, orders: list[int]) -> dict[int, Counts]:
        top, context = orders[-1], self.context
        kinds = [{self.lower_kind} if order < top else set() for order in range(1, top + 1)]
        plan = self._plan(
            [some | {"plain"} if n in orders else some for n, some in enumerate(kinds, 1)]
        )
        if self.frequencies.sum() < _WORTH_SPREADING:
            context = replace(context, spread=None)
        if not context.spread and (shard := shard_size(self.frequencies, top, context)):
            stream = self.tokens.marked(self.dtype)

            def work(chunk: Chunk) -> tuple[list[Piece], int]:
                return plan.count_copies(chunk, stream), len(chunk.positions)

            chunks = first_chunks(stream, self.frequencies, shard)
            self._write(plan, thread_map(work, chunks, context.threads))
        else:
            self._write(plan, count_in_shards(self.tokens, self.frequencies, plan, context))
        return {order: self._counts(order) for order in orders}

    def rising(self, shard: int) -> Iterator[Counts]:
        stream = self.tokens.marked(self.dtype)
        chunks = first_chunks(stream, self.frequencies, shard)

        def deepen(plan: Plan, kept: ChunkFile) -> Iterator[tuple[list[Piece], int]]:
            work = partial(plan.count, stream=stream)
            for pieces, chunk in thread_map(work, chunks, self.context.threads):
                kept.append(chunk)
                yield pieces, len(chunk.positions)

        for order in range(1, MAX_ORDER + 1):
            plan, kept = self._plan([{"plain", self.lower_kind}]), ChunkFile(self.context)
            self._write(plan, deepen(plan, kept))
            chunks = kept.read_once()
            yield self._counts(order)

    def _plan(self, kinds: list[set[str]]) -> Plan:
        return Plan(len(self.frequencies), len(self.levels), kinds, self.prune)

    def _write(self, plan: Plan, counted: Iterable[tuple[list[Piece], int]]) -> None:
        """Add the plan's levels. All kinds of count in one level share its n-grams."""
        scratch = self.context.scratch
        files = [(ArrayFile(scratch, self.dtype), ArrayFile(scratch, np.int32)) for _ in plan.kinds]
        if not self.levels:
            files[0][1].append(np.zeros(1))
        for (tokens, starts), kinds in zip(files, plan.kinds, strict=True):
            self.levels.append({kind: CountedLevel(tokens, starts, self.context) for kind in kinds})
        new = list(zip(files, self.levels[plan.done :], strict=True))
        with self.context.progress(
            f"counting {plan.order}-grams", self.frequencies.sum()
        ) as advance:
            for pieces, positions in counted:
                for ((tokens, starts), level), piece in zip(new, pieces, strict=True):
                    dtype = index_type(tokens.size + len(piece["ids"]))
                    starts.append_growing(np.add(piece["starts"], tokens.size, dtype=dtype))
                    tokens.append(piece["ids"])
                    for kind, counts in level.items():
                        counts.add(piece[kind], piece[f"{kind} histogram"])
                advance(positions)
        for tokens, starts in files:
            starts.append_growing(np.array([tokens.size]))

    def _counts(self, order: int) -> Counts:
        lower = [level[self.lower_kind] for level in self.levels[: order - 1]]
        return Counts([*lower, self.levels[order - 1]["plain"]], pruned=self.prune > 0)
