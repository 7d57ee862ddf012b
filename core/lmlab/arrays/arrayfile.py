"""A flat `.npy` file that grows piece by piece, so that large results never sit in memory."""

import mmap
import os
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lmlab.arrays.kernels import Array

_HEADER = 128  # bytes; numpy pads the header of every flat array to this size

_STEP = 1 << 22  # values that are converted at once

_finished: dict[int, Path] = {}


MOST_INT32 = 2**31 - 1


def narrowest(highest: int) -> type[np.integer[Any]]:
    """The smallest type for ids from 0 to `highest`."""
    return np.uint8 if highest < 1 << 8 else np.uint16 if highest < 1 << 16 else index_type(highest)


def index_type(highest: int) -> type[np.signedinteger[Any]]:
    """The smallest type that kernels index with, for indices up to `highest`."""
    return np.int32 if highest <= MOST_INT32 else np.int64


def load_array(path: Path) -> Array:
    # Copy-on-write rather than read-only, which would make numba compile every kernel twice.
    return np.asarray(np.load(path, mmap_mode="c", allow_pickle=False))


def release(*arrays: Array) -> None:
    """Let the pages of these mapped arrays, or of those that they are views of, leave memory.
    They come back from their files when they are read, without any change made since."""
    for array in arrays:
        base: Any = array
        while isinstance(base, np.ndarray):
            base = base.base
        if isinstance(base, mmap.mmap) and hasattr(base, "madvise"):
            base.madvise(mmap.MADV_DONTNEED)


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

    def append_growing(self, values: Array) -> None:
        """Append integers from 0 up. An int32 file becomes int64 when they no longer fit."""
        if (
            values.dtype != self.dtype
            and index_type(values.max(initial=0)) == np.int64 != self.dtype
        ):
            wider = ArrayFile(self.path.parent, np.int64)
            for start in range(0, self.size, _STEP):
                wider.append(self.read(start, min(start + _STEP, self.size)))
            wider.path.replace(self.path)
            self.dtype = wider.dtype
        self.append(values)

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
