"""Counted windows: runs of tokens of one width, in memory and on disk."""

from dataclasses import dataclass

import numpy as np

from lmlab.arrays.arrayfile import ArrayFile
from lmlab.arrays.interning import Interner
from lmlab.arrays.kernels import Array


@dataclass(frozen=True)
class WindowFile:
    """Distinct windows and their counts on disk. Range i has `offsets[i]:offsets[i + 1]`."""

    windows: ArrayFile
    counts: ArrayFile
    offsets: Array

    def part(self, index: int) -> "WindowFile":
        return WindowFile(self.windows, self.counts, self.offsets[index : index + 2])

    def read(self, width: int) -> tuple[Array, Array]:
        start, stop = map(int, self.offsets[[0, -1]])
        return self.windows.read(start * width, stop * width), self.counts.read(start, stop)


class DistinctWindows:
    """Distinct windows and their counts in memory."""

    def __init__(self, dtype: type, width: int) -> None:
        self._dtype, self._width = np.dtype(dtype), width
        self._windows, self._counts = Interner(), np.zeros(0, np.int64)

    def __len__(self) -> int:
        return len(self._windows)

    def add(self, stream: Array, starts: Array, counts: Array | int) -> None:
        starts, size = starts * self._dtype.itemsize, self._width * self._dtype.itemsize
        found = self._windows.spans(stream.view(np.uint8), starts, starts + size, add=True)
        if len(self) > len(self._counts):
            self._counts = np.append(self._counts, np.zeros(len(self), np.int64))
        np.add.at(self._counts, found, counts)

    def arrays(self) -> tuple[Array, Array]:
        return self._windows.strings().data.view(self._dtype), self._counts[: len(self)]
