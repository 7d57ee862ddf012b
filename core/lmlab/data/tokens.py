"""Token arrays: what tokenizers write and models read."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import DTypeLike

from lmlab.arrays import ragged
from lmlab.arrays.kernels import Array, kernel
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings

START, END, UNKNOWN = 0, 1, 2
"""Reserved ids. No text produces the first two, and a literal `<unk>` is an ordinary word."""
RESERVED = 3


@dataclass(frozen=True, eq=False)
class Tokens(Stored):
    """Lines of token ids, without start and end marks."""

    ids: Array  # int32
    offsets: Array  # by line
    unknown: Strings = field(default_factory=lambda: Strings.of([]))
    """The text of each `UNKNOWN` in `ids`, in order."""

    def __post_init__(self) -> None:
        if self.ids.dtype != np.int32 or self.ids.ndim != 1:
            raise ValueError("token ids must be a flat int32 array")
        ragged.check_offsets(self.offsets, len(self.ids))

    @classmethod
    def of(cls, lines: Sequence[Sequence[int]], unknown: Iterable[str | bytes] = ()) -> "Tokens":
        offsets = ragged.offsets_of([len(line) for line in lines])
        ids = np.fromiter(chain.from_iterable(lines), np.int32, offsets[-1])
        return cls(ids, offsets, Strings.of(unknown))

    @classmethod
    def concatenate(cls, parts: Sequence["Tokens"]) -> "Tokens":
        parts = [cls.of([]), *parts]
        offsets = ragged.offsets_of(np.concatenate([part.lengths for part in parts]))
        unknown = Strings.concatenate([part.unknown for part in parts])
        return cls(np.concatenate([part.ids for part in parts]), offsets, unknown)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, line: int) -> Array:
        return self.ids[self.offsets[:-1][line] : self.offsets[1:][line]]

    def __iter__(self) -> Iterator[Array]:
        return (self[line] for line in range(len(self)))

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def predictions(self) -> int:
        """A language model predicts every token and each line's end."""
        return int(self.offsets[-1]) + len(self)

    @property
    def prediction_offsets(self) -> Array:
        return self.offsets + np.arange(len(self.offsets))

    def targets(self) -> Array:
        """The id to predict at each prediction: each line's tokens, then `END`."""
        return np.insert(self.ids, self.offsets[1:], END)

    def contexts(self) -> "Contexts":
        """What precedes each prediction."""
        line = ragged.row_of(self.prediction_offsets)
        return Contexts(self.ids, self.offsets[line], np.arange(self.predictions) - line)

    def marked(self, dtype: DTypeLike = np.int32) -> Array:
        """One flat stream, with each line between `START` and `END`."""
        stream = np.empty(self.predictions + len(self), dtype)
        _mark(self.ids, self.offsets, stream)
        return stream

    def take(self, rows: Array) -> "Tokens":
        """The lines at these indices, or where this mask is true."""
        ids, offsets = ragged.take_rows(self.ids, self.offsets, rows)
        if not len(self.unknown):
            return Tokens(ids, offsets)
        which, _ = ragged.take_rows(self._unknown_index, self.unknown_offsets, rows)
        return Tokens(ids, offsets, self.unknown.take(which))

    def joined(self, rows: Array, groups: Array) -> "Tokens":
        """The lines at these indices, joined into one for each group; `groups` are offsets."""
        ids, offsets = ragged.join_rows(self.ids, self.offsets, rows, groups)
        if not len(self.unknown):
            return Tokens(ids, offsets)
        which, _ = ragged.join_rows(self._unknown_index, self.unknown_offsets, rows, groups)
        return Tokens(ids, offsets, self.unknown.take(which))

    def excerpt(self, start: int, stop: int) -> "Tokens":
        """The lines whose first `stop - start` predictions are those from `start` to `stop`. The
        first and the last may be parts of lines. Unknown tokens come without their text."""
        stop = min(stop, self.predictions)
        first, last = np.searchsorted(self.prediction_offsets, [start, stop - 1], "right") - 1
        offsets = np.clip(self.offsets[first : last + 2], start - first, stop - last)
        return Tokens(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def batches(self, size: int) -> Iterator["Tokens"]:
        """Runs of whole lines of about `size` tokens."""
        return self.runs(ragged.row_ranges(self.offsets, size))

    def runs(self, ranges: Iterable[tuple[int, int]]) -> Iterator["Tokens"]:
        """The lines of each range. The ranges begin at 0 and follow one another."""
        first = 0
        for start, stop in ranges:
            ids, offsets = ragged.slice_rows(self.ids, self.offsets, start, stop)
            last = min(first + int(np.count_nonzero(ids == UNKNOWN)), len(self.unknown))
            yield Tokens(ids, offsets, self.unknown.slice(first, last))
            first = last

    def counts(self, vocabulary_size: int) -> Array:
        """How often each id occurs."""
        counts = np.zeros(vocabulary_size, np.int64)
        np.add.at(counts, self.ids, 1)
        return counts

    @cached_property
    def unknown_offsets(self) -> Array:
        """The offsets of `unknown` by line."""
        return np.searchsorted(np.flatnonzero(self.ids == UNKNOWN), self.offsets)

    @cached_property
    def _unknown_index(self) -> Array:
        return np.arange(len(self.unknown), dtype=np.int32)


@dataclass(frozen=True, eq=False)
class Contexts:
    """A batch of line beginnings, each `ids[start:stop]`, whose next token is to be predicted."""

    ids: Array
    starts: Array
    stops: Array

    @classmethod
    def of(cls, lines: Sequence[Sequence[int]]) -> "Contexts":
        tokens = Tokens.of(lines)
        return cls(tokens.ids, tokens.offsets[:-1], tokens.offsets[1:])

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[Array]:
        return (self.ids[start:stop] for start, stop in zip(self.starts, self.stops, strict=True))

    def select(self, rows: slice | Array) -> "Contexts":
        return Contexts(self.ids, self.starts[rows], self.stops[rows])

    def last(self, width: int) -> Array:
        """(contexts, width): the last ids of each context, padded on the left with `START`."""
        positions = self.stops[:, None] + np.arange(-width, 0)
        inside = positions >= self.starts[:, None]
        window = np.full(positions.shape, START, np.int32)
        window[inside] = self.ids[positions[inside]]
        return window

    def tokens(self) -> Tokens:
        """A copy of each context as a line of its own."""
        return Tokens(*ragged.take_spans(self.ids, self.starts, self.stops - self.starts))


@kernel
def _mark(ids: Array, offsets: Array, stream: Array) -> None:
    for line in range(len(offsets) - 1):
        shift = 2 * line + 1
        stream[offsets[line] + shift - 1] = START
        for i in range(offsets[line], offsets[line + 1]):
            stream[np.uint64(i + shift)] = ids[np.uint64(i)]
        stream[offsets[line + 1] + shift] = END
