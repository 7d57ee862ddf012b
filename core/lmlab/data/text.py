"""Cleaned text, split into words once for all tokenizers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import RaggedFile
from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base import digests
from lmlab.data.words import find_chunks, find_words, portions

LONG_LINE = 1000
"""From this many bytes, a line is taken for a document even if it has no line break."""


@dataclass(frozen=True, eq=False)
class Lexicon(Stored):
    """Distinct strings, in order of first occurrence, and how often each occurs."""

    types: Strings
    counts: Array

    def ranking(self) -> Array:
        """Indices from the most to the least frequent."""
        return np.argsort(-self.counts, kind="stable")

    def counts_of(self, strings: Strings) -> Array:
        interner = Interner()
        interner.add(self.types)
        return np.append(self.counts, 0)[interner.find(strings)]

    @cached_property
    def line_break(self) -> int | None:
        """The index of the line break, if it is among the strings."""
        found = np.flatnonzero(self.types.data == 10)
        return int(np.searchsorted(self.types.offsets, found[0])) if len(found) else None

    def as_dict(self) -> dict[str, int]:
        return dict(zip(self.types.texts(), self.counts.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Text(Stored):
    """Lines, and their words: the runs of anything but ASCII white space.

    A document is one of the `lines`, with line breaks in it. Each of those is a word too.
    """

    lines: Strings
    lexicon: Lexicon
    word_ids: Array  # int32 indices into the lexicon
    word_offsets: Array  # by line
    single_spaced: bool
    """Whether every line is exactly its words joined by single spaces, with no line break."""
    labels: Strings | None = None
    """One for each line; an empty one is missing."""

    @classmethod
    def of(cls, lines: Strings | Iterable[str], labels: Strings | None = None) -> "Text":
        """Text from lines that are already clean."""
        lines = lines if isinstance(lines, Strings) else Strings.of(lines)
        words = _WordCounter()
        ids, offsets = words.add(lines)
        return cls(lines, words.lexicon(), ids, offsets, words.single_spaced, labels)

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[str]:
        for batch in self.batches():
            yield from batch.lines.texts()

    @property
    def has_line_breaks(self) -> bool:
        """Of the whole text, where this is a batch of it."""
        return self.lexicon.line_break is not None

    def take(self, rows: Array) -> "Text":
        labels = None if self.labels is None else self.labels.take(rows)
        return Text.of(self.lines.take(rows), labels)

    def batches(self, size: int = 1 << 22) -> Iterator["Text"]:
        """Runs of lines of about `size` bytes. They share the lexicon of the whole."""
        for start, stop in ragged.row_ranges(self.lines.offsets, size):
            ids, offsets = ragged.slice_rows(self.word_ids, self.word_offsets, start, stop)
            lines, labels = self.lines.slice(start, stop), self.labels
            labels = None if labels is None else labels.slice(start, stop)
            yield Text(lines, self.lexicon, ids, offsets, self.single_spaced, labels)

    def digest(self) -> str:
        """Of the lines and their labels, however they are stored."""
        columns = [self.lines] if self.labels is None else [self.lines, self.labels]
        arrays = [array for column in columns for array in (column.data, column.offsets)]
        return digests.of_value([digests.of_bytes(np.ascontiguousarray(a).data) for a in arrays])

    def word_spans(self) -> tuple[Array, Array]:
        """Where each word starts and stops in `lines.data`."""
        return find_words(self.lines)[:2]

    def chunk_counts(self) -> Lexicon:
        """The words, each with the space before it if it has one, and the runs of other white
        space. A line counts as beginning with a space."""
        if self.single_spaced:
            return Lexicon(self.lexicon.types.prefixed(b" "), self.lexicon.counts)
        counter = _Counter()
        for portion in portions(self.lines):
            chunks, _ = find_chunks(portion)
            counter.count(chunks.data, chunks.offsets[:-1], chunks.offsets[1:])
        return counter.lexicon()


class TextWriter:
    """Builds a `Text` on disk from batches of clean lines."""

    def __init__(self, scratch: Path) -> None:
        self._lines = RaggedFile(scratch, np.uint8)
        self._labels = RaggedFile(scratch, np.uint8)
        self._word_ids = RaggedFile(scratch, np.int32)
        self._words = _WordCounter()

    def __len__(self) -> int:
        return len(self._lines)

    def add(self, lines: Strings, labels: Strings | None) -> None:
        self._lines.append(lines.data, lines.offsets)
        self._word_ids.append(*self._words.add(lines))
        if labels is not None:
            self._labels.append(labels.data, labels.offsets)

    def finish(self) -> Text:
        if len(self._labels) not in (0, len(self)):
            raise ValueError("either all rows of a split have a 'label' column or none")
        lines = Strings(*self._lines.finish())
        labels = Strings(*self._labels.finish()) if len(self._labels) else None
        ids, offsets = self._word_ids.finish()
        return Text(lines, self._words.lexicon(), ids, offsets, self._words.single_spaced, labels)


class _Counter:
    """Numbers strings by first occurrence, and counts them."""

    def __init__(self) -> None:
        self._interner = Interner()
        self._counts = np.zeros(0, np.int64)

    def count(self, data: Array, starts: Array, stops: Array) -> Array:
        ids = self._interner.spans(data, starts, stops, add=True)
        if len(self._interner) > len(self._counts):
            self._counts = np.append(self._counts, np.zeros(len(self._interner), np.int64))
        np.add.at(self._counts, ids, 1)
        return ids

    def lexicon(self) -> Lexicon:
        return Lexicon(self._interner.strings(), self._counts[: len(self._interner)])


class _WordCounter(_Counter):
    single_spaced = True

    def add(self, lines: Strings) -> tuple[Array, Array]:
        ids, lengths = [np.empty(0, np.int32)], np.zeros(len(lines), np.int64)
        white = spaces = 0
        for rows, part, _ in portions(lines):
            starts, stops, offsets = find_words(part)
            ids.append(self.count(part.data, starts, stops))
            lengths[rows] += np.diff(offsets)
            white += len(part.data) - (stops.sum() - starts.sum())
            spaces += int(np.count_nonzero(part.data == 32))
            self.single_spaced &= not (part.data == 10).any()
        self.single_spaced &= bool(lengths.sum() - np.count_nonzero(lengths) == white == spaces)
        return np.concatenate(ids), ragged.offsets_of(lengths)
