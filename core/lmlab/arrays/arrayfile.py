"""A flat `.npy` file that grows piece by piece, so that large results never sit in memory."""

import os
import weakref
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from lmlab.arrays.kernels import Array

_HEADER = 128  # bytes; numpy pads the header of every flat array to this size

_finished: dict[int, Path] = {}


def load_array(path: Path) -> Array:
    # Copy-on-write rather than read-only, which would make numba compile every kernel twice.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


def save_array(path: Path, array: Array) -> None:
    """Write `array`, or link the file of the `ArrayFile` that it came from."""
    if source := _finished.get(id(array)):
        try:
            return os.link(source, path)
        except OSError:  # the file is gone, or on another file system
            pass
    np.save(path, array, allow_pickle=False)


def unchanged(array: Array) -> Array:
    """Promise that an array from `load_array` is as its file has it, so saving may link that."""
    if isinstance(array.base, np.memmap) and array.base.filename and id(array) not in _finished:
        _finished[id(array)] = Path(array.base.filename)
        weakref.finalize(array, _finished.pop, id(array))
    return array


class ArrayFile:
    """Threads may read and write separate ranges at once."""

    def __init__(self, folder: Path, dtype: DTypeLike) -> None:
        self.path = folder / f"{os.urandom(8).hex()}.npy"
        self.dtype = np.dtype(dtype)
        self.size = 0
        self.path.write_bytes(bytes(_HEADER))

    def append(self, values: Array) -> None:
        self.write(self.size, values)
        self.size += len(values)

    def write(self, start: int, values: Array) -> None:
        with self.path.open("r+b") as file:
            file.seek(_HEADER + start * self.dtype.itemsize)
            file.write(np.ascontiguousarray(values, self.dtype).data)

    def read(self, start: int, stop: int) -> Array:
        offset = _HEADER + start * self.dtype.itemsize
        return np.fromfile(self.path, self.dtype, stop - start, offset=offset)

    def finish(self, dtype: DTypeLike | None = None) -> Array:
        """The content, memory-mapped; `dtype` reinterprets it. It must not be changed after."""
        descr = np.dtype(dtype or self.dtype).str
        size = (self.path.stat().st_size - _HEADER) // self.dtype.itemsize
        with self.path.open("r+b") as file:
            header = {"descr": descr, "fortran_order": False, "shape": (size,)}
            np.lib.format.write_array_header_1_0(file, header)
        return unchanged(load_array(self.path))


class RaggedFile:
    """Rows of different lengths, appended batch by batch."""

    def __init__(self, folder: Path, dtype: DTypeLike) -> None:
        self.values = ArrayFile(folder, dtype)
        self.offsets = ArrayFile(folder, np.int64)
        self.offsets.append(np.zeros(1, np.int64))

    def __len__(self) -> int:
        return self.offsets.size - 1

    def append(self, values: Array, offsets: Array) -> None:
        self.offsets.append(offsets[1:] + self.values.size)
        self.values.append(values)

    def finish(self) -> tuple[Array, Array]:
        return self.values.finish(), self.offsets.finish()
