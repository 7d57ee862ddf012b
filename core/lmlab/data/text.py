"""Cleaned text, split into words once for all tokenizers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lmlab.arrays import ragged
from lmlab.arrays.arrayfile import RaggedFile
from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array, kernel
from lmlab.arrays.stored import Stored
from lmlab.arrays.strings import Strings
from lmlab.base import digests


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

    def as_dict(self) -> dict[str, int]:
        return dict(zip(self.types.texts(), self.counts.tolist(), strict=True))


@dataclass(frozen=True, eq=False)
class Text(Stored):
    """Lines, and their words: the runs of anything but ASCII white space."""

    lines: Strings
    lexicon: Lexicon
    word_ids: Array  # int32 indices into the lexicon
    word_offsets: Array  # by line
    single_spaced: bool
    """Whether every line is exactly its words joined by single spaces."""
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


class _WordCounter:
    def __init__(self) -> None:
        self.single_spaced = True
        self._interner = Interner()
        self._counts = np.zeros(0, np.int64)

    def add(self, lines: Strings) -> tuple[Array, Array]:
        starts, stops, offsets = find_words(lines)
        ids = self._interner.spans(lines.data, starts, stops, add=True)
        if len(self._interner) > len(self._counts):
            self._counts = np.append(self._counts, np.zeros(len(self._interner), np.int64))
        np.add.at(self._counts, ids, 1)
        gaps = len(ids) - np.count_nonzero(np.diff(offsets))
        white = len(lines.data) - (stops.sum() - starts.sum())
        self.single_spaced &= bool(gaps == white == np.count_nonzero(lines.data == 32))
        return ids, offsets

    def lexicon(self) -> Lexicon:
        return Lexicon(self._interner.strings(), self._counts[: len(self._interner)])


def find_words(lines: Strings) -> tuple[Array, Array, Array]:
    """The start and stop of each word in `lines.data`, and the words' offsets by line."""
    most = (len(lines.data) + len(lines)) // 2 + 1
    starts, stops = np.empty(most, np.int64), np.empty(most, np.int64)
    offsets = np.zeros(len(lines) + 1, np.int64)
    _find_words(lines.data, lines.offsets, starts, stops, offsets)
    return starts[: offsets[-1]], stops[: offsets[-1]], offsets


@kernel
def _find_words(data: Array, lines: Array, starts: Array, stops: Array, offsets: Array) -> None:
    # Without branches: every byte writes the next free slot, and only a word's edge keeps it.
    begun = ended = 0
    for line in range(len(lines) - 1):
        inside = False
        for i in range(lines[line], lines[line + 1]):
            byte = data[np.uint64(i)]
            letter = (byte != 32) & ((byte < 9) | (byte > 13))
            starts[np.uint64(begun)] = i
            stops[np.uint64(ended)] = i
            begun += letter > inside
            ended += letter < inside
            inside = letter
        stops[ended] = lines[line + 1]
        ended = begun
        offsets[line + 1] = ended
