"""Cutting token arrays into a network's inputs, a bounded piece of the corpus at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array
from lmlab.data.tokens import END, START, Contexts, Tokens

BLOCK = 1 << 12
"""Predictions that are read from the token array in one run."""
BUFFER = 1 << 8
"""Blocks that are in memory, and shuffled together, at once."""


@dataclass(frozen=True)
class Batch:
    rows: Array
    """The contexts that this batch predicts from."""
    inputs: Array  # (batch, time) ids
    picks: Array | None = None
    """For each of `rows`, its place in the flattened inputs; None if each has an input row."""


class Reader(ABC):
    """What a network is shown of each context."""

    length: int
    """The most tokens that a prediction sees."""
    oldest_share: float = 1
    """How much of the oldest of them the network reads."""

    @abstractmethod
    def batches(
        self, contexts: Contexts, size: int, random: np.random.Generator | None = None
    ) -> Iterator[Batch]:
        """Every context once, about `size` to a batch; shuffled if `random` is given."""

    def first_token_needed(self, position: int) -> int | None:
        """See `FittedLanguageModel.first_token_needed`."""
        return None


@dataclass(frozen=True)
class Windows(Reader):
    """The last `length` tokens, padded on the left with `START`.

    The network maps (batch, length) ids to (batch, features).
    """

    length: int
    oldest_share: float = 1

    def first_token_needed(self, position: int) -> int:
        return max(position - self.length, 0)

    def batches(
        self, contexts: Contexts, size: int, random: np.random.Generator | None = None
    ) -> Iterator[Batch]:
        for rows in _pieces(_order(len(contexts), random), size):
            yield Batch(rows, contexts.select(rows).last(self.length))


@dataclass(frozen=True)
class Prefixes(Reader):
    """Lines from `START` on, batched by length and padded on the right.

    The network maps (batch, time) ids to (batch, time, features) and must not look ahead, which
    also hides the padding. A line longer than `length` is read in overlapping pieces, cut by
    position alone, so that a prediction there sees a quarter to all of `length` tokens.
    """

    length: int = 256
    stride: int | None = None
    """How far one piece begins after the last; by default three quarters of `length`."""
    training_length: int | None = None
    """Shorter pieces for training, if the network can read longer ones than it has learned from."""

    def skipped(self, positions: Any) -> Any:
        """For the predictions at these places of a line, how many places precede their piece."""
        stride = self.stride or self.length - self.length // 4
        return np.maximum((positions - self.length) // stride + 1, 0) * stride

    def first_token_needed(self, position: int) -> int:
        # A whole number of strides keeps the later pieces in place. The first one begins with
        # START, so it must lie before the piece of `position`.
        return int(self.skipped(max(self.skipped(position) - 1, 0)))

    def batches(
        self, contexts: Contexts, size: int, random: np.random.Generator | None = None
    ) -> Iterator[Batch]:
        if random and self.training_length and self.training_length < self.length:
            yield from Prefixes(self.training_length).batches(contexts, size, random)
            return
        if not len(contexts):
            return
        positions = contexts.stops - contexts.starts
        skipped = self.skipped(positions)
        columns = positions - skipped

        # Neighbouring contexts that begin at the same token share one piece.
        changes = (np.diff(contexts.starts) != 0) | (np.diff(skipped) != 0)
        offsets = np.flatnonzero(np.r_[True, changes, True])
        first, members = offsets[:-1], np.diff(offsets)
        lengths = np.maximum.reduceat(columns, first) + 1
        widths = np.minimum(_round_up(lengths), self.length)

        # Batches are runs of pieces of like width, with equal shares of the padded tokens. In
        # training there is one for each `size` predictions, whatever the lengths of the lines.
        order = _order(len(first), random)
        order = order[np.argsort(widths[order], kind="stable")]
        padded = ragged.offsets_of(widths[order])
        count = -(-(len(contexts) if random else padded[-1]) // size)
        groups = [order[a:b] for a, b in ragged.row_ranges(padded, -(-padded[-1] // count))]
        for pieces in (groups[i] for i in _order(len(groups), random)):
            width, heads = widths[pieces[-1]], first[pieces]
            # Place 0 of a line holds START, and place i its token i - 1.
            places = skipped[heads, None] + np.arange(width)
            filled = (places > 0) & (np.arange(width) < lengths[pieces, None])
            inputs = np.full(places.shape, START, np.int32)
            inputs[filled] = contexts.ids[(contexts.starts[heads, None] + places - 1)[filled]]

            bounds = ragged.offsets_of(members[pieces])
            piece = ragged.row_of(bounds)
            rows = heads[piece] + np.arange(bounds[-1]) - bounds[piece]
            yield Batch(rows, inputs, piece * width + columns[rows])


def buffers(
    tokens: Tokens, random: np.random.Generator | None = None
) -> Iterator[tuple[Contexts, Array]]:
    """Every prediction's context and target, in order or as blocks drawn at random."""
    line_starts = tokens.prediction_offsets
    for blocks in _pieces(_order(-(-tokens.predictions // BLOCK), random), BUFFER):
        numbers = (np.sort(blocks)[:, None] * BLOCK + np.arange(BLOCK)).ravel()
        numbers = numbers[numbers < tokens.predictions]
        lines = np.searchsorted(line_starts, numbers, side="right") - 1
        stops = numbers - lines
        inside = stops < tokens.offsets[lines + 1]
        targets = np.full(len(numbers), END, np.int32)
        targets[inside] = tokens.ids[stops[inside]]
        yield Contexts(tokens.ids, tokens.offsets[lines], stops), targets


def _order(count: int, random: np.random.Generator | None) -> Array:
    return random.permutation(count) if random else np.arange(count)


def _pieces(values: Array, size: int) -> Iterator[Array]:
    return (values[start : start + size] for start in range(0, len(values), size))


def _round_up(lengths: Array) -> Array:
    """To one of eight widths in each doubling, as torch compiles a kernel for each shape."""
    steps = 1 << np.maximum(np.log2(lengths).astype(np.int64) - 3, 0)
    return -(-lengths // steps) * steps
